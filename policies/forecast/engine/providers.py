"""When a change of provider, or of its settings, replaces what the provider manages."""

from ...model.causes import Cause, LegacyMove, NotKnown, ProviderChanged
from ...model.kinds import RENDER_TO
from ...model.resources import Deployed, Proposed
from ...model.urn import engine_calls_default, is_default_provider, name_of
from ...model.values import UNKNOWN, Props, holds, need
from ...model.world import Found, World
from .known import Known

CLUSTER_SETTINGS = ("kubeconfig", "context", "cluster")
IDENTIFIER = "clusterIdentifier"
IDENTITY_SETTINGS = (*CLUSTER_SETTINGS, IDENTIFIER, RENDER_TO)


def compare(world: World, old: Deployed, new: Proposed) -> ProviderChanged | NotKnown | None:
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
    fields = _cluster_difference(world, before, after) if setting else ()
    return ProviderChanged(old.urn, new.urn, setting, fields) if setting and fields else None


def _cluster_difference(world: World, before: Props, after: Props) -> tuple[str, ...]:
    names = [side.get(key) for side in (before, after) for key in ("context", "cluster")]
    match world.context(before), world.context(after):
        case Found(old), Found(new) if "" not in names:
            return tuple(key for key in old.cluster if old.cluster[key] != new.cluster[key])
        case _:
            return ()


def move(known: Known, world: World, old: Deployed, new: Proposed) -> Cause | None:
    """Why the engine replaces a resource on account of its provider, if it does."""
    before, after = known.state.provider_of(old), new.provider
    if before is None or after is None:
        return None
    continued = after.urn == before.urn or known.continued.get(before.urn) == after.urn
    if continued and not before.pending_delete:
        return known.replaced.get(before.urn) or known.undecided.get(before.urn)
    both_default = engine_calls_default(before.urn) and engine_calls_default(after.urn)
    if known.run.legacy_engine and not both_default:
        named = not (is_default_provider(before.urn) or is_default_provider(after.urn))
        is_new = known.run.preview and after.urn not in known.state.by_urn
        return LegacyMove(before.urn, after.urn, may_alias=named and is_new)
    return compare(world, before, after)
