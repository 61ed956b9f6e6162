from tests.e2e.support.case import FAILS, HARMLESS, allow, case, refuse

from .deletions import deploy_the_unknown_first


@case(refuse("no-delete", "/app-data"), helm=True)
def chart_version_renames_the_claim(s):
    s.chart(version=s.edit("1.0.0", "2.0.0"))


@case(allow(), helm=True)
def chart_version_is_harmless(s):
    s.chart(version=s.edit("1.0.0", "1.1.0"))


@case(refuse("no-shrink", unguarded=FAILS), helm=True)
def chart_size_lowered(s):
    s.chart({"persistence": {"size": s.edit("10Gi", "5Gi")}})


@case(refuse("no-delete", unguarded=HARMLESS), route=deploy_the_unknown_first, helm=True)
def chart_value_is_unknown(s):
    s.chart({"greeting": s.unknown("hello")})


@case(refuse("no-delete"), helm=True)
def chart_value_is_unknown_and_persistence_is_off(s):
    s.chart({"greeting": s.unknown("hello"), "persistence": {"enabled": s.edit(True, False)}})
