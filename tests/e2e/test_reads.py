"""When the pack reads the cluster, and what it does when it cannot."""

import json

import pulumi
import pytest

from tools.toolbox import NEW_CLI, OLD_CLI

from .. import leftovers
from .cases import claims, releases
from .cluster import kubeconfig, reserved_port


def everything(s):
    """With inputs that the provider or the server spells another way, and secrets."""
    secret = pulumi.Output.secret
    s.k8s = s.provider(
        kubeconfig=secret(s.kubeconfig()), helm_release_settings={"driver": "secret"}
    )
    key = s.secret(secret("a"))
    s.claim(size="10240Mi", meta={"labels": {}, "annotations": {"key": key.metadata.name}})
    script = s.config_map({"__init__.py": ""}, "script", "script")
    stateful_set = s.stateful_set(
        env=script.metadata.name, size="1.5Gi", spec={"minReadySeconds": 0}
    )
    s.stateful_set("web", "web", env=secret("password"), template=None)
    s.set_patch({"replicas": 2}, depends_on=[stateful_set])
    s.crd()
    values = pulumi.FileAsset(s.file("values.yaml", {"persistence": {"size": "2Gi"}}))
    s.release({"greeting": secret("hi"), "list": [1, {}], "none": None}, value_yaml_files=[values])
    s.release(name="bare", resource="bare")
    s.config_map(s.edit("a", "b"))


@pytest.mark.ci
@pytest.mark.parametrize("cli", [NEW_CLI, OLD_CLI])
def test_an_edit_that_touches_no_data_starts_no_plugin_and_downloads_no_chart(begin, world, cli):
    trial = begin(everything, cli=cli)
    started = trial.workspace.root / "started"
    trial.use_plugin(f"touch {started}")

    def downloads(**more):
        world.charts.requests.clear()
        assert trial.run(1, "preview", **more).violations == ()
        return len(world.charts.requests)

    assert downloads() == downloads(guarded=False)
    assert not started.exists()


# It starts, and then takes the first call badly.
_SERVER = """exec python3 -c '
import socket, time
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
connection = server.accept()
{}'"""


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("exit 2", "plugin did not start"),
        ("sleep 600", "plugin did not start"),
        (_SERVER.format(""), "plugin crashed"),
        (_SERVER.format("time.sleep(600)"), "plugin did not answer in 5 s"),
        (None, "plugin was not found"),
    ],
    ids=["exits", "never-starts", "crashes", "hangs", "is-missing"],
)
def test_a_plugin_that_fails_gives_a_refusal_with_the_cause(begin, script, words):
    trial = begin(claims.storage_class_changed)
    before = trial.objects()
    trial.use_plugin(script)
    trial.workspace.env |= {"K8S_GUARD_TIMEOUT": "5"}
    assert trial.run(1, "up", "--skip-preview").refused_by == ["no-replace"]
    assert f"is replaced, and the Kubernetes provider {words}" in trial.messages
    assert trial.lost(before) == []
    leftovers.assert_none(trial.workspace)


def test_a_release_with_data_is_not_upgraded_unchecked(begin):
    trial = begin(releases.release_value_changed)
    trial.use_plugin("exit 2")
    assert trial.run(1, "up", "--skip-preview").refused_by == ["no-replace"]
    assert "may be deleted by this change" in trial.messages


def shrinks_under_the_operators_kubeconfig(s):
    s.k8s = s.provider(kubeconfig=None, context="a")
    s.claim(size=s.edit("10Gi", "5Gi"))


def spoil_the_packs_reads(trial, world, **spoiled):
    file = trial.workspace.root / "kubeconfig"
    file.write_text(json.dumps(kubeconfig(world.describe()["clusters"], **spoiled)))
    trial.pack = trial.workspace.pack_after(
        "from policies.sources import live\n"
        "start = live.Live._start\n"
        f"live.Live._start = lambda c, p: start(c, dict(p, kubeconfig={str(file)!r}))"
    )


