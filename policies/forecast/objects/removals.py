"""The effect of a removal: its fate and its cause. `losses.py` finds the objects at stake.

Most of this is about the StatefulSet. Its data is in claims that usually outlive it, so replacing
it is harmless if the new one finds those claims again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model import paths
from ...model.causes import (
    Cause,
    DeletedAhead,
    InputUnknown,
    MovedOnOldCli,
    NoLongerIgnored,
    OwnerReplaced,
    ProviderChanged,
)
from ...model.changes import Edit, KubeObject, Removal, Replacement, object_of
from ...model.effects import Effect, Fate, Harm, Stake
from ...model.inventory import Inventory
from ...model.kinds import STATEFUL_SET, is_auto_named
from ...model.values import Props
from ...model.world import Risk, World
from . import statefulsets
from .cluster import Cluster
from .comparison import Comparison
from .losses import Losses
from .stakes import stake_of


def effects_of_removal(inventory: Inventory, world: World, removal: Removal) -> list[Effect]:
    """Returns the loss that a removal causes, if any.

    For a StatefulSet that is recreated, it also returns the changes that its claims will not get.
    """
    replacement = removal.replacement
    if replacement and _depends_on_unknown_template(replacement):
        cause = InputUnknown("the name of a claim template")
        removal = replace(removal, fate=Fate.UNDECIDED, cause=cause)
    # The update decides, and reads the cluster then.
    if removal.fate is Fate.UNDECIDED:
        removal = without_cluster(removal)

    comes_back = _comes_back(inventory, world, removal)
    losses = Losses(inventory, world, removal)
    of_targets: list[Stake] = []
    for item in removal.targets:
        # For a replaced provider, `comes_back` describes the provider and not its objects.
        is_itself = replacement is None or item.entry is replacement.old
        of_targets += losses.of(item, comes_back=comes_back and is_itself)
    of_dependents: list[Stake] = []
    for item in removal.dependents:
        keeps_name = item.entry is not None and not is_auto_named(item.urn, item.entry.inputs)
        of_dependents += losses.of(item, comes_back=keeps_name)

    effects = _effect_of_loss(removal, of_targets, of_dependents)
    if replacement and comes_back and not of_targets and not removal.in_result:
        effects += _effects_of_reattaching(inventory, world, removal, replacement)
    return effects


def without_cluster(removal: Removal) -> Removal:
    """Returns the removal with objects that are judged from the state, and not read."""

    def offline(items: Iterable[KubeObject]) -> tuple[KubeObject, ...]:
        return tuple(replace(i, provider_config=None, parts=offline(i.parts)) for i in items)

    return replace(
        removal, targets=offline(removal.targets), dependents=offline(removal.dependents)
    )


def _effect_of_loss(
    removal: Removal, of_targets: Sequence[Stake], of_dependents: Sequence[Stake]
) -> list[Effect]:
    """Returns one effect for all the stakes, with the worst hit first, or none if all is well."""
    stakes = sorted(_distinct([*of_targets, *of_dependents]), key=lambda stake: -stake.harm)
    if not stakes:
        return []
    worst = stakes[0]
    cause = _cause_for(worst, removal, of_targets)
    if worst.harm is Harm.LOST:
        return [Effect(removal.fate, cause, tuple(stakes), in_result=removal.in_result)]
    if worst.harm is Harm.LEFT and removal.fate in (Fate.DELETED, Fate.REPLACED):
        return [Effect(Fate.ABANDONED, cause, tuple(stakes), in_result=removal.in_result)]
    return []


def _cause_for(stake: Stake, removal: Removal, of_targets: Sequence[Stake]) -> Cause:
    """Returns why a stake is lost. If another resource is replaced, the cause names that."""
    replacement = removal.replacement
    if replacement is None or removal.fate is not Fate.REPLACED:
        return removal.cause
    if all(stake.token != each.token for each in of_targets):
        return DeletedAhead(replacement.old.label, removal.cause)
    if replacement.old.kind is not None and stake.urn != replacement.old.urn:
        return OwnerReplaced(replacement.old.label, removal.cause)
    return removal.cause


def _distinct(stakes: Iterable[Stake]) -> list[Stake]:
    """Returns each object once, in its first place. An object may be reached in several ways."""
    found: dict[str, Stake] = {}
    for stake in stakes:
        first = found.setdefault(stake.token, stake)
        # The second copy was read from the cluster and the first was not, so keep its tokens.
        if first.is_taken_along and not stake.is_taken_along:
            merged = first.with_tokens(*stake.more_tokens)
            found[stake.token] = replace(merged, is_taken_along=False)
    return list(found.values())


def _depends_on_unknown_template(replacement: Replacement) -> bool:
    """True if a StatefulSet is recreated under its name, with a template whose name is unknown."""
    if not replacement.same_name or replacement.old.kind != STATEFUL_SET:
        return False
    return statefulsets.has_unknown_template_name(replacement.new.props)


def _comes_back(inventory: Inventory, world: World, removal: Removal) -> bool:
    """True if the object is deleted first, and then created under its name in the same cluster.

    That saves only data which the deletion leaves behind, such as a StatefulSet's claims. So a
    StatefulSet must also keep its claim templates.
    """
    # Helm recreates the object of a hook.
    if removal.recreated_as:
        item = removal.targets[0]
        current = world.current(item, Risk.NONE)
        if not current:
            return False
        if item.ref.kind == STATEFUL_SET:
            return statefulsets.finds_claims(current, removal.recreated_as)
        return True

    replacement = removal.replacement
    if replacement is None or not replacement.same_name or not replacement.delete_first:
        return False
    if isinstance(replacement.cause, ProviderChanged | MovedOnOldCli):
        old_config = inventory.state.provider_config_of(replacement.old)
        if not world.is_same_server(old_config, replacement.new.provider_config):
            return False
    if replacement.old.kind == STATEFUL_SET:
        before = _before_replacement(world, removal, replacement)
        return statefulsets.finds_claims(before, replacement.new.props)
    return True


def _before_replacement(world: World, removal: Removal, replacement: Replacement) -> Props:
    """Returns a replaced object as it is now if it is certainly replaced, and else the state's."""
    for item in removal.targets:
        if item.entry is replacement.old and removal.fate is Fate.REPLACED:
            # `Losses` reads it too, and records a failure.
            return world.current(item, Risk.NONE) or replacement.old.outputs
    return replacement.old.outputs


def _effects_of_reattaching(
    inventory: Inventory, world: World, removal: Removal, replacement: Replacement
) -> list[Effect]:
    """Returns what does not carry over when a StatefulSet is recreated on its old claims.

    For example, the old claims keep their size and class, whatever the new template says.
    """
    old, new = replacement.old, replacement.new
    if old.kind != STATEFUL_SET or not inventory.is_guarded(old):
        return []
    cluster = Cluster(inventory, world, object_of(old))
    before = _before_replacement(world, removal, replacement)
    edit = Edit(cluster.item, old.inputs, new.props, new.ignore_changes)
    comparison = Comparison(cluster, stake_of(cluster, before), before, edit)
    effects = list(statefulsets.recreated(comparison))

    # A policy is shown the old value of an ignored field, but the create uses the program's own.
    # Only a resource that was deleted ahead is shown with the inputs that it is created with.
    if isinstance(replacement.cause, DeletedAhead):
        return effects
    for pattern in new.ignore_changes:
        if any(paths.overlaps(pattern, field) for field in statefulsets.CLAIM_NAME_FIELDS):
            return [*effects, comparison.effect(Fate.UNDECIDED, NoLongerIgnored(pattern))]
    return effects
