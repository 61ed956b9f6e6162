"""When a change of provider, or of its config, replaces the resources that it manages."""

from ...model.answers import Found, Unreadable
from ...model.causes import Cause, DiffFailed, InputUnknown, MovedOnOldCli, ProviderChanged
from ...model.errors import EncryptedError
from ...model.resources import Entry, Proposed, State
from ...model.urn import engine_calls_default, is_default_provider, name_of
from ...model.values import Props, has_encrypted
from ...model.world import World
from .diff import InputDiff, compare
from .progress import Progress

# The inputs of a provider that select its cluster.
CLUSTER_SETTINGS = ("kubeconfig", "context", "cluster")


def why_provider_is_replaced(
    state: State, world: World, old: Entry, new: Proposed, diff: InputDiff
) -> Cause | None:
    """Returns why a provider with this diff cannot go on managing its objects, if it cannot.

    The diff is the plugin's own. Provider: `DiffConfig` in provider.go.
    """
    if not diff.replaces:
        return None
    for change in diff.replaces:
        if change.is_unknown:
            return InputUnknown(f'{change.path[0]} of provider "{name_of(new.urn)}"')
    # A saved plan has the engine's own answer, which does not depend on our seeing the secret.
    if all(change.is_encrypted for change in diff.replaces) and not new.planned:
        raise EncryptedError

    changed = [f"{change.path[0]}" for change in diff.replaces]
    other_inputs = [name for name in changed if name not in CLUSTER_SETTINGS]
    if other_inputs:
        setting = other_inputs[0]
        fields: tuple[str, ...] = ()
    else:
        setting = min(changed, key=CLUSTER_SETTINGS.index)
        fields = cluster_fields(world, old.inputs, new.props)
    return ProviderChanged(old.urn, new.urn, setting, fields, _source_of(state, old, setting))


def why_replaced_for_its_provider(
    progress: Progress, world: World, old: Entry, new: Proposed
) -> Cause | None:
    """Returns why a resource is replaced because it gets another provider, or a replaced one.

    Pulumi: `providerChanged` in step_generator.go.
    """
    old_provider = progress.state.provider_of(old)
    new_provider = new.provider
    if old_provider is None or new_provider is None:
        return None
    # A failed update may have left two entries for the provider. The engine looks it up by URN, and
    # so compares with the newer one.
    latest = progress.state.by_urn.get(old_provider.urn, old_provider)
    if not progress.keeps_provider(old, new):
        return _why_move_replaces(progress, world, latest, new_provider)
    if old_provider.pending_delete:
        if new_provider.urn != old_provider.urn:
            return None
        return _why_move_replaces(progress, world, latest, new_provider)
    cause = progress.replaced.get(old_provider.urn) or progress.undecided.get(old_provider.urn)
    if cause is None:
        return None
    return why_its_resources_follow(progress, world, old_provider, new_provider, cause)


def why_its_resources_follow(
    progress: Progress, world: World, old: Entry, new: Proposed, cause: Cause
) -> Cause | None:
    """Returns why the resources of a provider that is replaced for `cause` are replaced too.

    To them, the replaced provider is another provider. They stay if it reaches the same cluster,
    or if it has an alias, since the engine never compares such a provider with its old self.
    """
    if new.urn != old.urn:
        return None
    found = _why_move_replaces(progress, world, old, new)
    # An old CLI replaces them whatever has changed, so the provider's own cause says more.
    return cause if isinstance(found, MovedOnOldCli) else found


def likely_cause_of_move(
    progress: Progress, world: World, old: Entry, new: Proposed, *, is_encrypted: bool
) -> Cause | None:
    """Returns why a saved plan replaces a resource that moves to another provider.

    The replacement is certain. But a plan does not say whether the engine has compared the two
    providers, so this gives the likelier cause.
    """
    if new.provider is None or progress.keeps_provider(old, new):
        return None
    old_config = progress.state.provider_config_of(old)
    fields = cluster_fields(world, old_config, new.provider_config)
    if fields or is_encrypted or has_encrypted([old_config, new.provider_config]):
        return ProviderChanged(old.provider_urn, new.provider.urn, "kubeconfig", fields)
    return MovedOnOldCli(old.provider_urn, new.provider.urn)


def cluster_fields(world: World, before: Props, after: Props) -> tuple[str, ...]:
    """Returns the fields, such as `server`, in which two providers' clusters differ.

    This is for the message. No verdict rests on it.
    """
    match world.context(before), world.context(after):
        case Found(old), Found(new):
            return tuple(key for key in old.cluster if old.cluster[key] != new.cluster[key])
        case _:
            return ()


def _why_move_replaces(
    progress: Progress, world: World, before: Entry, after: Proposed
) -> Cause | None:
    """Returns why a resource is replaced when it moves from one provider to another, if it is."""
    both_default = engine_calls_default(before.urn) and engine_calls_default(after.urn)
    if not progress.run.cli.compares_providers and not both_default:
        both_explicit = not is_default_provider(before.urn) and not is_default_provider(after.urn)
        # Once an update has created the new provider, it is too late for an alias.
        is_not_created_yet = progress.run.preview and after.urn not in progress.state.by_urn
        return MovedOnOldCli(before.urn, after.urn, may_alias=both_explicit and is_not_created_yet)
    diff = compare(world, before, after)
    if isinstance(diff, Unreadable):
        return DiffFailed(f'what provider "{name_of(before.urn)}" manages', diff.reason)
    return why_provider_is_replaced(progress.state, world, before, after, diff)


def _source_of(state: State, provider: Entry, setting: str) -> str:
    """Returns the name of the resource that a provider's input comes from, such as a cloud cluster.

    Returns "" if there is none, or only a Kubernetes object or a `.get()`.
    """
    for source in state.entries(provider.property_dependencies.get(setting, ())):
        if source.kind is None and not source.external:
            return source.label
    return ""
