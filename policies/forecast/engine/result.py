"""The steps that the result of a run shows: what is gone, and what was replaced unforeseen."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from ...model.causes import Removed, SeenInResult
from ...model.changes import look, object_of
from ...model.effects import Unread
from ...model.kinds import RELEASE, name_path
from ...model.resources import Deployed, Proposed
from ...model.steps import Replacement, Step
from ...model.values import UNKNOWN, Props, get, holds, leaves, list_at, map_at, text_at
from ...model.world import World
from . import foreign, masked
from .deletes import delete, for_replacement, outermost_first
from .identity import missing_component
from .known import Known


def conclude(known: Known, world: World, results: Sequence[Proposed]) -> Iterator[Step | Unread]:
    outcomes = {urn: r for r in results for urn in (*r.aliases, r.urn)}
    entries = [r for r in known.state.by_urn.values() if known.targets.includes(r.urn)]
    known = replace(known, going=frozenset(r.urn for r in entries if r.urn not in outcomes))
    new_types = {r.type for r in results if known.state.match(r) is None}
    preview = known.run.preview
    for old in outermost_first(r for r in entries if r.kind and r in known.inventory.watched):
        if outcome := outcomes.get(old.urn):
            if plan := (yield from _unforeseen_replacement(known, world, old, outcome)):
                yield replace(for_replacement(known, plan), in_result=True, done=not preview)
            yield from masked.released(known, old, outcomes) if preview else ()
        elif (old.kind == RELEASE and not preview) or not _became_a_read(old, results):
            renamed = old.type in new_types
            cause = Removed(old.urn, renamed, missing_component(known, old) if renamed else "")
            yield replace(delete(known, cause, [old]), in_result=True, done=not preview)
    yield from foreign.possible_cascades(known, outcomes) if preview else ()


def _became_a_read(old: Deployed, results: Sequence[Proposed]) -> bool:
    """A `.get()` is missing from the result, and shows only in what still uses its name."""
    return any(old.urn in r.dependencies and old.ref.name in leaves(r.props) for r in results)


def _unforeseen_replacement(
    known: Known, world: World, old: Deployed, outcome: Proposed
) -> Generator[Unread, None, Replacement | None]:
    if old.urn in known.replaced or old.urn in known.undecided:
        return None
    name = text_at(outcome.props, *name_path(old.kind))
    uid = text_at(outcome.props, "metadata", "uid")
    same_name = name in ("", old.ref.name)
    if not same_name:
        replaced = True
    elif uid and known.run.preview:
        # Another UID alone may only mean that someone recreated the object outside Pulumi.
        replaced = _has_new_manager(known, old, outcome.props)
    elif uid:
        replaced = uid != old.uid and old.urn in known.unchanged
    elif _deletes_first_untried(known, old):
        # An unreachable cluster gives no dry run either.
        unread = [*look(world, object_of(old, known.settings_for(old)))]
        yield from unread
        return None if unread else Replacement(old, outcome, SeenInResult(True), True, True)
    else:
        # An update with unknown inputs has no UID either. One that changes nothing keeps it.
        replaced = bool(old.uid) and old.urn in known.unchanged
    plan = Replacement(old, outcome, SeenInResult(), bool(outcome.delete_before_replace), same_name)
    return plan if replaced else None


def _deletes_first_untried(known: Known, old: Deployed) -> bool:
    """For a changed resource with no UID in the result, though an update would have had a dry run.

    From provider 4.29, and without server-side apply, that is all that a create shows. Such a
    create fails on the object that is there, so it loses data only if the delete comes first.
    """
    new = known.proposals.get(old.urn)
    if not (known.run.preview and old.uid and new and new.delete_before_replace):
        return False
    return old.urn not in known.unchanged and new.is_configured and not holds(new.props, UNKNOWN)


def _has_new_manager(known: Known, old: Deployed, outputs: Props) -> bool:
    """A previewed create is a dry run on the live object, under a field manager of its own.

    A Patch adds a manager too, but one that does not own all that the resource declares.
    """
    proposal = known.proposals.get(old.urn)
    declared = proposal.props if proposal else old.inputs
    sections = (("spec",), ("metadata", "labels"), ("metadata", "annotations"))
    fields = [(*path, key) for path in sections for key in map_at(declared, *path)]
    seen = {text_at(e, "manager") for e in list_at(old.outputs, "metadata", "managedFields")}
    seen.add(text_at(old.outputs, "__fieldManager"))
    return any(
        text_at(entry, "manager").startswith("pulumi-kubernetes-")
        and text_at(entry, "manager") not in seen
        and bool(fields)
        and all(get(entry, "fieldsV1", *(f"f:{k}" for k in field)) is not None for field in fields)
        for entry in list_at(outputs, "metadata", "managedFields")
    )
