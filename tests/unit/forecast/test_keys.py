"""`no-lost-keys`: which keys count, where a copy may be, and that no value ever shows."""

import base64

import pytest

from policies.forecast.engine.diff import needs_secrets
from policies.model.key_names import Worth, is_certificate_or_hash, worth_of
from policies.model.kinds import CLAIM, MOVED_FROM, ObjectRef
from policies.model.plan import EnginePlan
from policies.model.values import ENCRYPTED, UNKNOWN, mark_secret, merge
from tests.e2e.cases.keys import app_spec
from tests.support.builders import (
    FakeCluster,
    claim,
    config_map,
    judge,
    judge_of,
    provisioned_volume,
    register,
    release,
    resource,
    urn,
)

VALUE = "canary-of-the-database"
PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
REFUSED = ["no-lost-keys"]


def secret(data=None, name="keys", **more):
    body = {"stringData": mark_secret(data or {"password": VALUE})}
    return resource("v1", "Secret", name, "shop", body, **more)


def app(**container):
    spec = app_spec(claim_name="orders", **container)
    return resource("apps/v1", "Deployment", "app", "shop", {"spec": spec})


def in_chart(entry):
    return entry | {"urn": urn(f"kubernetes:helm.sh/v4:Chart${entry['type']}", "chart:keys")}


def generator(result=VALUE):
    type_token = "random:index/randomPassword:RandomPassword"
    outputs = {"length": 16} | ({"result": result} if result else {})
    return {"urn": urn(type_token, "pw"), "type": type_token, "custom": True, "outputs": outputs}


DATABASE = [claim(), app()]


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("POSTGRES_PASSWORD", Worth.NEEDED_BY_DATA),
        ("N8N_ENCRYPTION_KEY", Worth.NEEDED_BY_DATA),
        ("secretKey", Worth.NEEDED_BY_DATA),
        ("fernet-key", Worth.NEEDED_BY_DATA),
        ("TOKEN_ENCRYPTION_KEY", Worth.NEEDED_BY_DATA),
        ("CSRF_KEY", Worth.CHEAP),
        ("smtpPassword", Worth.CHEAP),
        ("JOBSERVICE_SECRET", Worth.CHEAP),
        ("REGISTRY_HTPASSWD", Worth.CHEAP),
        ("AWS_SECRET_ACCESS_KEY", Worth.CHEAP),
        ("letsencrypt-email", Worth.UNCLEAR),
        ("username", Worth.UNCLEAR),
    ],
)
def test_what_a_name_says(name, verdict):
    assert worth_of(name) is verdict


def variable(name, key):
    return {"env": [{"name": name, "valueFrom": {"secretKeyRef": {"name": "keys", "key": key}}}]}


@pytest.mark.parametrize(
    ("container", "policies"),
    [
        (variable("DB_PASSWORD", "value"), REFUSED),
        (variable("GREETING", "value"), []),
        (variable("DB_PASSWORD", "another"), []),
    ],
)
def test_the_variable_that_a_key_is_read_into_names_it_too(container, policies):
    stays = [claim(), app(**container)]
    assert judge([*stays, secret({"value": VALUE, "a": "b"})], stays).policies == policies


@pytest.mark.parametrize(
    "source",
    [
        {"secret": {"secretName": "keys"}},
        {"projected": {"sources": [{"secret": {"name": "keys"}}]}},
    ],
)
def test_a_key_may_be_read_as_a_file(source):
    reader = app(image="none")
    for side in ("inputs", "outputs"):
        pod = reader[side]["spec"]["template"]["spec"]
        pod["volumes"] = [pod["volumes"][0], {"name": "keys", **source}]
    assert judge([claim(), reader, secret()], [claim(), reader]).policies == REFUSED


def test_neither_the_message_nor_the_id_depends_on_the_value():
    one = judge([*DATABASE, secret()], DATABASE)
    other = judge([*DATABASE, secret({"password": "something else"})], DATABASE)
    assert one.policies == REFUSED
    assert one.text == other.text


def test_an_approval_covers_only_the_keys_that_were_shown():
    approvals = {judge([*DATABASE, secret()], DATABASE).approval: "yes"}
    assert judge([*DATABASE, secret()], DATABASE, approvals=approvals).policies == []
    two = secret({"password": VALUE, "root-password": "another"})
    assert judge([*DATABASE, two], DATABASE, approvals=approvals).policies == REFUSED


