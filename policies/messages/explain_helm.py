"""Sentences and routes for what Helm does during the install or upgrade of a Release."""

from ..model import causes
from ..model.effects import Effect, Upgrade
from ..model.kinds import STATEFUL_SET
from ..model.urn import name_of
from . import procedures
from .explanation import KEEP_THE_DATA, Explanation, Route
from .languages import Language
from .text import listing


def dropped_by_chart(cause: causes.DroppedByChart, effect: Effect) -> Explanation:
    stay_on_the_chart = Route("stay on the chart version and values that render it as it is.")
    if cause.becomes_hook:
        return Explanation("the chart now makes it a hook", stay_on_the_chart)

    sentence = "the chart no longer renders it"
    # A StatefulSet that Helm left in place would go on running beside its successor.
    drops_a_stateful_set = any(
        stake.ref.kind == STATEFUL_SET and not stake.is_taken_along for stake in effect.stakes
    )
    procedure = procedures.keep_dropped(effect, by_argo=cause.by_argo)
    if drops_a_stateful_set or not procedure:
        return Explanation(sentence, stay_on_the_chart)
    return Explanation(sentence, Route(procedure=procedure))


def hook_runs(cause: causes.HookRuns, effect: Effect, language: Language) -> Explanation:
    """Explains a hook that has the name of an existing object.

    Whatever their names suggest, `disableWebhooks` skips every hook of an install, and
    `disableCRDHooks` skips every hook of an upgrade.
    The provider: `helmCreate` and `helmUpdate` in helm_release.go.
    """
    sentence = (
        f"the chart has a {cause.event} hook of that name, and Helm deletes it to run the hook"
    )
    if effect.upgrade and effect.upgrade.is_install:
        skip_hooks = language.format_input("disableWebhooks")
    else:
        skip_hooks = language.format_input("disableCRDHooks")
    advice = f"turn that hook off in the values, or skip every hook with {skip_hooks}."
    return Explanation(sentence, Route(advice))


def adopted_by_helm(cause: causes.AdoptedByHelm, effect: Effect, language: Language) -> Explanation:
    sentence = f'the Release takes it over, and Pulumi then deletes "{name_of(cause.urn)}"'
    procedure = procedures.stop_managing(KEEP_THE_DATA, effect, language)
    return Explanation(sentence, Route(procedure=procedure))


def format_upgrade(upgrade: Upgrade) -> str:
    """Returns what changes in a Release, as in `Release shop/db goes from version 1.0 to 2.0`."""
    if upgrade.is_install:
        return f"{upgrade.release} is installed"
    changes = []
    if upgrade.other_chart:
        changes.append("changes its chart")
    if upgrade.new_version not in ("", upgrade.old_version):
        changes.append(f"goes from version {upgrade.old_version} to {upgrade.new_version}")
    if upgrade.changed_values:
        changes.append(f"changes the values {listing(upgrade.changed_values, most=5)}")
    if not changes:
        return f"{upgrade.release} is upgraded"
    return f"{upgrade.release} {' and '.join(changes)}"
