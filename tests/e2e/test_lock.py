"""The lock on the real API server: what it denies, what it leaves alone, and the way out."""

import json
import re
import time

import pulumi_kubernetes as k8s
import pytest

from policies.forecast.objects.operators import OPERATORS
from policies.model.kinds import Kind
from tests.support.builders import custom, judge

from .cases import claims, deletions, operators, releases, statefulsets
from .cases.operator_edits import PROMETHEUS, prometheus
from .support import lock
from .support.cluster import CRDS, wait_for
from .support.stack import CLAIMS, StackUnderTest

pytestmark = pytest.mark.usefixtures("locked")
DRY = "?dryRun=All"


def unlock(stack, said):
    """Runs each command that the words give."""
    commands = re.findall(r"kubectl annotate [^\n]*?k8s-guard/unlock[^\n]*? --overwrite", said)
    assert commands, said
    stack.messages = "".join(f"  {command}\n" for command in commands)
    stack.follow_steps()


def fails(stack, *arguments):
    done = lock.kubectl(stack.environment.clusters["a"], "-n", stack.name, *arguments)
    return done.stderr if done.returncode else ""


def everything(s):
    s.base()
    s.stateful_set(whenDeleted="Delete", whenScaled="Delete")
    s.stateful_set("kept", "kept")
    s.custom(s.crd())
    s.release()


@pytest.fixture
def shop(begin):
    stack = begin(everything)
    lock.label(stack)
    return stack


@pytest.mark.ci
def test_destroy_loses_nothing_until_the_namespace_and_the_crd_are_unlocked(shop, locked):
    before = shop.objects()
    assert shop.workspace.pulumi("destroy", "--yes", "--skip-preview", "--continue-on-error").code
    # A denial is not carried out later, even with the lock gone and back.
    lock.remove(locked)
    time.sleep(2)
    lock.apply(locked)
    assert shop.lost(before) == []
    said = fails(shop, "delete", "namespace", shop.name)
    assert f"Namespace {shop.name} is locked. Deleting it would lose everything in it." in said
    unlock(shop, said + fails(shop, "delete", "crd", f"things.{shop.name}.example.com"))
    shop.workspace.must("destroy", "--yes", "--skip-preview")
    assert shop.objects() == {}
    wait_for(lambda: not shop.mine("/api/v1/namespaces"), "the Namespace to go")


@pytest.mark.ci
def test_kubectl_is_denied_only_what_loses_data(shop):
    before = shop.objects()
    assert "would lose its 10Gi of data" in fails(shop, "delete", "pvc", "data")
    assert "of every replica (10Gi)" in fails(shop, "delete", "sts", "db")
    assert fails(shop, "delete", "--raw", f"/api/v1/namespaces/{shop.name}/persistentvolumeclaims")
    shop.kubectl("annotate", "pvc", "data", "k8s-guard/unlock=true")
    assert fails(shop, "delete", "pvc", "data")
    for spec in ({"replicas": 1}, {"ordinals": {"start": 1}}):
        patch = json.dumps({"spec": spec})
        assert "Scaling it down" in fails(shop, "patch", "sts", "db", "-p", patch)
    shop.kubectl("scale", "sts", "db", "--replicas=3")
    shop.kubectl("rollout", "restart", "sts", "db")
    assert fails(shop, "scale", "sts", "db", "--replicas=0")
    shop.messages = (
        "  " + re.search("kubectl patch .*", fails(shop, "scale", "sts", "kept", "--replicas=1"))[0]
    )
    shop.follow_steps()
    assert shop.get("sts", "kept")["spec"]["replicas"] == 1
    shop.kubectl("delete", "sts", "kept")
    shop.kubectl("delete", "sts", "db", "--cascade=orphan")
    assert shop.lost(before) == []


def test_controllers_finish_what_an_unlock_has_started(shop):
    fewer = ("patch", "sts", "db", "-p", '{"spec": {"replicas": 1}}')
    unlock(shop, fails(shop, *fewer))
    before = shop.objects()
    shop.kubectl(*fewer)
    wait_for(lambda: shop.lost(before) == ["persistentvolumeclaims/data-db-1"], "the scale-down")
    shop.kubectl("delete", "sts", "db", "--cascade=foreground")
    wait_for(lambda: len(shop.lost(before)) == 2, "the set's last claim")


