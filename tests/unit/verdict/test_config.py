"""Levels and settings."""

import pytest

from policies.model.cli_features import CliFeatures
from policies.model.findings import Level
from policies.verdict import config
from tests.support.builders import (
    DEFAULT,
    K8S,
    claim,
    config_map,
    judge,
    judge_of,
    namespace,
    provider,
    register,
    release,
    resource,
)

NEW_CLASS = claim(), claim(storage_class="gp3")


def setup(**settings):
    return {"setup": settings}


@pytest.mark.parametrize("everything", ["mandatory", "remediate"])
def test_informing_policies_stay_advisory(everything):
    levels = config.parse({"all": everything}).levels
    assert {name for name in levels if not levels[name].blocks} == {
        "undecided-change",
        "unprotected-data",
        "unused-approval",
    }


def test_an_informing_policy_can_be_raised_by_name():
    assert config.parse({"undecided-change": "mandatory"}).levels["undecided-change"].blocks


def test_all_advisory_never_blocks():
    given = {"all": "advisory"} | setup(requireProtect=True, misspelled=1)
    report = judge(*NEW_CLASS, given, preview=False)
    assert report.policies == []
    assert sorted(report.advisories) == ["no-replace", "setup"]
    assert judge(claim(), claim(), given).advisories == ["setup", "unprotected-data"]


def test_all_disabled_is_silent():
    assert judge(*NEW_CLASS, {"all": "disabled"}).findings == []


def test_disabling_setup_opens_nothing():
    levels = config.parse({"all": "disabled", "no-shrink": "mandatory"}).levels
    assert levels["setup"] is Level.MANDATORY


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (setup(guardedKind=[]), 'Did you mean "guardedKinds"?'),
        (setup(livecluster=False), 'Did you mean "liveCluster"?'),
        (setup(liveCluster="no"), "liveCluster must be true or false"),
        (setup(exempt="* *"), "exempt must be a list of strings"),
        (setup(exempt=["no-replace"]), "An entry is POLICY URN-GLOB"),
        (setup(exempt=["no-delete shop/orders"]), "The glob matches a whole URN"),
        (setup(exempt=["no-replacing *"]), 'Did you mean "no-replace"?'),
        (setup(guardedKinds=["Cluster"]), "An entry is group/Kind"),
        (setup(guardedKinds=["v1/Secret"]), 'The group of the core kinds is "core"'),
        (setup(approvals=["3f9a1c2e"]), "an ID, a space and a reason"),
        ({"no-shrinks": "advisory"}, 'Did you mean "no-shrink"?'),
        ({"no-shrink": "warn"}, "no-shrink has the level"),
        ({"requireProtect": True}, 'belongs under "setup"'),
        ({"no-replace": {"exempt": []}}, 'Settings belong under "setup"'),
    ],
)
def test_a_wrong_setting_is_named(given, words):
    report = judge(claim(), claim(), given)
    assert report.policies == ["setup"]
    assert words in report.text


@pytest.mark.parametrize(
    ("entry", "policies"),
    [
        ("no-replace *::orders", []),
        ("* urn:pulumi:prod::*", []),
        ("no-* *", []),
        ("no-shrink *", ["no-replace"]),
        ("* urn:pulumi:dev::*", ["no-replace"]),
        ("* *::order?", ["no-replace"]),
        ("* *::order[s]", ["no-replace"]),
    ],
)
def test_exempt(entry, policies):
    assert judge(*NEW_CLASS, setup(exempt=[entry])).policies == policies


def test_a_glob_that_would_backtrack_for_ever():
    settings = config.parse(setup(exempt=["* " + "*a" * 60 + "b"])).settings
    assert not settings.exempts("no-delete", "a" * 500)
    assert settings.exempts("no-delete", "a" * 500 + "b")


def test_an_exempt_namespace_does_not_exempt_its_claims():
    report = judge(
        [namespace(), claim()], [namespace("new"), claim()], setup(exempt=["* *:Namespace::*"])
    )
    assert report.policies == ["no-replace"]
    assert report.findings[0].message.startswith("PersistentVolumeClaim shop/orders")


def test_existing_providers_can_be_tolerated():
    ambient = provider("ambient", kubeconfig=None)
    before = [K8S, DEFAULT, ambient, claim(on=DEFAULT), namespace()]
    tolerant = setup(allowExistingProviders=True)
    assert judge(before, before).policies == ["no-default-provider"]
    assert judge(before, before, tolerant).findings == []
    added = [*before, config_map(on=DEFAULT)]
    moved = [*before[:-1], namespace(on=DEFAULT)]
    assert judge(before, added, tolerant).policies == ["no-default-provider"]
    assert judge(before, moved, tolerant).policies == ["no-default-provider"]


