"""Which changes to a pod's mounts abandon data."""

import pytest

from policies.model.values import UNKNOWN, mark_secret, merge
from tests.support.builders import claim, custom, judge, resource

VOLUMES = [
    {"name": "a", "persistentVolumeClaim": {"claimName": "a"}},
    {"name": "b", "persistentVolumeClaim": {"claimName": "b"}},
    {"name": "empty", "emptyDir": {}},
]
ROOT = ("a", "/data", "")


def report(before, after):
    """Each side has, for each container, its mounts as volume, path and subPath."""

    def program(side):
        keys = ("name", "mountPath", "subPath")
        containers = [
            {"name": name, "volumeMounts": [dict(zip(keys, m, strict=True)) for m in mounts]}
            for name, mounts in side.items()
        ]
        body = {"spec": {"template": {"spec": {"containers": containers, "volumes": VOLUMES}}}}
        return [
            claim(name="a"),
            claim(name="b"),
            resource("apps/v1", "Deployment", "web", "shop", body),
        ]

    return judge(program(before), program(after))


@pytest.mark.parametrize(
    ("before", "after", "claims"),
    [
        ({"db": [ROOT], "chown": [ROOT]}, {"db": [("a", "/data", "pg")], "chown": [ROOT]}, "a"),
        ({"db": [ROOT], "backup": [ROOT]}, {"db": [("empty", "/data", "")], "backup": [ROOT]}, "a"),
        ({"db": [ROOT, ("b", "/wal", "")]}, {"db": [("b", "/data", ""), ("a", "/wal", "")]}, "ba"),
        ({"db": [ROOT]}, {"db": []}, "a"),
        ({"db": [ROOT]}, {"renamed": [("b", "/data", "")]}, "a"),
        ({"db": [("a", "/data", "x")]}, {"db": [("a", "/srv", "y")]}, "a"),
        ({"db": [ROOT]}, {"renamed": [("a", "/data/", "./")]}, ""),
        ({"db": [("a", "/data", "pg")], "chown": [ROOT]}, {"db": [("a", "/data", "pg")]}, ""),
        ({"db": [ROOT], "logs": [("a", "/logs", "log")]}, {"db": [ROOT]}, ""),
        ({"db": [("a", "/srv/data", "data")]}, {"db": [("a", "/srv", "")]}, ""),
    ],
)
def test_mounts(before, after, claims):
    found = report(before, after).findings
    assert [(f.policy, f.objects[0].name) for f in found] == [("abandoned-data", c) for c in claims]


def test_an_unknown_mount_is_left_to_the_update():
    found = report({"db": [ROOT]}, {"db": [("a", "/data", UNKNOWN)]})
    assert (found.policies, found.advisories) == ([], ["undecided-change"])


def test_a_secret_folder_is_not_printed():
    text = report({"db": [("a", mark_secret("/hunter2"), mark_secret("hunter2"))]}, {"db": []}).text
    assert "subPath [secret]" in text
    assert "hunter2" not in text


def database(name, namespace="shop", **more):
    spec = {"instances": 1, "storage": {"size": "10Gi"}}
    entry = custom("postgresql.cnpg.io/Cluster", spec, name=name, retainOnDelete=True, **more)
    return merge(entry, {"inputs": {"metadata": {"namespace": namespace}}})


def test_a_retained_database_gives_way_to_one_in_an_unknown_namespace():
    report = judge(database("db"), database("new", UNKNOWN))
    assert report.policies == ["no-delete"]
    assert "deploy that value first" in report.text


def test_a_retained_database_that_stays_is_left_to_the_update_while_its_namespace_is_unknown():
    assert judge(database("db"), database("db", UNKNOWN)).policies == []


def test_a_database_in_an_unknown_namespace_beside_one_that_stays():
    assert judge(database("db"), [database("db"), database("new", UNKNOWN)]).findings == []
