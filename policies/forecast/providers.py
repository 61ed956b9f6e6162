"""When a change of provider, or of its settings, replaces what the provider manages."""

from ..model.causes import Cause, LegacyMove, NotKnown, ProviderChanged
from ..model.probe import Probe
from ..model.resources import Deployed, Proposed
from ..model.urn import engine_calls_default, is_default_provider, name_of
from ..model.values import UNKNOWN, Props, holds, need
from . import kubeconfig
from .scene import Scene

CLUSTER_SETTINGS = ("kubeconfig", "context", "cluster")
IDENTIFIER = "clusterIdentifier"
RENDER_TO = "renderYamlToDirectory"
IDENTITY_SETTINGS = (*CLUSTER_SETTINGS, IDENTIFIER, RENDER_TO)


def compare(old: Deployed, new: Proposed, probe: Probe) -> ProviderChanged | NotKnown | None:
    """The provider's `DiffConfig`. None means that it can go on managing the old objects."""
    before, after = old.inputs, new.props

    def differs(setting: str) -> bool:
        return bool(need(before, setting) != need(after, setting))

    def unknown(*settings: str) -> NotKnown | None:
        first = next((s for s in settings if holds(after.get(s), UNKNOWN)), None)
        return NotKnown(f'{first} of provider "{name_of(new.urn)}"') if first else None

    if before.get(IDENTIFIER) is not None and after.get(IDENTIFIER) is not None:
        changed = ProviderChanged(old.urn, new.urn, IDENTIFIER) if differs(IDENTIFIER) else None
        return unknown(IDENTIFIER) or changed
    if waiting := unknown(*CLUSTER_SETTINGS, RENDER_TO):
        return waiting
    if differs(RENDER_TO):
        return ProviderChanged(old.urn, new.urn, RENDER_TO)
    if not (before.get("kubeconfig") and after.get("kubeconfig")):
        return None
    setting = next(filter(differs, CLUSTER_SETTINGS), None)
    fields = _cluster_difference(before, after, probe) if setting else ()
    return ProviderChanged(old.urn, new.urn, setting, fields) if setting and fields else None


def _cluster_difference(before: Props, after: Props, probe: Probe) -> tuple[str, ...]:
    old, new = (
        kubeconfig.active_cluster(kubeconfig.load(need(side, "kubeconfig"), probe), side)
        for side in (before, after)
    )
    return tuple(key for key in old if old[key] != new[key]) if old and new else ()


def move(scene: Scene, old: Deployed, new: Proposed) -> Cause | None:
    """Why the engine replaces a resource on account of its provider, if it does."""
    before, after = scene.state.provider_of(old), new.provider
    if before is None or after is None:
        return None
    continued = after.urn == before.urn or scene.progress.continued.get(before.urn) == after.urn
    if continued and not before.pending_delete:
        return scene.progress.replaced.get(before.urn) or scene.progress.undecided.get(before.urn)
    both_default = engine_calls_default(before.urn) and engine_calls_default(after.urn)
    if scene.run.legacy_engine and not both_default:
        named = not (is_default_provider(before.urn) or is_default_provider(after.urn))
        is_new = scene.run.preview and after.urn not in scene.state.by_urn
        return LegacyMove(before.urn, after.urn, may_alias=named and is_new)
    return compare(before, after, scene.probe)


def is_configured(new: Proposed) -> bool:
    """With any unknown setting the engine does not call the provider, so nothing is filled in."""
    return new.provider is None or not holds(new.provider.props, UNKNOWN)
