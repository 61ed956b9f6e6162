"""A state migration moves an entry to a new URN. Without one, the same edit is a take-over."""

import pulumi

from tests.e2e.support.case import allow, case, refuse

# The engine panics if the run that migrates also replaces a provider, as another case may.
MIGRATION = {"alone": True, "real_only": "a state migration"}


def group(s, word, migrates=True):
    def rename(args):
        moved = {
            entry["urn"]: entry["urn"].removesuffix(word) + "moved"
            for entry in args.old_state
            if entry["urn"].endswith(s.named(word))
        }
        state = [entry | {"urn": moved.get(entry["urn"], entry["urn"])} for entry in args.old_state]
        return pulumi.StateMigrationResult(state, moved) if moved else None

    return s.component("group", state_migrations=[rename] if s.stage and migrates else None)


@case(allow(), with_plan=True, **MIGRATION)
def claim_migrated(s):
    s.claim(s.edit("data", "moved"), parent=group(s, "data"))


@case(allow(), **MIGRATION)
def auto_named_claim_migrated_and_grown(s):
    s.claim(s.edit("data", "moved"), None, size=s.edit("10Gi", "20Gi"), parent=group(s, "data"))


@case(allow(), **MIGRATION)
def release_migrated(s):
    s.release(resource=s.edit("release", "moved"), opts={"parent": group(s, "release")})


@case(refuse("no-replace"), **MIGRATION)
def set_migrated_and_scaled_away(s):
    name, replicas = s.edit("db", "moved"), s.edit(2, 1)
    s.stateful_set(name, replicas=replicas, whenScaled="Delete", app="db", parent=group(s, "db"))


@case(refuse("no-replace", "names the same object"), old=True)
def claim_in_a_component_renamed_without_a_migration(s):
    s.claim(s.edit("data", "moved"), parent=group(s, "data", migrates=False))


@case(refuse("no-replace", "names the same object"))
def bare_namespace_in_a_component_renamed_without_a_migration(s):
    s.namespace(s.edit("ns", "moved"), parent=group(s, "ns", migrates=False))
