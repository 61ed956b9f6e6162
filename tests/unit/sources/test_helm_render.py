"""The copy of a chart that is rendered, and what is made of the render. The rest is end to end."""

import io
import sys
import tarfile
from pathlib import Path

import pytest

from policies.sources import commands, helm_render, lookups
from policies.sources.chart_copy import ChartCopy, overrides
from tests.e2e.support.chart_server import NAME, package
from tests.support.builders import claim, stateful_set

HOOK = "annotations: {helm.sh/hook: pre-install}"
FILES = overrides(3, with_defaults=False, cluster_only=False)


def members(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {m.name.partition("/")[2]: archive.extractfile(m).read() for m in archive}


@pytest.fixture
def folder(tmp_path):
    files = {"values.yaml": "a: 1", "files/job.yaml": HOOK, ".helmignore": "# a\nnode_modules/\n"}
    for name, text in (files | {"node_modules/big": "x"}).items():
        (tmp_path / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "own" / name).write_text(text)
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared" / "inner.tgz").write_bytes(package({"templates/a.yaml": HOOK}))
    (tmp_path / "own" / "charts").symlink_to(tmp_path / "shared")
    return tmp_path / "own"


def test_a_folder_is_copied_with_its_hook_annotations_renamed_and_left_as_it_is(folder, tmp_path):
    copy = ChartCopy(tmp_path / "copy")
    copy.write(folder, FILES)
    found = {f.relative_to(copy.path).as_posix(): f for f in copy.path.rglob("*") if f.is_file()}
    assert set(found) == {".helmignore", "files/job.yaml", "charts/inner.tgz", *FILES}
    assert "helm.sh/h00k" in found["files/job.yaml"].read_text()
    assert b"helm.sh/h00k" in members(found["charts/inner.tgz"].read_bytes())["templates/a.yaml"]
    assert found["values.yaml"].read_text() == ""
    assert [(folder / name).read_text() for name in ("values.yaml", "files/job.yaml")] == [
        "a: 1",
        HOOK,
    ]


def test_an_archive_is_never_unpacked(tmp_path):
    (tmp_path / "a.tgz").write_bytes(package({"Chart.yaml": NAME, "../../../out": HOOK}))
    ChartCopy(tmp_path / "copy").write(tmp_path / "a.tgz", FILES)
    assert {file.name for file in tmp_path.iterdir()} == {"a.tgz", "copy"}
    assert set(members((tmp_path / "copy").read_bytes())) == {"Chart.yaml", "../../../out", *FILES}


@pytest.mark.parametrize(
    ("public", "blind", "shown"),
    [(b"", "fast", "[secret]"), (b"class: gp2", "fast", "gp2"), (b"", "gp2", "gp2")],
)
def test_a_text_is_shown_only_if_it_cannot_have_come_from_lookup(public, blind, shown):
    def without_lookup():
        return [claim(storage_class=blind)["inputs"]]

    objects = [claim()["inputs"], stateful_set()["inputs"]]
    one, other = lookups.concealed(objects, frozenset(), [public, b"data 10Gi"], without_lookup)
    specs = (one["spec"], other["spec"]["volumeClaimTemplates"][0]["spec"])
    assert [f"{spec['storageClassName']}" for spec in specs] == [shown, shown]
    assert f"{one['spec']['resources']['requests']['storage']}" == "10Gi"


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (
            "error at (store/templates/a.yaml:3:9): canary",
            "store/templates/a.yaml:3 fails with these values",
        ),
        ("values don't meet the schema: canary", "the values do not meet the chart's schema"),
        ("canary", "Helm could not load it"),
    ],
)
def test_an_error_is_classified_and_never_quoted(error, reason):
    assert helm_render._reason(error) == reason


@pytest.mark.parametrize(("program", "whole"), [("print(input(), end='')", True), ("", False)])
def test_a_post_renderer_gets_a_large_manifest_whether_or_not_it_reads_it(program, whole):
    manifest = b"x" * 3_000_000
    done = commands.run([sys.executable, "-c", program], Path(), {}, manifest)
    assert (done.code, done.output == manifest) == (0, whole)
