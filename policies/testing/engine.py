"""The engine's part in a run: it asks the judge about each resource, then takes its step."""

from collections.abc import Iterator
from dataclasses import field, replace

from ..forecast.engine import cascade, replacement, steps
from ..forecast.engine.known import at_the_start
from ..forecast.engine.targets import needs
from ..model import paths
from ..model.causes import NotKnown
from ..model.differences import differences, object_differences
from ..model.errors import SealedError
from ..model.findings import Finding
from ..model.frozen import dataclass
from ..model.kinds import PROVIDER_TYPE, RELEASE, kind_of
from ..model.plan import EnginePlan, PreviewNotes
from ..model.resources import Deployed, Planned, Proposed, State
from ..model.steps import Replacement
from ..model.urn import name_of
from ..model.values import SEALED, Path, Props, Value, get, holds, list_at, map_at, put
from ..verdict.judge import Judge
from . import provider

# Components whose children come from a call that only the provider plugin can answer.
_RENDERED = ("kubernetes:helm.sh/v3:Chart", "kubernetes:kustomize:Directory")


@dataclass(frozen=True)
class Declared:
    entry: Deployed
    aliases: tuple[str, ...] = ()
    delete_before_replace: bool | None = None
    remote: bool = False
    # From the user's mocks.
    outputs: Props | None = field(default=None, repr=False)
    migrates: bool = False


