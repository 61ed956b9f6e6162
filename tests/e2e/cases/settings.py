from ..case import HARMLESS, Verdict, allow, case, refuse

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


@case(Verdict(update=("unpreviewed-update",)), config=STRICT, old=True)
def protect_is_required_and_missing(s):
    s.base()


@case(allow(), config=STRICT, spares="unpreviewed-update")
def protect_is_required_and_set(s):
    s.base(protect=True)


def approve_nothing(trial):
    trial.workspace.must("config", "set", "k8s-guard:approve-0123abcd", "long ago")


@case(allow("unused-approval", "0123abcd"), prepare=approve_nothing)
def approval_matches_nothing(s):
    s.base()


@case(allow(), config={"setup": {"approvals": ["0123abcd elsewhere"]}}, spares="unused-approval")
def central_approval_is_for_another_stack(s):
    s.base()
