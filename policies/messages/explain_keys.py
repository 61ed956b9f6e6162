"""Sentences and routes for a key or password that is lost. They name keys, and never a value."""

import re

from ..model import causes
from ..model.effects import Effect, Stake
from ..model.keys import KeyPlace
from ..model.urn import name_of
from . import kubectl, procedures
from .explanation import Explanation, Route
from .languages import Language
from .procedures import Instruction, numbered
from .text import listing

_KEEP_THE_KEY = "Keep it:"
_TO_ROTATE = "To rotate it, change it in the application first, then set the new value yourself."


def regenerated_by_chart(effect: Effect) -> Explanation:
    then = "Pass it from the config to the chart, in the value that sets it, and deploy."
    return Explanation("the chart generates a new random value in each render", _pin(effect, then))


def key_deleted(cause: causes.KeyDeleted, effect: Effect) -> Explanation:
    then = "Deploy again. Pass the saved value to any workload that will use this data."
    return Explanation(cause.reason, _pin(effect, then))


def generator_lost(cause: causes.GeneratorLost, effect: Effect) -> Explanation:
    name = name_of(cause.urn)
    fate = "removed or renamed" if cause.is_removed else "replaced"
    then = f'Use it from the config in place of "{name}", and deploy. Or undo that change.'
    return Explanation(f'"{name}" has generated the value, and is {fate}', _pin(effect, then))


def written_by_others(
    cause: causes.WrittenByOthers, effect: Effect, language: Language
) -> Explanation:
    writers = listing(cause.managers) or "someone else"
    if not cause.is_replaced:
        sentence = f"its resource leaves the program, so Pulumi deletes what {writers} has written"
        route = Route(procedure=procedures.stop_managing(_KEEP_THE_KEY, effect, language))
        return Explanation(sentence, route)
    sentence = f"the edit replaces it, and the program does not have what {writers} has written"
    steps = [
        _save_step(effect.stakes[0]),
        Instruction("Have the program declare that value too, with your change, and deploy."),
    ]
    return Explanation(sentence, Route(procedure=numbered(_KEEP_THE_KEY, steps)))


def _pin(effect: Effect, then: str) -> Route:
    steps = [_save_step(effect.stakes[0]), Instruction(then)]
    return Route(procedure=numbered(_KEEP_THE_KEY, steps), hints=[_TO_ROTATE])


def _save_step(holder: Stake) -> Instruction:
    commands = []
    for place in holder.keys:
        save = f"pulumi config set --secret {_config_key(holder, place)}"
        commands.append(f"{kubectl.print_key(holder, place)} | {save}")
    return Instruction(
        "Save the live value in the stack's config. This does not print it:", commands
    )


def _config_key(holder: Stake, place: KeyPlace) -> str:
    """Returns a config key such as `shop-db-password`, which needs no quotes in a shell."""
    words = f"{holder.ref.namespace}-{holder.ref.name}-{place.name}"
    return re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")
