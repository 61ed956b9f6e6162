"""When a change of provider, or of its settings, replaces what the provider manages."""

from ...model.causes import Cause, LegacyMove, NotAnswered, NotKnown, ProviderChanged
from ...model.errors import SealedError
from ...model.resources import Deployed, Proposed
from ...model.urn import engine_calls_default, is_default_provider, name_of
from ...model.values import Props
from ...model.world import Found, Unreadable, World
from .diff import Compared, compare
from .known import Known

CLUSTER_SETTINGS = ("kubeconfig", "context", "cluster")


def cause_of(world: World, old: Deployed, new: Proposed, compared: Compared) -> Cause | None:
    """None means that the provider can go on managing the old objects."""
    if waiting := next((change for change in compared.replaces if change.unknown), None):
        return NotKnown(f'{waiting.path[0]} of provider "{name_of(new.urn)}"')
    if not compared.replaces:
        return None
    # A plan has the engine's own word, with or without the secret.
    if all(change.sealed for change in compared.replaces) and not new.planned:
        raise SealedError
    named = [f"{change.path[0]}" for change in compared.replaces]
    others = (setting for setting in named if setting not in CLUSTER_SETTINGS)
    setting = next(others, None) or min(named, key=CLUSTER_SETTINGS.index)
    fields = cluster_fields(world, old.inputs, new.props) if setting in CLUSTER_SETTINGS else ()
    return ProviderChanged(old.urn, new.urn, setting, fields)


def cluster_fields(world: World, before: Props, after: Props) -> tuple[str, ...]:
    """In which the selected clusters differ. For the message: no verdict rests on it."""
    match world.context(before), world.context(after):
        case Found(old), Found(new):
            return tuple(key for key in old.cluster if old.cluster[key] != new.cluster[key])
        case _:
            return ()


def move(known: Known, world: World, old: Deployed, new: Proposed) -> Cause | None:
    """Why the engine replaces a resource on account of its provider, if it does."""
    before, after = known.state.provider_of(old), new.provider
    if before is None or after is None:
        return None
    # The engine compares by URN, so a provider that a failed update has replaced counts as the new.
    latest = known.state.by_urn.get(before.urn, before)
    if after.urn not in (before.urn, known.continued.get(before.urn)):
        return _between(known, world, latest, after)
    if before.pending_delete:
        return _between(known, world, latest, after) if after.urn == before.urn else None
    cause = known.replaced.get(before.urn) or known.undecided.get(before.urn)
    return cause and for_users(known, world, before, after, cause)


def for_users(
    known: Known, world: World, old: Deployed, new: Proposed, cause: Cause
) -> Cause | None:
    """Why a provider that is replaced for `cause` takes its resources along, if it does.

    To them it is another provider, except that the engine never compares one that has an alias.
    """
    found = _between(known, world, old, new) if new.urn == old.urn else None
    return cause if isinstance(found, LegacyMove) else found


def _between(known: Known, world: World, before: Deployed, after: Proposed) -> Cause | None:
    both_default = engine_calls_default(before.urn) and engine_calls_default(after.urn)
    if known.run.legacy_engine and not both_default:
        named = not (is_default_provider(before.urn) or is_default_provider(after.urn))
        is_new = known.run.preview and after.urn not in known.state.by_urn
        return LegacyMove(before.urn, after.urn, may_alias=named and is_new)
    match compare(world, before, after):
        case Compared() as compared:
            return cause_of(world, before, after, compared)
        case Unreadable(reason):
            return NotAnswered(f'what provider "{name_of(before.urn)}" manages', reason)
