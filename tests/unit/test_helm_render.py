"""What the plugin is asked to render, and what is made of its answer."""

import json

import pytest

from policies.model.kinds import CLAIM
from policies.model.values import conceal
from policies.sources.helm_render import render
from policies.sources.plugin import PluginError, UnavailableError

from ..e2e.registry import chart_files, package
from .build import claim, config_map

DATA = claim()["inputs"]


class FakePlugin:
    def __init__(self, scratch, answers):
        self.scratch, self.answers, self.asked = scratch, [*answers], []

    def invoke(self, _token, arguments):
        self.asked.append(json.loads(arguments["jsonOpts"]))
        answer = self.answers.pop(0)
        return {"result": answer() if callable(answer) else answer}


def failing(text):
    def fail():
        raise PluginError(text)

    return fail


@pytest.fixture
def rendered(tmp_path, monkeypatch):
    monkeypatch.setenv("PULUMI_K8S_HELM_REPOSITORY_CACHE", str(tmp_path / "cache"))

    def run(*answers, values=None, **release):
        plugin = FakePlugin(tmp_path / "scratch", answers or [[]])
        release = {"name": "app", "namespace": "shop", "chart": "store"} | release
        return render(plugin, tmp_path, {}, release, values or {}, {CLAIM}), plugin.asked[-1]

    return run


def write_chart(folder, template=""):
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text("name: store")
    (folder / "templates" / "claim.yaml").write_text(template)


def test_a_chart_from_a_repository(rendered):
    repository = {"repo": "https://charts.example", "username": "me", "caFile": "ca.pem"}
    objects = [config_map()["inputs"], {"kind": "List", "items": [DATA]}]
    found, asked = rendered(objects, values={"a": 1}, version="1.0.0", repositoryOpts=repository)
    assert found.objects == (DATA,)
    assert asked == {
        "release_name": "app",
        "namespace": "shop",
        "values": {"a": 1},
        "skip_crd_rendering": True,
        "chart": "store",
        "version": "1.0.0",
        "fetch_opts": {
            "repo": "https://charts.example",
            "username": "me",
            "ca_file": "ca.pem",
            "devel": False,
        },
    }


def test_a_repository_by_its_local_name(rendered):
    assert rendered(repositoryOpts={"repo": "stable"})[1]["chart"] == "stable/store"


def test_a_local_folder_counts_only_without_a_repository(rendered, tmp_path):
    write_chart(tmp_path / "store")
    assert rendered()[1]["path"] == str(tmp_path)
    assert "path" not in rendered(repositoryOpts={"repo": "https://charts.example"})[1]


def test_an_oci_chart_is_the_archive_that_the_provider_pulled(rendered, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "small-store-1.0.0.tgz").write_bytes(package(chart_files("1.0.0")))
    chart = "oci://charts.example/small-store"
    assert rendered(chart=chart, version="1.0.0")[1]["chart"] == "small-store-1.0.0.tgz"
    assert rendered(chart=chart, version="2.0.0")[1]["chart"] == chart


def test_a_chart_that_the_plugin_fetched_and_then_missed_is_rendered_from_there(rendered, tmp_path):
    def fetch_and_miss():
        write_chart(tmp_path / "scratch" / "helm1" / "my-store")
        raise PluginError("failed to load chart")

    found, asked = rendered(fetch_and_miss, [DATA], chart="https://charts.example/my-store.tgz")
    assert (found.objects, asked["chart"]) == ((DATA,), "my-store")


def test_what_a_secret_value_went_into_is_secret(rendered):
    spec = rendered([DATA], values={"class": conceal("gp2")})[0].objects[0]["spec"]
    assert (
        f"{spec['storageClassName']} {spec['resources']['requests']['storage']}" == "[secret] 10Gi"
    )


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (
            "failed to pull chart: https://canary@x: 404 Not Found",
            "it could not be downloaded (404 Not Found)",
        ),
        (
            "error at (store/templates/a.yaml:3:9): canary",
            "store/templates/a.yaml:3 fails with these values",
        ),
        ("values don't meet the schema: canary", "the values do not meet the chart's schema"),
        ("canary", "Helm could not load it"),
    ],
)
def test_an_error_is_classified_and_never_quoted(rendered, error, reason):
    with pytest.raises(UnavailableError) as raised:
        rendered(failing(error))
    assert str(raised.value) == reason


@pytest.mark.parametrize(
    ("template", "conditional"),
    [
        ('{{ if lookup "v1" "Secret" "" "" }}\nkind: PersistentVolumeClaim', True),
        ("{{ if .Release.IsInstall }}\nkind: PersistentVolumeClaim", True),
        ('kind: PersistentVolumeClaim\nname: {{ lookup "v1" "Secret" "" "" }}', False),
        ('{{ if lookup "v1" "Secret" "" "" }}\nkind: Secret', False),
    ],
)
def test_a_blind_spot_above_a_guarded_object(rendered, tmp_path, template, conditional):
    write_chart(tmp_path / "store", template)
    expected = (("store/templates/claim.yaml", "PersistentVolumeClaim"),) if conditional else ()
    assert rendered()[0].conditional == expected
