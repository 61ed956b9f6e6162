"""Sentences and routes for a replacement that Pulumi's engine decides on, and not the provider."""

from ..model import causes
from ..model.effects import Effect
from ..model.kinds import STATEFUL_SET
from ..model.urn import name_of
from . import procedures
from .explanation import Explanation, Route
from .languages import Language
from .text import listing, quote_for_shell


def replace_requested(cause: causes.ReplaceRequested) -> Explanation:
    if cause.tainted:
        sentence = f'"{name_of(cause.urn)}" is tainted in the state'
        advice = f"pulumi state untaint {quote_for_shell(cause.urn)}"
    else:
        sentence = f'"{name_of(cause.urn)}" is named by --replace or --target-replace'
        advice = "drop that flag."
    return Explanation(sentence, Route(advice))


def option_triggered(cause: causes.OptionTriggered, language: Language) -> Explanation:
    sentence = f"{cause.trigger}, and the resource was deployed with {cause.option}"
    advice = f"remove {language.format_name(cause.option)} and deploy that on its own first."
    return Explanation(sentence, Route(advice))


def deleted_ahead(cause: causes.DeletedAhead, why: str, effect: Effect) -> Explanation:
    """Explains a delete-before-replace of a dependency. `why` is the sentence for `cause.why`."""
    sentence = f"it depends on {cause.root}, which is deleted before its replacement: {why}"
    stake = effect.stakes[0]
    if stake.ref.kind == STATEFUL_SET and stake.leaves_claims:
        advice = f"{procedures.pin_name(stake)}, then change {cause.root}."
    else:
        advice = (
            f"write out the value that it takes from {cause.root} as a literal, "
            "and deploy that on its own first."
        )
    return Explanation(sentence, Route(advice))


def pending_delete() -> Explanation:
    sentence = "an earlier update stopped halfway through replacing it, and this one finishes that"
    advice = (
        'run pulumi stack export, add "retainOnDelete": true to the entries that have '
        '"delete": true, and run pulumi stack import.'
    )
    return Explanation(sentence, Route(advice))


def hidden_option(cause: causes.HiddenOption) -> Explanation:
    sentence = "Pulumi plans to replace it"
    if cause.fields:
        sentence += f" for a change to {listing(cause.fields)}"
    sentence += (
        ", though the provider would not. A new "
        "replaceOnChanges, replaceWith, deletedWith, replacementTrigger or import does that"
    )
    return Explanation(sentence, Route("remove that option."))


def replaced_in_plan(cause: causes.ReplacedInPlan) -> Explanation:
    if cause.fields:
        sentence = f"the plan replaces it, for a change to {listing(cause.fields)}"
    else:
        sentence = "the plan replaces it, as a flag or an option asks"
    advice = (
        "undo that. If you need the change, declare a second resource beside this one, move the "
        "data, and then remove this one."
    )
    return Explanation(sentence, Route(advice))
