"""Which changes to a pod's mounts abandon data."""

import pytest

from policies.model.values import UNKNOWN, conceal

from .build import claim, judge, resource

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
        ({"db": [ROOT]}, {"db": [("a", "/data", UNKNOWN)]}, ""),
    ],
)
def test_mounts(before, after, claims):
    found = report(before, after).findings
    assert [(f.policy, f.objects[0].name) for f in found] == [("abandoned-data", c) for c in claims]


def test_a_secret_folder_is_not_printed():
    text = report({"db": [("a", conceal("/hunter2"), conceal("hunter2"))]}, {"db": []}).text
    assert "subPath [secret]" in text
    assert "hunter2" not in text