def test_a_copy_in_the_stacks_config_saves_it():
    assert judge([*DATABASE, secret()], DATABASE, approvals={"": VALUE}).policies == []


def test_a_copy_inside_a_url_saves_it():
    url = secret({"url": f"postgres://app:{VALUE}@db"}, name="url")
    assert judge([*DATABASE, secret()], [*DATABASE, url]).policies == []


def test_a_copy_in_a_secret_of_someone_else_saves_it():
    synced = resource("v1", "Secret", "synced", "shop", {})["outputs"]
    synced["data"] = {"a": base64.b64encode(VALUE.encode()).decode()}
    cluster = FakeCluster(live={"synced": synced})
    assert judge([*DATABASE, secret()], DATABASE, cluster=cluster).policies == []


def test_a_copy_that_goes_in_the_same_run_does_not():
    assert judge([*DATABASE, secret(), secret(name="copy")], DATABASE).policies == REFUSED


def test_a_key_is_of_no_use_once_its_claim_is_gone():
    cluster = FakeCluster(live={"orders": None})
    assert judge([app(), secret()], [app()], cluster=cluster).findings == []
    assert judge([*DATABASE, secret()], []).policies == ["no-delete"]


def test_a_key_is_needed_for_a_claim_that_is_retained():
    assert judge([claim(retainOnDelete=True), app(), secret()], []).policies == REFUSED


@pytest.mark.parametrize(("second", "policies"), [("third", REFUSED), ("second", [])])
def test_a_second_preview_tells_a_drawn_key_of_a_chart_from_a_rotation(second, policies):
    old = in_chart(secret())
    verdicts = judge_of([*DATABASE, old])
    _, results = register(verdicts, [*DATABASE, in_chart(secret({"password": "second"}))])
    assert verdicts.needs_plan(results)
    plan = EnginePlan(second_render={old["urn"]: {"password": second}})
    assert [f.policy for f in verdicts.result(results, plan)] == policies


@pytest.mark.parametrize("after", [VALUE, PEM])
def test_an_unchanged_key_or_a_certificate_of_a_chart_needs_no_second_preview(after):
    before = after.replace("AAAA", "BBBB")
    verdicts = judge_of([*DATABASE, in_chart(secret({"password": before}))])
    _, results = register(verdicts, [*DATABASE, in_chart(secret({"password": after}))])
    assert not verdicts.needs_plan(results)


def upgrade(*values):
    """Judges an upgrade whose renders give these values in turn. Returns also those left over."""
    remaining = list(values)

    def render(_request):
        return [app()["inputs"], secret({"password": remaining.pop(0)})["inputs"]]

    cluster = FakeCluster(manifest=(app()["outputs"], secret()["outputs"]), rendered=render)
    stack = [[claim(), release(version, holds=())] for version in ("1", "2")]
    return judge(*stack, cluster=cluster).policies, remaining


def test_a_release_is_rendered_twice_only_if_a_key_changes():
    assert upgrade(VALUE, "unused") == ([], ["unused"])
    assert upgrade("new", "new") == ([], [])
    assert upgrade("new", "newer") == (REFUSED, [])


def test_a_generator_that_is_replaced_under_target_loses_the_key_in_the_next_run():
    stays = [*DATABASE, secret(dependencies=[generator()["urn"]])]
    edit = ([generator(), *stays], [generator(result=None), *stays])
    assert judge(*edit, targets=(generator()["urn"],)).policies == REFUSED


def test_a_generator_may_go_once_its_value_is_pinned():
    stays = [*DATABASE, secret()]
    assert judge([generator(), *stays], stays).findings == []


def test_a_generated_value_that_cannot_be_decrypted_is_not_passed():
    stays = [*DATABASE, secret(dependencies=[generator()["urn"]])]
    assert judge([generator(ENCRYPTED), *stays], [generator(None), *stays]).policies == ["setup"]


def test_the_state_is_decrypted_only_for_a_secret_that_data_may_need():
    sealed = resource("v1", "Secret", "keys", "shop", {"stringData": ENCRYPTED})
    assert needs_secrets(judge_of([*DATABASE, sealed]).forecast.inventory)
    assert not needs_secrets(judge_of([claim(), sealed]).forecast.inventory)


