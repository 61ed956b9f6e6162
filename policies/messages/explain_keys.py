"""Sentences and routes for a key or password that is lost. They name keys, and never a value."""

import re

from ..model import causes
from ..model.effects import Effect, Stake
from ..model.keys import KeyPlace
from ..model.urn import name_of
from . import kubectl
from .explanation import Explanation, Route
from .procedures import Instruction, numbered
from .text import listing

_KEEP_THE_KEY = "Keep it:"
_TO_ROTATE = (
    "To change it on purpose, change it in the application first, and then pin the new one."
)


def drawn_anew(effect: Effect) -> Explanation:
    then = "Pass it from the config to the chart, in the value that sets it, and deploy."
    return Explanation("the chart draws a new value in each render", _pin(effect, then))


def key_deleted(cause: causes.KeyDeleted, effect: Effect) -> Explanation:
    then = "Deploy. Give it to whatever is to use the data from now on."
    return Explanation(cause.reason, _pin(effect, then))


def generator_lost(cause: causes.GeneratorLost, effect: Effect) -> Explanation:
    name = name_of(cause.urn)
    fate = "removed or renamed" if cause.is_removed else "replaced"
    then = f'Use it from the config in place of "{name}", and deploy. Or undo that change.'
    return Explanation(f'"{name}" has generated the value, and is {fate}', _pin(effect, then))


def written_by_others(cause: causes.WrittenByOthers, effect: Effect) -> Explanation:
    writers = listing(cause.managers) or "someone else"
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
