"""Updates whose preview the pack has to run itself, and those that need none."""

import pulumi

from tests.e2e.support.case import LOST, Verdict, allow, case, refuse

from .names import read_claim


def fail_in_a_preview(s):
    if s.stage and pulumi.runtime.is_dry_run():
        raise pulumi.RunError("This program cannot be previewed.")


@case(
    Verdict(update=("unpreviewed-update",), says=("`pulumi preview` failed",), unguarded=LOST),
    alone=True,
    has_no_preview=True,
    real_only="a program that fails",
)
def program_fails_in_a_preview(s):
    s.ns = s.namespace()
    if not s.stage:
        s.claim()
    fail_in_a_preview(s)


@case(
    allow(),
    alone=True,
    has_no_preview=True,
    real_only="a program that fails",
    spares="unpreviewed-update",
)
def protected_program_fails_in_a_preview(s):
    s.base(protect=True)
    s.config_map(s.edit("a", "b"))
    fail_in_a_preview(s)


@case(refuse("no-delete", "replaceOnChanges"), alone=True, real_only="protect lifted midway")
def protect_dropped_for_a_new_replace_on_changes(s):
    s.ns = s.namespace(protect=True)
    s.claim(
        meta={"labels": s.edit(None, {"a": "b"})},
        protect=s.edit(True, False),
        replace_on_changes=s.edit(None, ["*"]),
    )


@case(allow(), alone=True, real_only="protect lifted midway")
def protect_dropped_and_nothing_else(s):
    s.base(protect=s.edit(True, False))


@case(refuse("no-helm-data-loss"), alone=True, helm=True)
def protected_release_drops_its_claim(s):
    """No preview is run for this update, so the update's own check has to refuse it."""
    s.ns = s.namespace(protect=True)
    s.release(version=s.edit("1.0.0", "2.0.0"), opts={"protect": True})


@case(refuse("no-delete"), alone=True, real_only="a Patch beside protect")
def patch_of_a_protected_set_removed(s):
    s.ns = s.namespace(protect=True)
    db = s.stateful_set(replicas=None, whenScaled="Delete", protect=True)
    if not s.stage:
        s.set_patch({"replicas": 3}, depends_on=[db])


@case(refuse("no-delete", "/data (10Gi"), flags=lambda _: ["--ignore-protect"], alone=True)
def protected_claim_removed_under_ignore_protect(s):
    s.ns = s.namespace(protect=True)
    if not s.stage:
        s.claim(protect=True)


@case(refuse("no-delete", "/data (10Gi"), alone=True, real_only="a read")
def protected_claim_becomes_a_read_of_another(s):
    s.ns = s.namespace(protect=True)
    s.claim("restored", "restored", protect=True)
    s.deployment((read_claim(s, "restored") if s.stage else s.claim(protect=True)).metadata.name)


@case(allow(), alone=True, real_only="a read")
def protected_claim_becomes_a_read_of_itself(s):
    s.ns = s.namespace(protect=True)
    s.deployment((read_claim(s, "data") if s.stage else s.claim(protect=True)).metadata.name)
