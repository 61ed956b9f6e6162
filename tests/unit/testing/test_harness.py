import json

import pulumi
import pulumi_kubernetes as k8s
import pytest

from policies.sources import wire
from policies.testing import GuardError, UnseenWarning
from tests.support import builders


class Database(pulumi.ComponentResource):
    def __init__(self, name, storage_class="gp2", size="10Gi", kubeconfig="{}", opts=None):
        super().__init__("shop:index:Database", name, opts=opts)
        provider = k8s.Provider("k8s", kubeconfig=kubeconfig, context="main")
        k8s.core.v1.PersistentVolumeClaim(
            f"{name}-data",
            spec=builders.claim_spec(size, storage_class),
            opts=pulumi.ResourceOptions(parent=self, provider=provider),
        )


def test_moving_to_gp3_is_refused(k8s_guard):
    k8s_guard.deploy(lambda: Database("db", storage_class="gp2"))
    report = k8s_guard.propose(lambda: Database("db", storage_class="gp3"))
    assert (report.blocked, report.policies) == (True, ["no-replace"])
    assert k8s_guard.propose(lambda: Database("db", size="20Gi")).passed


def test_children_follow_the_alias_of_their_component(k8s_guard):
    k8s_guard.deploy(lambda: Database("db"))
    assert k8s_guard.propose(lambda: Database("orders")).policies == ["no-delete"]
    alias = pulumi.ResourceOptions(aliases=[pulumi.Alias(name="db")])
    assert k8s_guard.propose(lambda: Database("orders", opts=alias)).passed


def test_deploys_build_on_each_other(k8s_guard):
    k8s_guard.deploy(lambda: Database("db", size="10Gi"))
    k8s_guard.deploy(lambda: Database("db", size="30Gi"))
    assert k8s_guard.propose(lambda: Database("db", size="20Gi")).policies == ["no-shrink"]


def test_approvals_and_stack_config(k8s_guard):
    def program():
        Database("db", storage_class=pulumi.Config().require("class"))

    k8s_guard.set_config("class", "gp2")
    k8s_guard.deploy(program)
    k8s_guard.set_config("class", "gp3")
    k8s_guard.approve(*k8s_guard.propose(program).approval_ids, "on purpose")
    report = k8s_guard.propose(program)
    assert (report.policies, report.advisories) == ([], ["no-replace"])


def test_a_config_file(k8s_guard, tmp_path):
    (tmp_path / "config.json").write_text('{"no-shrink": "advisory"}', "utf-16")
    k8s_guard.configure(tmp_path / "config.json")
    k8s_guard.deploy(lambda: Database("db"))
    assert k8s_guard.propose(lambda: Database("db", size="1Gi")).advisories == ["no-shrink"]


def orders(size="10Gi", kubeconfig=builders.K8S["inputs"]["kubeconfig"]):
    provider = k8s.Provider("k8s", kubeconfig=kubeconfig)
    k8s.core.v1.PersistentVolumeClaim(
        "orders",
        metadata={"name": "orders", "namespace": "shop"},
        spec=builders.claim_spec(size),
        opts=pulumi.ResourceOptions(provider=provider),
    )


def test_an_export_is_the_deployed_side_and_gives_the_packs_ids(k8s_guard, tmp_path):
    (tmp_path / "state.json").write_text(json.dumps(builders.export(builders.claim())))
    k8s_guard.deploy(tmp_path / "state.json")
    assert k8s_guard.propose(orders).passed
    pack = builders.judge(builders.claim(), builders.claim("5Gi"))
    assert k8s_guard.propose(lambda: orders("5Gi")).approval_ids == [pack.approval]
    with pytest.warns(UnseenWarning, match="live state of PersistentVolumeClaim shop/orders"):
        assert not k8s_guard.propose(lambda: orders("20Gi")).passed


def test_an_export_without_its_secrets_says_what_to_do(k8s_guard, tmp_path):
    sealed = builders.provider(kubeconfig={wire.SIGNATURE: wire.SECRET, "ciphertext": "v1:x"})
    (tmp_path / "state.json").write_text(json.dumps(builders.export([sealed, builders.claim()])))
    k8s_guard.deploy(tmp_path / "state.json")
    report = k8s_guard.propose(orders)
    assert report.policies == ["setup"]
    assert "--show-secrets" in str(report)


def test_a_secret_is_compared_and_not_shown(k8s_guard):
    k8s_guard.deploy(lambda: Database("db", storage_class=pulumi.Output.secret("canary")))
    report = k8s_guard.propose(lambda: Database("db", storage_class=pulumi.Output.secret("other")))
    assert report.blocked
    assert "canary" not in repr(report)


