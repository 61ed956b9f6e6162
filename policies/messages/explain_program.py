"""Sentences and routes for a resource that the program renames, moves or no longer declares."""

from ..model import causes
from ..model.effects import Effect, Stake, WantedMove
from ..model.kinds import CLAIM
from ..model.urn import name_of, renaming
from ..model.values import format_value
from . import move_commands, procedures
from .explanation import KEEP_THE_DATA, Explanation, Route
from .languages import Language
from .text import quote_for_shell

_DEPLOY_THE_VALUE_FIRST = (
    "If it is missing only because a value is unknown in this preview (a Chart's, or one behind "
    "apply), deploy that value first: pulumi up --target <its URN>"
)


def taken_over(cause: causes.TakenOver, language: Language) -> Explanation:
    old_name = name_of(cause.old_urn)
    new_name = name_of(cause.new_urn)
    if old_name == new_name:
        sentence = (
            f'"{new_name}" has a new parent or type, which makes it a new resource for '
            "the same object. Pulumi creates the new one, then deletes the old"
        )
    else:
        sentence = (
            f'the new resource "{new_name}" names the same object as the deployed '
            f'"{old_name}". Pulumi creates the one, then deletes the other'
        )

    if procedures.generating_component(cause.new_urn):
        return Explanation(sentence, _route_for_generated_resource(cause, language))
    alias = language.format_alias(cause.old_urn)
    advice = f"if it was renamed or moved, give the new resource {alias}"
    hints = []
    if cause.component:
        hints.append(_alias_the_component(cause.component, language))
    return Explanation(sentence, Route(advice, hints=hints))


def _route_for_generated_resource(cause: causes.TakenOver, language: Language) -> Route:
    """Returns the route for a child of a Chart or the like, which only a transform can alias."""
    component = procedures.generating_component(cause.new_urn)
    transform = language.format_alias_transform(renaming(cause.old_urn, cause.new_urn))
    if transform is None:
        return Route(
            f"keep the name and parent of the {component}: its children take no alias here."
        )

    advice = f"give the {component} this option, which gives each of its children an alias:"
    hints = [f"  {transform}"]
    if cause.protected_parent and procedures.generating_component(cause.old_urn):
        hints.append("The old component, which is no object, then goes. Its children keep protect:")
        hints.append(f"  pulumi state unprotect --yes {quote_for_shell(cause.protected_parent)}")
    return Route(advice, hints=hints)


def removed_from_program(
    cause: causes.RemovedFromProgram, effect: Effect, language: Language
) -> Explanation:
    sentence = f'the program no longer declares "{name_of(cause.urn)}"'

    heading = KEEP_THE_DATA
    if cause.maybe_renamed and not procedures.generating_component(cause.urn):
        alias = language.format_alias(cause.urn)
        heading += f" if only its Pulumi name or parent has changed, give it {alias}. If not:"
    procedure = procedures.stop_managing(heading, effect, language)

    hints = []
    if cause.chart and cause.maybe_renamed:
        hints.append(
            f'If the Chart "{cause.chart}" was renamed, so were its objects: '
            f"set its input name to {format_value(cause.chart)}, and preview again."
        )
    elif cause.component:
        hints.append(_alias_the_component(cause.component, language))
    first = effect.stakes[0]
    is_own_claim = first.ref.kind == CLAIM and not first.is_taken_along
    if is_own_claim and not procedures.generating_component(cause.urn):
        hints += _to_another_stack(first)
    hints.append(_DEPLOY_THE_VALUE_FIRST)
    return Explanation(sentence, Route(procedure=procedure, hints=hints))


def _to_another_stack(claim: Stake) -> list[str]:
    """Returns the lines that hand a claim to another stack, in which it may have another place."""
    urn = quote_for_shell(claim.urn)
    move = move_commands.move(WantedMove((claim.ref,)))
    return [
        "To hand it to another stack, add the URN of each resource that goes with it, such as its "
        f"workload: pulumi state move --dest <stack> {urn}",
        f"If it gets another namespace there, first run: {move} --to <namespace>",
    ]


def _alias_the_component(urn: str, language: Language) -> str:
    alias = language.format_alias(urn)
    return f'If "{name_of(urn)}" was renamed, one alias there covers its children: {alias}'


def patch_removed(cause: causes.PatchRemoved, why: str, language: Language) -> Explanation:
    """Explains the removal of a Patch. `why` is the sentence for `cause.why`."""
    sentence = f'the Patch "{name_of(cause.urn)}" is deleted and its fields go, so {why}'
    retain = language.format_option("retainOnDelete")
    advice = f"first deploy {retain} on the Patch, and its fields stay."
    return Explanation(sentence, Route(advice))