def test_what_holds_no_data_or_has_no_label_may_go(shop, locked):
    path = f"/api/v1/namespaces/{shop.name}"
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    pending = {"metadata": {"name": "pending"}, "spec": spec | {"volumeName": "missing"}}
    pod = {"metadata": {"name": "job"}, "spec": {"containers": [{"name": "a", "image": "none"}]}}
    shop.add_claim("job-scratch", [shop.create(f"{path}/pods", pod)])
    shop.create(f"{path}/persistentvolumeclaims", pending)
    shop.kubectl("delete", "pvc/pending", "pod/job")
    wait_for(lambda: "job-scratch" not in json.dumps(shop.mine(CLAIMS)), "the ephemeral volume")
    volume = f"/api/v1/persistentvolumes/{shop.claim()['spec']['volumeName']}"
    for unlabelled in (volume, f"{CRDS}/clusters.postgresql.cnpg.io"):
        assert not lock.denial(locked, "DELETE", unlabelled + DRY)
    locked.call("PATCH", volume, {"metadata": {"labels": lock.LABEL}})
    assert "the way to its disk" in lock.denial(locked, "DELETE", volume + DRY)
    shop.kubectl("label", "namespace", shop.name, "k8s-guard/lock-")
    wait_for(lambda: not fails(shop, "delete", "pvc", "data", "--dry-run=server"), "the label")


def test_users_and_kinds_that_are_given(shop, locked, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(
        json.dumps({"setup": {"guardedKinds": [f"{shop.name}.example.com/Thing", "core/Secret"]}})
    )
    odd, operator = 'a"b\\ || true é', "system:serviceaccount:db:operator"
    lock.apply(locked, f"--config={config}", f"--allow={odd}")

    def is_denied(*target, user="admin"):
        as_user = (f"--as={user}", "--as-group=system:masters")
        return "k8s-guard: " in fails(shop, "delete", *target, "--dry-run=server", *as_user)

    wait_for(lambda: is_denied(f"things.{shop.name}.example.com", "thing"), "the new lock")
    assert is_denied("secret", "sh.helm.release.v1.app.v1")
    assert not is_denied("configmap", "app-settings")
    assert not is_denied("pvc", "data", user=odd)
    assert is_denied("pvc", "data", user="system:serviceaccount:kube-system:deployer")
    assert is_denied("pvc", "data-db-0", user=operator)
    shop.add_claim(owners=[shop.get("configmap", "app-settings")])
    assert is_denied("pvc", "made")
    assert not is_denied("pvc", "made", user=operator)


def test_warnings_first(shop, locked):
    lock.apply(locked, text=lock.printed().replace("- Deny", "- Warn"))
    done = lock.kubectl(locked, "-n", shop.name, "delete", "pvc", "data")
    assert (done.returncode, "is locked" in done.stderr) == (0, True)


def specimens():
    """Each entry's two objects, and others whose settings decide."""
    for kind, (_, entry) in operators.ENTRIES.items():
        for side in (0, 1):
            found = entry(lambda *values, side=side: values[side if len(values) == 2 else 0])
            yield kind, *(found if isinstance(found, tuple) else (found, {}))
    kept = {"type": "persistent-claim", "deleteClaim": False}
    yield PROMETHEUS, prometheus(policy={}), {}
    yield PROMETHEUS, prometheus() | {"storage": {"emptyDir": {}}}, {}
    yield "kafka.strimzi.io/KafkaNodePool", {"storage": {"volumes": [kept | {"id": 0}]}}, {}
    yield "kafka.strimzi.io/KafkaNodePool", {"storage": kept | {"deleteClaim": True}}, {}
    yield "rabbitmq.com/RabbitmqCluster", {"persistence": {"storage": 0}}, {}
    for policy in ("Delete", "Retain"):
        override = {"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": policy}}}
        yield (
            "rabbitmq.com/RabbitmqCluster",
            {"replicas": 3, "override": {"statefulSet": override}},
            {},
        )


@pytest.mark.ci
def test_it_denies_an_operators_object_just_where_the_pack_sees_its_data_go(
    environment, locked, tmp_path
):
    stack = StackUnderTest(tmp_path, environment, None)
    stack.create("/api/v1/namespaces", {"metadata": {"name": stack.name, "labels": lock.LABEL}})
    verdicts = set()
    for number, (name, spec, metadata) in enumerate(specimens()):
        kind, body = Kind(*name.split("/")), custom(name, spec, f"n{number}", metadata)
        path = f"/apis/{kind.group}/v1/namespaces/{stack.name}/{OPERATORS[kind].plural}"
        made = body["inputs"] | {"metadata": metadata | {"name": f"n{number}"}}
        stack.create(path, made)
        is_lost = any(f.outcome == "deleted" for f in judge(body, []).findings)
        assert bool(lock.denial(locked, "DELETE", f"{path}/n{number}{DRY}")) == is_lost, made
        verdicts.add(is_lost)
        if spec.get("replicas", 0) > 1:
            fewer = {"spec": {"replicas": 0}}
            is_lost = bool(
                judge(body, custom(name, spec | fewer["spec"], f"n{number}", metadata)).policies
            )
            assert bool(lock.denial(locked, "PATCH", f"{path}/n{number}{DRY}", fewer)) == is_lost
            assert "/scale" in lock.denial(locked, "PATCH", f"{path}/n{number}/scale{DRY}", fewer)
    assert verdicts == {True, False}


