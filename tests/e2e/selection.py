"""The cases that CI runs on the real engine. `make e2e` runs all.

They are those that the harness cannot replay, and one for each cause and each policy. Other tests
join the selection with the mark `ci`.
"""

from policies.model import causes as c
from tools.toolbox import NEW_CLI

# The case that shows it, and words that its messages must then have.
CAUSES = {
    c.FieldChanged: ("storage_class_changed", "which Kubernetes cannot do in place"),
    c.ProviderChanged: ("secret_kubeconfig_names_another_cluster-old-cli", "selects a cluster"),
    c.LegacyMove: ("provider_renamed-old-cli", "a Pulumi CLI before 3.151 replaces"),
    c.TakenOver: ("claim_resource_renamed", "names the same object"),
    c.Requested: ("tainted", "is tainted"),
    c.OptionTriggered: ("replaced_with_something_auto_named", "was deployed with replaceWith"),
    c.Cascade: ("replaced_with_something_that_deletes_first", "deleted before its replacement"),
    c.OwnerReplaced: ("owner_of_a_claim_is_replaced", "deletes it with its owner"),
    c.OwnerMissing: ("claim_gets_an_owner_in_another_namespace", "the garbage collector deletes"),
    c.Interrupted: ("interrupted_update_left_a_delete_pending", "stopped halfway"),
    c.Removed: ("everything_removed-old-cli", "the program no longer declares"),
    c.HiddenOption: ("replacement_trigger_changed", "though the provider would not"),
    c.InPlan: ("another_providers_resource_deletes_first", "the plan replaces it"),
    c.Smaller: ("secret_size_shrinks", "goes from [secret] to [secret]"),
    c.ScaledDown: ("first_ordinal_raised_when_scaled_delete", "while whenScaled is Delete"),
    c.Renumbered: ("first_ordinal_moved", "spec.ordinals.start goes from 0 to 10"),
    c.SpecChanged: ("instance_set_renamed", "and its operator then deletes"),
    c.SchemaPrunes: ("crd_stops_preserving_unknown_fields", "the new schema of v1 prunes"),
    c.VersionDropped: ("crd_drops_its_stored_version", "status.storedVersions has it"),
    c.Rebound: ("bound_volume_given_to_another_claim", "spec.claimRef changes"),
    c.Reclaimed: ("released_volume_turned_to_delete", "it is released"),
    c.Unmounted: ("volume_becomes_an_empty_dir", "does not see its data"),
    c.NotListed: ("unlisted_resource_removed_with_the_cluster_off_limits", "were not listed"),
    c.LockLifted: ("namespace_loses_the_locks_label", "k8s-guard/lock=true goes"),
    c.GivenUp: ("patch_with_the_replicas_removed", "is deleted and its fields go"),
    c.DroppedByChart: ("release_version_renames_the_claim-old-cli", "no longer renders it"),
    c.HookRuns: ("mounted_claim_is_a_hook_of_every_upgrade", "deletes it to run the hook"),
    c.Adopted: ("new_release_takes_over_a_claim_of_the_stack", "the Release takes it over"),
    c.NotKnown: ("kubeconfig_unknown_then_the_same", "is not known yet"),
    c.NoLongerIgnored: ("set_is_recreated_with_its_templates_ignored", "ignoreChanges hides"),
    c.NotAnswered: ("plugin_cannot_compare_a_changed_claim", "only the provider can tell"),
    c.NotRead: ("claim_grows_with_the_cluster_off_limits", "The cluster was not read"),
    c.NotRendered: ("release_cannot_be_rendered", "the chart could not be rendered"),
    c.UntrustedRender: (
        "chart_needs_a_recent_kubernetes_with_the_cluster_off_limits",
        "`lookup` found nothing",
    ),
}
# For the policies that report no cause.
_OTHERS = (
    "new_resource_has_no_provider",
    "new_provider_follows_the_current_context",
    "setting_misspelled",
    "protect_is_required_and_missing",
    "program_fails_in_a_preview",
)
NAMED = {*_OTHERS, *(name for name, _ in CAUSES.values())}


def includes(case):
    return case.id in NAMED or (case.cli == NEW_CLI and not case.replays)


def words_of(case):
    return [words for name, words in CAUSES.values() if name == case.id]
