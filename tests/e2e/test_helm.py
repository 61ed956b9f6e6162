"""What a case cannot show of Helm: losses that are meant, and what a render leaves behind."""

import hashlib
import shutil
from pathlib import Path

import pytest

from .. import leftovers
from ..pages import Example
from .templates import claim, hook, user
from .trial import Trial

pytestmark = pytest.mark.ci


def scratch_claim(s):
    always = hook("pre-install,pre-upgrade")
    mounts = {"c.yaml": user().replace("{{ .Release.Name }}", "web")} if s.stage == 2 else {}
    s.own_release({"a.yaml": claim(always), "b.yaml": user(always)} | mounts)


def test_a_claim_that_only_hooks_use_is_theirs_to_delete(begin):
    trial = begin(scratch_claim)
    before = trial.objects()
    assert trial.run(2, "preview").refused_by == ["no-helm-data-loss"]
    assert trial.deploy(1).violations == ()
    assert trial.lost(before) == ["persistentvolumeclaims/data"]


def post_rendered(s):
    hangs, fails = s.script("sleep 600"), s.script("echo canary >&2; exit 1")
    s.own_release(
        {"a.yaml": claim(hook("pre-install")), "b.yaml": claim(name="b")},
        postrender=s.edit("cat", "cat", hangs, fails),
    )


def test_a_render_changes_neither_the_chart_nor_the_cluster(begin, world):
    def written():
        files = Path(world.kubeconfig.parent, trial.name).rglob("*")
        objects = trial.mine("/api/v1/secrets") + trial.mine("/api/v1/configmaps")
        digests = {f: hashlib.sha256(f.read_bytes()).digest() for f in files if f.is_file()}
        return digests, objects, trial.objects()

    trial = begin(post_rendered)
    before = written()
    assert trial.run(1, "preview").violations == ()
    assert written() == before
    trial.workspace.env["K8S_GUARD_TIMEOUT"] = "10"
    assert trial.run(2, "up", "--skip-preview").refused_by == ["no-helm-data-loss"]
    assert "its post-renderer did not finish in 10 s" in trial.messages
    assert trial.run(3, "up", "--skip-preview").refused_by == ["no-helm-data-loss"]
    assert "its post-renderer failed" in trial.messages
    assert "canary" not in trial.messages
    assert written()[1:] == before[1:]
    leftovers.assert_none(trial.workspace)


def imported(s):
    s.ns = s.namespace()
    if s.stage:
        values = {"persistence": {"enabled": s.edit(None, False, True)}}
        s.release(values, opts={"import_": f"{s.name}/app"})


def test_a_release_that_is_imported_and_changed_at_once(begin, world):
    trial = begin(imported)
    trial.helm("install", "app", f"{world.charts.folder}/1.0.0/small-store")
    trial.settle()
    before = trial.objects()
    assert trial.run(1, "up", "--skip-preview").refused_by == ["no-helm-data-loss"]
    assert trial.run(2, "up", "--yes").violations == ()
    assert trial.lost(before) == []


def from_a_named_repository(s):
    s.release(version=s.edit("1.0.0", "2.0.0"), chart="ours/small-store")


def test_a_repository_by_its_local_name(world, tmp_path):
    trial = Trial(tmp_path, world, from_a_named_repository)
    trial.helm("repo", "add", "ours", world.charts.describe()["url"])
    assert trial.begin().run(1, "preview").refused_by == ["no-helm-data-loss"]


def as_on_its_page(s):
    Example("no-helm-data-loss").declare(s.stage, s.k8s)


@pytest.mark.ci
def test_the_example_on_the_policys_page(world, tmp_path, request):
    trial = Trial(tmp_path, world, as_on_its_page)
    shutil.copytree(
        f"{world.charts.describe()['folder']}/1.0.0/small-store", trial.workspace.project / "store"
    )
    trial.begin().workspace.install_command()
    said = trial.workspace.shell("k8s-guard preview", trial.at(1)).stdout.rpartition("\n\n")[0]
    Example("no-helm-data-loss").check(said, update=request.config.getoption("--update-snapshots"))