def test_guarded_kinds():
    def secret(name):
        return resource("v1", "Secret", name, "shop", {}, called="key")

    assert judge(secret("a"), secret("b")).findings == []
    assert judge(secret("a"), secret("b"), setup(guardedKinds=["core/Secret"])).policies == [
        "no-replace"
    ]


def redis(kind="Redis"):
    return resource("redis.example.com/v1", kind, "cache", "shop", {})


@pytest.mark.parametrize(
    "entry", ["redis.example.com/redis", "redis.example.com/redises", "redis.exmaple.com/Redis"]
)
def test_a_misspelt_kind_is_named_once_and_blocks_nothing(entry):
    stack = [redis(), redis() | {"urn": redis()["urn"] + "2"}]
    report = judge(stack, stack, {"all": "mandatory"} | setup(guardedKinds=[entry]))
    assert (report.policies, report.advisories) == ([], ["setup"])
    assert f'guardedKinds has "{entry}". Did you mean "redis.example.com/Redis"?' in report.text


@pytest.mark.parametrize("kind", ["Redis", "RedisUser", "RedisBackup"])
def test_a_listed_kind_is_no_misspelling_of_its_neighbours(kind):
    listed = setup(guardedKinds=["redis.example.com/Redis", "other.io/RedisUser"])
    assert judge(redis(kind), redis(kind), listed).findings == []


@pytest.mark.parametrize("preview", [True, False])
@pytest.mark.parametrize(
    ("before", "after", "is_refused"),
    [
        (claim(), claim(), True),
        ([], claim(), True),
        (claim(protect=True), claim(), True),
        (release(), release(), True),
        (claim(), claim(protect=True), False),
        (claim(retainOnDelete=True), claim(), False),
        (release(holds=()), release(holds=()), False),
        (config_map(), config_map(), False),
    ],
)
def test_require_protect_goes_by_what_the_program_asks_for(before, after, is_refused, preview):
    report = judge(before, after, setup(requireProtect=True), preview=preview)
    assert report.policies == (["unprotected-data"] if is_refused else [])
    assert judge(before, after, preview=preview).findings == []


def test_require_protect_lets_an_approved_replacement_drop_protect():
    edit = claim(protect=True), claim(storage_class="gp3"), setup(requireProtect=True)
    refused = judge(*edit)
    assert refused.policies == ["no-replace"]
    assert judge(*edit, approvals={refused.approval: "moved"}).policies == []


def test_require_protect_refuses_only_a_step_back_in_a_targeted_run():
    required, targets = setup(requireProtect=True), (claim()["urn"],)
    assert judge(claim(), claim(), required, targets=targets).policies == []
    assert judge(claim(protect=True), claim(), required, targets=targets).policies


@pytest.mark.parametrize("name", ["unprotected-data", "unpreviewed-update"])
def test_an_exemption_from_require_protect_holds_under_its_stored_name_too(name):
    exempt = setup(requireProtect=True, exempt=[f"{name} *::orders"])
    assert judge(claim(), claim(), exempt).findings == []
    assert judge(claim(name="other"), claim(name="other"), exempt).policies == ["unprotected-data"]


def test_a_weaker_finding_does_not_hide_a_stricter_one():
    given = {"no-default-provider": "advisory"}
    report = judge(claim(), [K8S, DEFAULT, claim(on=DEFAULT)], given, cli=CliFeatures.of("3.125.0"))
    assert report.policies == ["no-replace"]


def test_both_forms_of_the_config_file():
    plain = {"no-shrink": "advisory"}
    second = {"version": 2, "policies": plain, "exceptions": {}}
    assert config.parse(second) == config.parse(plain | {"environments": []}) == config.parse(plain)


INFORMING = ["undecided-change", "unprotected-data", "unused-approval"]


@pytest.mark.parametrize("name", INFORMING)
def test_a_level_by_name_holds_beside_the_same_level_for_all(name):
    written = {"all": "mandatory", name: "mandatory"}
    sent = {key: {"enforcementLevel": "mandatory"} for key in ("all", *INFORMING)}
    for parsed in (config.parse(written), config.parse_from_engine(sent, [written])):
        assert [other for other in INFORMING if parsed.levels[other].blocks] == [name]
        assert parsed.held_to_advisory == set()

    from_the_cloud = config.parse_from_engine(sent, [])
    assert not from_the_cloud.levels[name].blocks
    assert from_the_cloud.held_to_advisory == set(INFORMING)


def test_a_finding_says_how_to_raise_a_policy_that_all_has_left_advisory():
    sent = {key: {"enforcementLevel": "mandatory"} for key in ("all", *INFORMING)}
    verdicts = judge_of(claim(), approvals={"0123abcd": "done"})
    verdicts.rulings.config = config.parse_from_engine(sent, [])
    _, results = register(verdicts, claim())
    (finding,) = verdicts.result(results)
    assert not finding.mandatory
    assert 'set unused-approval to "remediate"' in finding.message
