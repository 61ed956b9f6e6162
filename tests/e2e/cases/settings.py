from tests.e2e.support.case import HARMLESS, allow, case, refuse

STRICT = {"setup": {"requireProtect": True}}


@case(
    refuse("setup", 'Did you mean "liveCluster"?', unguarded=HARMLESS),
    config={"setup": {"liveClusters": False}},
)
def setting_misspelled(s):
    s.base()


@case(allow(), config={"all": "mandatory", "setup": {"liveCluster": True}}, spares="setup")
def settings_spelled_out(s):
    s.base()


@case(refuse("unprotected-data", "protect=True", unguarded=HARMLESS), config=STRICT, old=True)
def protect_is_required_and_missing(s):
    s.base()


@case(allow(), config=STRICT, spares="unprotected-data")
def protect_is_required_and_set(s):
    s.base(protect=True)


@case(allow(), config=STRICT, old=True)
def protect_is_required_and_added(s):
    s.base(protect=s.edit(None, True))


@case(refuse("unprotected-data", unguarded=HARMLESS), config=STRICT)
def protect_is_required_and_a_new_claim_lacks_it(s):
    s.base(protect=True)
    if s.stage:
        s.claim("second", "second")


def approve_nothing(stack):
    stack.workspace.must("config", "set", "k8s-guard:approve-0123abcd", "long ago")


@case(allow("unused-approval", "0123abcd"), prepare=approve_nothing)
def approval_matches_nothing(s):
    s.base()


@case(allow(), config={"setup": {"approvals": ["0123abcd elsewhere"]}}, spares="unused-approval")
def central_approval_is_for_another_stack(s):
    s.base()