def test_an_update_is_previewed_for_a_key_though_all_data_is_protected():
    def exposed(**options):
        stack = [claim(protect=True), app(), secret(**options), secret(name="unread")]
        return [e.ref.name for e in judge_of(stack, preview=False).forecast.safeguards.exposed()]

    assert exposed() == ["keys"]
    assert exposed(protect=True) == []


def having(entry, **data):
    live = merge(entry["outputs"], {"data": data})
    return FakeCluster(live={live["metadata"]["name"]: live})


@pytest.mark.parametrize(
    ("live", "policies"),
    [
        ({"value": "- a: 1\n  b: 2\n- a: 3"}, REFUSED),
        ({"theirs": "x"}, REFUSED),
        ({"value": '- b: "2"\n  a: 1\n'}, []),
        ({"ca.crt": PEM}, []),
    ],
)
def test_what_others_have_written_into_a_config_map(live, policies):
    old = config_map("- a: 1\n  b: 2")
    assert judge(old, config_map("- a: 5"), cluster=having(old, **live)).policies == policies


def test_a_value_that_the_program_changes_may_have_drifted():
    cluster = having(config_map("a"), value="by hand")
    assert judge(config_map("a"), config_map("b"), cluster=cluster).findings == []


def test_an_unchanged_config_map_is_not_read():
    cluster = having(config_map(), theirs="x")
    assert judge(config_map(), config_map(), cluster=cluster).findings == []
    assert cluster.calls == 0


def test_a_file_is_not_a_certificate_for_having_one_in_it():
    assert is_certificate_or_hash(f"# A comment\n{PEM}{PEM}")
    assert is_certificate_or_hash("admin:$2a$10$salt")
    assert not is_certificate_or_hash(f"encryption_key: abc\nrsa: {PEM}")


@pytest.mark.parametrize(
    ("key", "names", "policies"),
    [
        ("password", ["METRICS_PASSWORD", "POSTGRES_PASSWORD"], REFUSED),
        ("password", ["SMTP_PASSWORD"], []),
        ("secret", ["CORE_SECRET", "BASIC_AUTH_PASS"], []),
    ],
)
def test_each_variable_is_judged_by_itself(key, names, policies):
    stays = [claim(), app(env=[variable(name, key)["env"][0] for name in names])]
    assert judge([*stays, secret({key: VALUE})], stays).policies == policies


def test_an_unknown_value_does_not_hide_that_another_key_is_dropped():
    assert judge([*DATABASE, secret()], [*DATABASE, secret({"new": UNKNOWN})]).policies == REFUSED


def test_a_key_that_is_dropped_may_have_a_reader_in_another_stack():
    cluster = FakeCluster(live={"app": app()["outputs"], "orders": claim()["outputs"]})
    assert judge(secret(), secret({"user": "a"}), cluster=cluster).policies == REFUSED


@pytest.mark.parametrize(("value", "policies"), [(VALUE, []), ("another", REFUSED)])
def test_a_charts_key_may_move_into_a_secret_of_the_stack(value, policies):
    cluster = FakeCluster(manifest=(app()["outputs"], secret()["outputs"]), rendered=())
    own = secret({"password": value}, name="own")
    edit = ([claim(), release("1", holds=())], [claim(), own, release("2", holds=())])
    assert judge(*edit, cluster=cluster).policies == policies


def test_a_key_is_still_needed_for_data_that_has_moved():
    volume = provisioned_volume(ObjectRef(CLAIM, "store", "orders"))
    volume["metadata"]["annotations"] = {MOVED_FROM: "shop/orders"}
    cluster = FakeCluster(live={"pvc-orders": volume})
    assert judge([app(), secret()], [], cluster=cluster).policies == REFUSED


def test_a_key_is_reported_together_with_the_move_that_would_keep_its_data():
    cluster = FakeCluster(manifest=(claim()["outputs"], app()["outputs"], secret()["outputs"]))
    old = release(name="orders", holds=("orders",))
    report = judge(old, release(name="news"), cluster=cluster)
    assert report.policies == ["no-replace", "no-lost-keys"]