class Engine:
    def __init__(self, judge: Judge, seed: int, *, guarded: bool) -> None:
        assert judge.known
        self.run = judge.run
        self.findings: list[Finding] = []
        # Those of the findings that only the result of the run has given.
        self.in_result: list[Finding] = []
        self.notes = PreviewNotes()
        self.unseen: list[str] = []
        self.results: dict[str, Deployed] = {}
        self._before = judge.known.state
        self._judge = judge if guarded else None
        self._seed = seed
        # Its own, since it goes on where the judge has stopped.
        self._known, self._world = at_the_start(judge.known.inventory, self.run), judge.world
        self._outcomes: list[Proposed] = []
        # The parts of the plan that the real engine would give the pack, by URN in the state.
        self._replaced: dict[str, Planned] = {}
        self._deleted_first: list[str] = []
        self._read: dict[str, str] = {}
        # By `--target` or `--exclude`.
        self._reached: set[str] = set()
        # The resources with state migrations, and their descendants.
        self._migrating: set[str] = set()

    @property
    def state(self) -> State:
        return State(tuple(self.results.values()))

    def register(self, declared: Declared) -> Deployed:
        """The new entry of the state. In a preview, one that is created has no ID."""
        entry = declared.entry
        if entry.urn in self.results:
            raise ValueError(f"Duplicate resource URN {entry.urn!r}")
        old = self._before.match(self._proposed(declared, entry))
        life = provider.random_text(entry.urn, self._seed, self._judge is None)
        given = replace(entry, inputs=_with_ignored(entry, old.inputs)) if old else entry
        if declared.migrates and old:
            self.unseen.append(f"The state migrations of {entry.label} were not run.")
            self._migrating |= {old.urn, entry.urn}
        if entry.parent in self._migrating:
            self._migrating.add(entry.urn)
        # Below a migration, a new URN may be any old entry.
        targeted = self._is_targeted(entry) and not (entry.parent in self._migrating and not old)
        # One that is left out is shown with its old inputs.
        left_out = replace(entry, inputs=old.inputs if old else {})
        new = self._judged(declared, self._checked(given, old, life) if targeted else left_out)
        replaced = old is not None and targeted and self._is_replaced(declared, old, new)
        if old and old.custom and not targeted:
            made = replace(old, urn=entry.urn)
        elif old and not replaced:
            made = self._stepped(declared, new, old, life)
        else:
            made = self._stepped(declared, self._checked(given, None, life), None, life)
        self._record(made, old)
        if declared.remote or entry.type in _RENDERED:
            self._keep_children(entry, old)
        elif entry.kind == RELEASE and targeted and (not old or replaced or _differs(old, new)):
            # Whatever it holds: a hook can delete any object.
            self.unseen.append(f"The chart of {(old or made).ref} was not rendered.")
        return made

    def read(self, urn: str, type_token: str, object_id: str, mocked: Props | None) -> Props:
        old = self._before.by_urn.get(urn)
        self._read[urn] = object_id
        outputs = mocked or (old.outputs if old and old.id == object_id else None)
        if outputs is None:
            self.unseen.append(f'The object that "{name_of(urn)}" reads was not read.')
            namespace, _, name = object_id.rpartition("/")
            outputs = {"metadata": {"name": name, "namespace": namespace or None}}
            outputs = outputs if kind_of(type_token) else {}
        self.results[urn] = Deployed(urn, type_token, object_id, outputs=outputs, external=True)
        return outputs

    def finish(self) -> None:
        kept = {urn for outcome in self._outcomes for urn in (outcome.urn, *outcome.aliases)}
        for old in self._before.resources:
            if old.urn not in kept and old.parent in self._migrating:
                self._migrating.add(old.urn)
                self._record(old, old)
            elif old.urn not in kept and old.kind == RELEASE:
                self._release_unseen(old)
            elif old.urn not in kept and old.outputs.get(_OPAQUE):
                self.unseen.append(f"What the removed {old.label} held is not known.")
        if self._judge and not self._has_stopped:
            plan = EnginePlan()
            if self.run.preview:
                first = tuple(self._deleted_first)
                plan = EnginePlan(self._replaced, first, read=self._read)
            self.in_result = self._judge.result(self._outcomes, plan)
            self.notes = self._judge.notes
            self.findings += self.in_result

    @property
    def _has_stopped(self) -> bool:
        return not self.run.preview and any(finding.mandatory for finding in self.findings)

    def _is_targeted(self, entry: Deployed) -> bool:
        targets = self._known.targets
        follows = targets.follows_dependents and not self._reached.isdisjoint(needs(entry))
        if follows or targets.names(entry.urn):
            self._reached.add(entry.urn)
        always = ":providers:" in entry.type or not (entry.custom and self.run.partial)
        return always or (entry.urn in self._reached) == bool(self.run.targets)

    def _checked(self, entry: Deployed, old: Deployed | None, life: str) -> Deployed:
        settings = self.results.get(entry.provider_urn)
        inputs = provider.checked(entry, old, settings.inputs if settings else {}, life)
        return replace(entry, inputs=inputs)

    def _proposed(self, declared: Declared, entry: Deployed) -> Proposed:
        settings = self.results.get(entry.provider_urn)
        return Proposed(
            entry.urn,
            entry.type,
            lambda: entry.inputs,
            Proposed(settings.urn, settings.type, lambda: settings.inputs) if settings else None,
            declared.aliases,
            entry.ignore_changes,
            declared.delete_before_replace,
            entry.protect,
        )

    def _judged(self, declared: Declared, new: Deployed) -> Deployed:
        if self._judge and not self._has_stopped:
            for size in self._judge.sizes_to_keep(self._proposed(declared, new)):
                new = replace(new, inputs=put(new.inputs, size.path, size.old))
            self.findings += self._judge.resource(self._proposed(declared, new))
        return new

    def _is_replaced(self, declared: Declared, old: Deployed, new: Deployed) -> bool:
        """True if the engine replaces the resource. The step is then added to the plan."""
        planned = self._replacement(declared, old, new)
        if planned is None:
            return False
        if planned.delete_first and old.urn not in self._deleted_first:
            unasked = at_the_start(self._known.inventory, self.run)
            ahead = [r.urn for r in cascade.deleted_before(unasked, self._world, old)]
            self._deleted_first += [*reversed(ahead), old.urn]
        self._replaced[old.urn] = planned
        return True

    def _replacement(self, declared: Declared, old: Deployed, new: Deployed) -> Planned | None:
        """Returns the replacement, if any. Unlike the pack, the engine knows the new options."""
        proposed, known, world = self._proposed(declared, new), self._known, self._world
        with_options = replace(old, replace_on_changes=new.replace_on_changes)
        try:
            decided = replacement.decide(known, world, with_options, proposed, with_options)
            known.learn(proposed, steps.decide(known, world, proposed))
        except SealedError:
            # The judge has said so, if it matters.
            decided = replacement.Kept(changed=True)
        if old.urn in self._deleted_first:
            return Planned(True, delete_first=True)
        if old.custom and isinstance(decided, Replacement):
            fields = _changed_fields(old, new) if isinstance(decided.cause, NotKnown) else ()
            return Planned(True, fields, decided.delete_first)
        is_triggered = None not in (old.trigger, new.trigger) and old.trigger != new.trigger
        if is_triggered or not self._replaced.keys().isdisjoint(new.replace_with):
            return Planned(True, delete_first=bool(declared.delete_before_replace))
        return self._by_another_provider(declared, old, new)

    def _by_another_provider(
        self, declared: Declared, old: Deployed, new: Deployed
    ) -> Planned | None:
        """Guesses for a resource whose provider cannot be asked here.

        A change is taken to replace it if the program plans for that, by `deleteBeforeReplace` on
        it or by `replaceWith` on another resource.
        """
        if old.kind or old.type == PROVIDER_TYPE or not old.custom:
            return None
        fields = _changed_fields(old, new)
        is_named = any(old.urn in r.replace_with for r in self._before.resources)
        if fields and (declared.delete_before_replace or is_named):
            return Planned(True, fields, bool(declared.delete_before_replace))
        if fields and old in self._known.inventory.watched:
            self.unseen.append(f"Only its provider knows whether {old.label} is replaced.")
        return None

    def _stepped(
        self, declared: Declared, new: Deployed, old: Deployed | None, life: str
    ) -> Deployed:
        outputs = declared.outputs or provider.applied(new, old, life)
        if new.is_patch and (target := self._target_of(new)):
            outputs = provider.patched(new, old, target, life)
        if old and old.custom and not (declared.outputs or _differs(old, new)):
            outputs = old.outputs
        if declared.remote or new.type in _RENDERED:
            outputs = {**outputs, _OPAQUE: not old or bool(old.outputs.get(_OPAQUE))}
        created = "" if self.run.preview or not new.custom else provider.object_id(new, life)
        known = old.id if old else new.id or created
        # Later than any date in an export, and than every step before it.
        now = f"~{self._seed:09}{len(self.results):09}"
        modified = old.modified if old and not _differs(old, new) else now
        born = old.created if old else life
        return replace(new, id=known, outputs=outputs, created=born, modified=modified)

    def _target_of(self, patch: Deployed) -> Props | None:
        """The object as the latest resource to touch it has left it."""
        name = provider.object_id(patch, "")
        found = (r for r in reversed(self.results.values()) if r.kind == patch.kind)
        return next((r.outputs for r in found if provider.object_id(r, "") == name), None)

    def _record(self, made: Deployed, old: Deployed | None) -> None:
        self.results[made.urn] = made
        self._outcomes.append(
            Proposed(
                made.urn,
                made.type,
                lambda: made.outputs,
                aliases=(old.urn,) if old else (),
                dependencies=made.dependencies,
                property_dependencies=made.property_dependencies,
            )
        )

    def _keep_children(self, component: Deployed, old: Deployed | None) -> None:
        self.unseen.append(f"The children of {component.label} were not checked.")
        parents = {old.urn} if old else set()
        for child in self._before.by_urn.values():
            if child.parent in parents:
                parents.add(child.urn)
                self._record(child, child)

    def _release_unseen(self, release: Deployed) -> None:
        is_known = "resourceNames" in release.outputs
        if not is_known or self._known.inventory.is_guarded(release):
            self.unseen.append(f"The chart of {release.ref} was not rendered.")


# Marks a component that the harness deployed without knowing its children.
_OPAQUE = "__childrenUnknown"


def _changed_fields(old: Deployed, new: Deployed) -> tuple[str, ...]:
    changes = object_differences(old, new.inputs, new.ignore_changes)
    return tuple(paths.spell(change.path) for change in changes if not change.sealed)


def _differs(old: Deployed, new: Deployed) -> bool:
    return any(differences(old.inputs, new.inputs))


def _with_ignored(new: Deployed, old: Props) -> Props:
    """`ignoreChanges` puts the old inputs back."""
    inputs = new.inputs
    for pattern in new.ignore_changes:
        for path in _expanded(paths.parse(pattern), old):
            value = get(old, *path)
            if isinstance(get(inputs, *path[:-1]), dict | list) and not holds(value, SEALED):
                inputs = put(inputs, path, value)
    return inputs


def _expanded(path: Path, value: Value) -> Iterator[Path]:
    if "*" not in path:
        yield path
        return
    head, tail = path[: path.index("*")], path[path.index("*") + 1 :]
    for key in (*map_at(value, *head), *range(len(list_at(value, *head)))):
        yield from _expanded((*head, key, *tail), value) if key != "*" else ()
