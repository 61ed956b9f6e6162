"""Unknown inputs that the provider passes off as known ones in a preview.

It puts its default in place of an unknown namespace, and leaves an unknown Helm value out. Only the
result of the preview shows whether such an input came from something that is still unknown.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..model.causes import FieldChanged, NotKnown
from ..model.effects import Effect, Fate
from ..model.kinds import RELEASE
from ..model.resources import Deployed, Proposed
from ..model.values import UNKNOWN, holds, map_at, put
from . import kubeconfig, releases
from .diff import changes, namespace_path
from .scene import Scene
from .steps import Step

Outcomes = Mapping[str, Proposed]


def with_unknown_namespace(scene: Scene, new: Proposed, step: Step) -> Proposed | None:
    """The resource as it may really be, if it seems to move to the provider's default namespace."""
    cause, path = step.cause, namespace_path(new.kind)
    if not (isinstance(cause, FieldChanged) and cause.path == path):
        return None
    settings = new.provider.props if new.provider else {}
    if cause.new not in (
        "default",
        kubeconfig.default_namespace(settings, scene.probe, scene.run.env),
    ):
        return None
    return replace(new, load=lambda: put(new.props, path, UNKNOWN))


def may_lack_values(old: Deployed, new: Proposed, step: Step) -> bool:
    if old.kind != RELEASE or step.cause or not step.effects:
        return False
    found = changes(map_at(old.inputs, "values"), map_at(new.props, "values"))
    return any(change.new is None for change in found)


def released(
    scene: Scene, old: Deployed, outcome: Proposed, outcomes: Outcomes
) -> Iterator[Effect]:
    """What was held back for the resource, now that the result is there."""

    def is_unknown(key: str) -> bool:
        sources = outcome.property_dependencies.get(key, ())
        return any(is_unsettled(scene, urn, outcomes.get(urn)) for urn in sources)

    if held := scene.progress.held.get(old.urn):
        yield from held.if_unknown if is_unknown(held.key) else held.if_known
    # A value that is new and unknown leaves no trace in the inputs at all.
    if old.kind == RELEASE and is_unknown("values") and scene.inventory.is_guarded(old):
        stake = releases.as_recorded(scene, old)
        yield Effect(Fate.UNDECIDED, NotKnown("an input of the Release"), (stake,))


def is_unsettled(scene: Scene, urn: str, outcome: Proposed | None) -> bool:
    if outcome is None:
        return urn not in scene.state.by_urn
    old = scene.state.match(outcome)
    if old is None or holds(outcome.props, UNKNOWN):
        return True
    return any(key not in outcome.props for key in old.outputs if not key.startswith("__"))
