"""When the pack reads the cluster, and what it does when it cannot."""

import json

import pulumi
import pytest

from tools.toolbox import NEW_CLI, OLD_CLI

from .. import leftovers
from .cases import claims, releases
from .cluster import kubeconfig, reserved_port

_PLUGIN = "from policies.sources import cli\ncli.Cli.provider_command = lambda _: {!r}\n"


def use_plugin(trial, script):
    """The pack's own copy of the plugin is this script. The engine keeps the real one."""
    command = [str(trial.workspace.script("plugin", script))]
    trial.pack = trial.workspace.pack_after(_PLUGIN.format(command))


def everything(s):
    s.base()
    s.stateful_set()
    s.release()
    s.config_map(s.edit("a", "b"))


@pytest.mark.ci
def test_an_edit_that_touches_no_data_starts_no_plugin_and_downloads_no_chart(begin, world):
    trial = begin(everything)
    started = trial.workspace.root / "started"
    use_plugin(trial, f"touch {started}")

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
def test_a_plugin_that_fails_leaves_the_verdict_to_the_state(begin, script, words):
    trial = begin(claims.storage_class_changed)
    before = trial.objects()
    if script:
        use_plugin(trial, script)
        trial.workspace.env |= {"K8S_GUARD_TIMEOUT": "5"}
    else:
        trial.pack = trial.workspace.pack_after(_PLUGIN.format(None) + "os.environ['PATH'] = ''")
    assert trial.run(1, "up", "--skip-preview").refused_by == ["no-replace"]
    assert f"Judged from the state: the Kubernetes provider {words}" in trial.messages
    assert trial.lost(before) == []
    leftovers.assert_none(trial.workspace)


def test_a_release_with_data_is_not_upgraded_unchecked(begin):
    trial = begin(releases.release_value_changed)
    use_plugin(trial, "exit 2")
    assert trial.run(1, "up", "--skip-preview").refused_by == ["no-helm-data-loss"]
    assert "would be upgraded unchecked" in trial.messages


def shrinks_under_the_operators_kubeconfig(s):
    s.k8s = s.provider(kubeconfig=None, context="a")
    s.claim(size=s.edit("10Gi", "5Gi"))


@pytest.mark.parametrize("reason", ["is unreachable", "refused the read"])
def test_a_cluster_that_cannot_be_read_leaves_the_verdict_to_the_state(begin, world, reason):
    trial = begin(shrinks_under_the_operators_kubeconfig)
    clusters = world.describe()["clusters"]
    closed = f"https://127.0.0.1:{reserved_port()}"
    spoiled = {"server": closed} if reason == "is unreachable" else {"user": "nobody"}
    file = trial.workspace.root / "kubeconfig"
    file.write_text(json.dumps(kubeconfig(clusters, **spoiled)))
    # Only the pack's reads go wrong.
    trial.pack = trial.workspace.pack_after(
        "from policies.sources import live\n"
        "start = live.Live._start\n"
        f"live.Live._start = lambda c, p: start(c, dict(p, kubeconfig={str(file)!r}))"
    )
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
    refused = trial.run(1, "preview")
    assert refused.refused_by == ["no-helm-data-loss", "no-replace"], refused.output
    key = trial.messages.partition("pulumi config set ")[2].split()[0]
    trial.workspace.must("config", "set", "--secret", key, CANARY)
    approved = trial.run(1, "preview")
    assert "): [secret]" in trial.messages
    assert CANARY not in refused.output + approved.output + trial.messages
    leftovers.assert_none(trial.workspace)
    assert list((root / "pack-tmp").iterdir()) == []
    assert [
        f for f in leftovers.files_with(CANARY, root) if not f.startswith("tmp/kubeconfig")
    ] == []
