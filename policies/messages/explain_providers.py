"""Sentences and routes for a resource whose provider changes."""

from ..model import causes
from ..model.effects import Effect
from ..model.urn import name_of
from . import procedures
from .explanation import KEEP_THE_DATA, Explanation, Route
from .languages import Language
from .text import listing


def provider_changed(
    cause: causes.ProviderChanged, effect: Effect, language: Language
) -> Explanation:
    """Explains a provider config that now selects another cluster, or seems to."""
    change = f'the {cause.setting} of provider "{name_of(cause.new_urn)}"'
    if cause.cluster_fields:
        change += f" selects a cluster with another {listing(cause.cluster_fields)}"
    else:
        change += " changes"
    if cause.old_urn == cause.new_urn:
        sentence = f"{change}, so Pulumi replaces all that the provider manages"
    else:
        sentence = f'it leaves provider "{name_of(cause.old_urn)}", and {change}'

    how_to_stay = _how_to_stay_on_the_cluster(cause, language)
    if cause.source:
        advice = (
            f"the {cause.setting} comes from {cause.source}. If this update replaces that, its "
            "claims go with it, whatever retains them: undo the edit that replaces it. "
            f"Otherwise, {how_to_stay}"
        )
        return Explanation(sentence, Route(advice))
    heading = f"{KEEP_THE_DATA} {how_to_stay} To move to another cluster:"
    procedure = procedures.copy_to_new_claims(heading, effect, language)
    return Explanation(sentence, Route(procedure=procedure))


def _how_to_stay_on_the_cluster(cause: causes.ProviderChanged, language: Language) -> str:
    """Returns the advice for users who did not mean to go to another cluster.

    The advice ties `clusterIdentifier` to the cluster. A constant would hide the next real change
    of cluster.
    """
    if not cause.cluster_fields:
        # A name of one word, such as "context", reads as prose in any language.
        if cause.setting.islower():
            return f"keep the {cause.setting} as it was."
        return f"keep the {language.format_name(cause.setting)} as it was."

    value = "the UID of its kube-system Namespace"
    if cause.source:
        value = f"the ID of {cause.source}"
    identifier = language.format_name("clusterIdentifier")
    return (
        f"if it is the same cluster, first deploy a {identifier} on the provider, set to {value}. "
        f"Then change the {cause.setting}."
    )


def moved_on_old_cli(cause: causes.MovedOnOldCli, language: Language) -> Explanation:
    sentence = (
        f'it moves from provider "{name_of(cause.old_urn)}" to "{name_of(cause.new_urn)}", '
        "and a Pulumi CLI before 3.151 replaces on that even within one cluster"
    )
    if cause.may_alias:
        alias = language.format_alias(cause.old_urn)
        advice = f"upgrade the CLI. Or, if the provider was renamed, give it {alias}"
    else:
        advice = "upgrade the Pulumi CLI to 3.151 or later."
    return Explanation(sentence, Route(advice))