def test_a_helm_upgrade_swallows_the_denial_and_the_claim_can_be_taken_back(begin):
    stack = begin(releases.release_persistence_turned_off)
    lock.label(stack)
    before = stack.objects()
    for stage in (1, 0, 1):
        assert stack.run(stage, "up", "--skip-preview", guarded=False).code == 0
        assert stack.lost(before) == []
    unlock(stack, fails(stack, "delete", "pvc", "app-data"))
    stack.kubectl("delete", "pvc", "app-data")


def release_comes_back(s):
    s.ns = s.namespace()
    if s.stage != 1:
        s.release()


@pytest.mark.parametrize("keep", [True, False])
def test_the_two_ways_out_of_a_denied_uninstall(begin, keep):
    stack = begin(release_comes_back)
    lock.label(stack)
    before = stack.objects()
    assert stack.run(1, "up", "--skip-preview", guarded=False).code
    assert stack.lost(before) == []
    if keep:
        stack.kubectl("delete", "secret", "-l", "owner=helm,name=app")
        stack.deploy(2, "--refresh")
        stack.get("configmap", "app-settings")
    else:
        unlock(stack, fails(stack, "delete", "pvc", "app-data"))
        assert stack.run(1, "up", "--skip-preview", guarded=False).code == 0
    assert stack.lost(before) == ["persistentvolumeclaims/app-data"] * (not keep)


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(deletions.claim_removed, marks=pytest.mark.ci),
        claims.storage_class_changed,
        deletions.everything_removed,
        releases.release_persistence_turned_off,
        releases.release_removed,
        statefulsets.replicas_lowered_when_scaled_delete,
    ],
)
def test_an_approved_loss_goes_through_with_the_packs_unlock_command(begin, program):
    stack = begin(program)
    lock.label(stack)
    before = stack.objects()
    assert stack.run(1, "preview").refused_by
    refusal = stack.messages
    stack.follow("pulumi config set")
    assert "k8s-guard/unlock=" in stack.run(1, "preview").output
    unlock(stack, refusal)
    assert "k8s-guard/unlock=" not in stack.deploy(1).output
    wait_for(lambda: stack.lost(before), "the approved loss")


@pytest.mark.ci
def test_require_protect_takes_a_lock_that_is_in_force(begin, locked):
    stack = begin(everything, config={"setup": {"requireProtect": True}})
    # The pack asks before the engine has started a plugin.
    stack.use_installed_plugin()

    def is_refused():
        return stack.run(0, "up", "--skip-preview").refused_by == ["unprotected-data"]

    assert is_refused()
    assert "apply what k8s-guard lock prints" in stack.messages
    lock.label(stack)
    assert stack.run(0, "up", "--skip-preview").violations == ()
    lock.apply(locked, text=lock.printed().replace("- Deny", "- Warn"))
    assert is_refused()


def holds_its_own_lock(s):
    s.ns = s.namespace(labels=lock.LABEL)
    s.claim()
    if s.stage < 2:
        options = s.options(protect=s.edit(False, True))
        k8s.yaml.v2.ConfigGroup(s.named("lock"), yaml=lock.printed(), opts=options)


def test_a_stack_that_holds_the_lock(begin, locked):
    lock.remove(locked)
    stack = begin(holds_its_own_lock, config={"setup": {"requireProtect": True}})
    assert stack.run(0, "up", "--skip-preview").refused_by == ["unprotected-data"]
    assert stack.run(2, "preview").refused_by == ["unprotected-data"]
    assert "k8s-guard-lock would stop denying" in stack.messages
    stack.deploy(1)
    assert stack.run(1, "up", "--skip-preview").violations == ()


def label_added_then_claim_removed(s):
    s.ns = s.namespace(labels=s.edit({"team": "shop"}, lock.LABEL, {"team": "shop"}))
    if s.stage < 2:
        s.claim()


@pytest.mark.ci
def test_a_locked_stack_is_previewed_only_when_the_edit_lifts_the_lock(begin, locked):
    stack = begin(label_added_then_claim_removed, config={"setup": {"requireProtect": True}})
    before = stack.objects()
    assert stack.deploy(1).violations == ()
    stack.config = None
    assert "k8s-guard: previewing" not in stack.run(1, "up", "--skip-preview").output
    assert stack.run(2, "up", "--skip-preview").refused_by == ["no-delete"]
    assert stack.lost(before) == []