@pytest.mark.parametrize("reason", ["is unreachable", "refused the read"])
def test_a_cluster_that_cannot_be_read_leaves_the_verdict_to_the_state(begin, world, reason):
    trial = begin(shrinks_under_the_operators_kubeconfig)
    closed = f"https://127.0.0.1:{reserved_port()}"
    spoiled = {"server": closed} if reason == "is unreachable" else {"user": "nobody"}
    spoil_the_packs_reads(trial, world, **spoiled)
    assert trial.run(1, "up", "--skip-preview").refused_by == ["no-shrink"]
    assert f"Judged from the state: the cluster {reason}" in trial.messages


CANARY = "canary-5f1c"


def full_of_secrets(s):
    secret = pulumi.Output.secret
    config = json.loads(s.kubeconfig()) | {"extensions": [{"name": CANARY, "extension": {}}]}
    s.k8s = s.provider(kubeconfig=secret(json.dumps(config)))
    # Its replacement takes the claim along, so the pack has to compare its data.
    key = s.secret(secret(s.edit(f"{CANARY}-one", f"{CANARY}-two")))
    s.claim(meta={"labels": {"key": key.metadata.name}})
    s.release({"greeting": secret(CANARY), "persistence": {"enabled": s.edit(True, False)}})


@pytest.mark.ci
@pytest.mark.parametrize("cli", [NEW_CLI, OLD_CLI])
def test_a_secret_appears_in_no_output_and_no_file(begin, cli):
    trial = begin(full_of_secrets, cli=cli)
    root = trial.workspace.root
    # The engine's own plugin keeps a copy of the kubeconfig, which is not the pack's doing.
    trial.pack = trial.workspace.pack_after(f"os.environ['TMPDIR'] = {str(root / 'pack-tmp')!r}")
    (root / "pack-tmp").mkdir()
    trial.workspace.env["K8S_GUARD_REPORT"] = str(root / "report.json")
    refused = trial.run(1, "preview")
    assert refused.refused_by == ["no-helm-data-loss", "no-replace"], refused.output
    key = trial.messages.partition("pulumi config set ")[2].split()[0]
    trial.workspace.must("config", "set", "--secret", key, CANARY)
    approved = trial.run(1, "preview")
    assert "): [secret]" in trial.messages
    assert "): [secret]" in (root / "report.json").read_text()
    assert CANARY not in refused.output + approved.output + trial.messages
    leftovers.assert_none(trial.workspace)
    assert list((root / "pack-tmp").iterdir()) == []
    assert [
        f for f in leftovers.files_with(CANARY, root) if not f.startswith("tmp/kubeconfig")
    ] == []


def many_things(s):
    s.ns, crd = s.namespace(), s.crd()
    s.config_map(s.edit("a", "b"))
    for name in "abc" if s.stage < 2 else ():
        s.custom(crd, name, name)


_COUNTS_LISTS = """from policies.sources import lists
ask = lists.items
lists.items = lambda *given: (print(given[2], file=open({!r}, "a")), ask(*given))[1]
"""


@pytest.mark.ci
def test_a_kind_is_listed_once_and_only_for_a_deletion(begin):
    trial = begin(many_things)
    log = trial.workspace.root / "lists"
    trial.pack = trial.workspace.pack_after(_COUNTS_LISTS.format(str(log)))
    assert trial.run(1, "preview").violations == ()
    assert not log.exists()
    assert trial.run(2, "preview").violations == ()
    assert log.read_text() == "PersistentVolumeClaim\n"


def test_a_forbidden_list_is_said_once(begin, world):
    trial = begin(many_things)
    spoil_the_packs_reads(trial, world, user="nobody")
    assert [v.policy for v in trial.run(2, "preview").violations] == ["undecided-change"]
    assert "the cluster refused the list" in trial.messages


_SLOW_LISTS = """from policies.sources import lists
lists._FILES["templates/a.yaml"] = "{{ range until 99999 }}" * 3 + "{{ end }}" * 3
"""


def test_a_slow_list_costs_one_deadline_and_leaves_nothing(begin):
    trial = begin(many_things)
    trial.pack = trial.workspace.pack_after(_SLOW_LISTS)
    trial.workspace.env["K8S_GUARD_TIMEOUT"] = "5"
    assert [v.policy for v in trial.run(2, "preview").violations] == ["undecided-change"]
    assert "did not answer in 5 s" in trial.messages
    leftovers.assert_none(trial.workspace)