def test_a_config_file_of_yaml_is_seen(k8s_guard):
    def program(size):
        options = pulumi.ResourceOptions(provider=k8s.Provider("k8s", context="main"))
        k8s.yaml.ConfigGroup("all", yaml=[json.dumps(builders.claim(size)["inputs"])], opts=options)

    k8s_guard.deploy(lambda: program("10Gi"))
    assert k8s_guard.propose(lambda: program("5Gi")).policies == ["no-shrink"]


def test_a_remote_component_is_said_to_be_unseen(k8s_guard):
    with pytest.warns(UnseenWarning, match='v4:Chart "app" were not checked'):
        report = k8s_guard.propose(lambda: k8s.helm.v4.Chart("app", chart="app"))
    assert (report.blocked, report.passed) == (False, False)


def test_mocks_give_the_outputs_of_other_providers(k8s_guard):
    class Cloud(pulumi.runtime.Mocks):
        def new_resource(self, args):
            server = f"https://{args.inputs['region']}.example"
            return "id", {"kubeconfig": json.dumps(builders.kubeconfig(server))}

        def call(self, args):
            return {"region": args.args["near"]}

    def program(near):
        region = pulumi.runtime.invoke("cloud:index:getRegion", {"near": near}).value["region"]
        inputs = {"region": region, "kubeconfig": None}
        Database(
            "db", kubeconfig=pulumi.CustomResource("cloud:index:Cluster", "c", inputs).kubeconfig
        )

    k8s_guard.mocks = Cloud()
    k8s_guard.deploy(lambda: program("east"))
    assert k8s_guard.propose(lambda: program("east")).passed
    assert k8s_guard.propose(lambda: program("west")).policies == ["no-replace"]


def test_errors_are_raised_and_leave_the_stack_as_it_was(k8s_guard):
    k8s_guard.deploy(lambda: Database("db"))
    with pytest.raises(ZeroDivisionError):
        k8s_guard.deploy(lambda: 1 / 0)
    with pytest.raises(GuardError, match='"preview" or "up"'):
        k8s_guard.propose(lambda: None, "destroy")
    with pytest.raises(GuardError, match="--skip-preview"):
        k8s_guard.propose(lambda: None, "up --skip-previw")
    with pytest.raises(GuardError, match="no resource has the URN db-data"):
        k8s_guard.propose(lambda: None, "up --target db-data")
    assert k8s_guard.propose(lambda: None).policies == ["no-delete"]
    assert pulumi.runtime.settings.get_monitor() is None


def test_a_failed_assertion_shows_the_findings(pytester):
    pytester.makepyfile("""
        import pulumi_kubernetes as k8s

        def test_it(k8s_guard):
            assert not k8s_guard.propose(lambda: k8s.core.v1.Namespace("shop")).blocked
    """)
    result = pytester.runpytest_inprocess("-p", "policies.testing.plugin")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(['Namespace "shop" is on the default provider.'])


def test_a_loss_that_is_not_blocked_has_not_passed(k8s_guard):
    k8s_guard.deploy(lambda: Database("db"))
    assert k8s_guard.propose(lambda: None, "up --skip-preview").policies == ["no-delete"]
    report = k8s_guard.propose(lambda: None, "up --skip-preview", config={"all": "advisory"})
    assert (report.blocked, report.passed) == (False, False)


def test_stack_config_takes_objects_and_secrets_before_the_project_is_known(k8s_guard):
    seen = []
    k8s_guard.set_config("sizes", {"db": 1}, secret=True)
    k8s_guard.project = "shop"
    k8s_guard.deploy(lambda: pulumi.Config().require_secret_object("sizes").apply(seen.append))
    assert seen == [{"db": 1}]


def mounting(volume):
    options = pulumi.ResourceOptions(provider=k8s.Provider("k8s", context="a"))
    spec = {"resources": {"requests": {"storage": "1Gi"}}}
    k8s.core.v1.PersistentVolumeClaim(
        "orders", metadata={"name": "orders"}, spec=spec, opts=options
    )
    container = {"name": "db", "volume_mounts": [{"name": "data", "mount_path": "/data"}]}
    if isinstance(volume, str):
        volume = {"persistent_volume_claim": {"claim_name": volume}}
    pod = {"containers": [container], "volumes": [{"name": "data", **volume}]}
    k8s.apps.v1.Deployment("db", spec={"selector": {}, "template": {"spec": pod}}, opts=options)


@pytest.mark.parametrize("level", ["mandatory", "advisory"])
def test_an_empty_disk_has_not_passed(k8s_guard, level):
    k8s_guard.deploy(lambda: mounting("orders"))
    report = k8s_guard.propose(lambda: mounting({"empty_dir": {}}), config={"all": level})
    assert ([f.policy for f in report.findings], report.passed) == (["abandoned-data"], False)


def test_a_mistyped_claim_name_is_corrected(k8s_guard):
    k8s_guard.deploy(lambda: mounting("ordres"))
    report = k8s_guard.propose(lambda: mounting("orders"))
    assert (report.findings, report.passed) == ((), True)
