"""The harness's stand-in for Pulumi's engine. It asks the judge about each resource, then steps."""

from dataclasses import dataclass, field, replace

from ..forecast.engine.targets import Targets, dependencies_of
from ..model.differences import differences
from ..model.findings import Finding
from ..model.kinds import RELEASE, is_provider, kind_of
from ..model.plan import EnginePlan, PreviewNotes
from ..model.resources import Entry, Proposed, State
from ..model.urn import name_of
from ..model.values import Props, put
from ..verdict.judge import Judge
from . import provider
from .ignore_changes import inputs_with_ignored_restored
from .planner import Planner

# The components whose children come from a call that only the provider plugin can answer.
_RENDERED_BY_PLUGIN = ("kubernetes:helm.sh/v3:Chart", "kubernetes:kustomize:Directory")
# The output that marks a component which the harness has deployed without knowing its children.
_CHILDREN_UNKNOWN = "__childrenUnknown"


@dataclass(frozen=True)
class Declared:
    """A resource as the program registers it."""

    # Its inputs and options. It has no outputs yet.
    entry: Entry
    aliases: tuple[str, ...] = ()
    delete_before_replace: bool | None = None
    # True for a component that a plugin constructs.
    remote: bool = False
    # The outputs that the user's mocks give it.
    outputs: Props | None = field(default=None, repr=False)
    # True if it has state migrations.
    migrates: bool = False

    @property
    def has_unknown_children(self) -> bool:
        return self.remote or self.entry.type in _RENDERED_BY_PLUGIN


class Engine:
    """One run. `seed` makes its generated names and UIDs. Unless `guarded`, nothing is judged."""

    def __init__(self, judge: Judge, seed: int, *, guarded: bool) -> None:
        assert judge.forecast
        self.run = judge.run
        self.findings: list[Finding] = []
        # Those of the findings that only the result of the run has given.
        self.in_result: list[Finding] = []
        self.notes = PreviewNotes()
        # A sentence for each thing that the harness could not see.
        self.unseen: list[str] = []
        # The new state, by URN.
        self.results: dict[str, Entry] = {}
        self._judge = judge if guarded else None
        self._seed = seed
        self._world = judge.world
        self._inventory = judge.forecast.inventory
        self._old_state = self._inventory.state
        self._targets = Targets(self._old_state, self.run)
        self._planner = Planner(self._inventory, self.run, self._world, self.unseen)
        # The new state, as a stack policy is shown it.
        self._shown_results: list[Proposed] = []
        # The URNs that `--target` or `--exclude` names, with their dependents if those count.
        self._named: set[str] = set()
        # The resources with state migrations, and their descendants.
        self._migrating: set[str] = set()

    @property
    def state(self) -> State:
        return State(tuple(self.results.values()))

    def register(self, declared: Declared) -> Entry:
        """Takes a resource's step, and returns its new entry. A previewed create has no ID."""
        entry = declared.entry
        if entry.urn in self.results:
            raise ValueError(f"Duplicate resource URN {entry.urn!r}")
        old = self._old_state.match(self._as_proposed(declared, entry))
        salt = provider.random_text(entry.urn, self._seed, self._judge is None)
        self._record_migrations(declared, old)
        if old:
            entry = replace(entry, inputs=inputs_with_ignored_restored(entry, old.inputs))

        # Below a migration, a new URN may be any old entry, so it is left out too.
        is_targeted = self._is_targeted(entry) and (old or entry.parent not in self._migrating)
        if is_targeted:
            new = self._judged(declared, self._checked(entry, old, salt))
        else:
            # A policy is shown a resource that is left out with its old inputs.
            new = self._judged(declared, replace(entry, inputs=old.inputs if old else {}))
        is_replaced = False
        if old and is_targeted:
            is_replaced = self._planner.add_resource(old, new, self._as_proposed(declared, new))

        if old and old.custom and not is_targeted:
            result = replace(old, urn=entry.urn)
        elif old and not is_replaced:
            result = self._after_step(declared, new, old, salt)
        else:
            result = self._after_step(declared, self._checked(entry, None, salt), None, salt)
        self._add_result(result, old)

        if declared.has_unknown_children:
            self._keep_children(entry, old)
        elif (
            entry.kind == RELEASE and is_targeted and (not old or is_replaced or _differs(old, new))
        ):
            # That goes for a Release without data too, since a hook can delete any object.
            self.unseen.append(f"The chart of {(old or result).ref} was not rendered.")
        return result

    def read(self, urn: str, type_token: str, object_id: str, mocked: Props | None) -> Props:
        """Returns the outputs of a `.get()`: from the mocks, from the state, or only its name."""
        self._planner.add_read(urn, object_id)
        old = self._old_state.by_urn.get(urn)
        outputs: Props = {}
        if mocked:
            outputs = mocked
        elif old and old.id == object_id:
            outputs = old.outputs
        else:
            self.unseen.append(f'The object that "{name_of(urn)}" reads was not read.')
            if kind_of(type_token):
                namespace, _, name = object_id.rpartition("/")
                outputs = {"metadata": {"name": name, "namespace": namespace or None}}
        self.results[urn] = Entry(urn, type_token, object_id, outputs=outputs, external=True)
        return outputs

    def finish(self) -> None:
        """Deals with the entries that the program no longer has, and has the result judged."""
        kept = {urn for result in self._shown_results for urn in (result.urn, *result.aliases)}
        for old in self._old_state.resources:
            if old.urn not in kept:
                self._remove(old)
        if self._judge and not self._has_stopped:
            plan = self._planner.plan if self.run.preview else EnginePlan()
            self.in_result = self._judge.result(self._shown_results, plan)
            self.notes = self._judge.notes
            self.findings += self.in_result

    @property
    def _has_stopped(self) -> bool:
        """True once an update has been refused. A preview goes on."""
        return not self.run.preview and any(finding.mandatory for finding in self.findings)

    def _record_migrations(self, declared: Declared, old: Entry | None) -> None:
        entry = declared.entry
        if declared.migrates and old:
            self.unseen.append(f"The state migrations of {entry.label} were not run.")
            self._migrating |= {old.urn, entry.urn}
        if entry.parent in self._migrating:
            self._migrating.add(entry.urn)

    def _is_targeted(self, entry: Entry) -> bool:
        """True unless `--target` or `--exclude` leaves a resource out."""
        is_dependent = not self._named.isdisjoint(dependencies_of(entry))
        if self._targets.names(entry.urn) or (is_dependent and self._targets.follows_dependents):
            self._named.add(entry.urn)
        if not self.run.is_partial or is_provider(entry.type) or not entry.custom:
            return True
        if self.run.targets:
            return entry.urn in self._named
        return entry.urn not in self._named

    def _provider_config(self, entry: Entry) -> Props:
        its_provider = self.results.get(entry.provider_urn)
        return its_provider.inputs if its_provider else {}

    def _checked(self, entry: Entry, old: Entry | None, salt: str) -> Entry:
        """Returns the entry with what the provider's `Check` fills in, such as a generated name."""
        return replace(
            entry, inputs=provider.checked(entry, old, self._provider_config(entry), salt)
        )

    def _as_proposed(self, declared: Declared, entry: Entry) -> Proposed:
        """Returns a resource as a policy is shown it."""
        its_provider = None
        if entry.provider_urn in self.results:
            registered = self.results[entry.provider_urn]
            its_provider = Proposed(registered.urn, registered.type, lambda: registered.inputs)
        return Proposed(
            urn=entry.urn,
            type=entry.type,
            load=lambda: entry.inputs,
            provider=its_provider,
            aliases=declared.aliases,
            ignore_changes=entry.ignore_changes,
            delete_before_replace=declared.delete_before_replace,
            protect=entry.protect,
        )

    def _judged(self, declared: Declared, new: Entry) -> Entry:
        """Collects the findings on a resource. Returns it with the sizes that are remediated."""
        if self._judge and not self._has_stopped:
            for size in self._judge.sizes_to_keep(self._as_proposed(declared, new)):
                new = replace(new, inputs=put(new.inputs, size.path, size.old))
            self.findings += self._judge.resource(self._as_proposed(declared, new))
        return new

    def _after_step(self, declared: Declared, new: Entry, old: Entry | None, salt: str) -> Entry:
        """Returns the entry after an update of `old`, or with no `old` after a create."""
        outputs = self._outputs(declared, new, old, salt)
        # This sorts after any date in an export, and after every step before it.
        now = f"~{self._seed:09}{len(self.results):09}"
        if old:
            modified = now if _differs(old, new) else old.modified
            return replace(new, id=old.id, outputs=outputs, created=old.created, modified=modified)
        object_id = new.id
        if not object_id and new.custom and not self.run.preview:
            object_id = provider.object_id(new, salt)
        return replace(new, id=object_id, outputs=outputs, created=salt, modified=now)

    def _outputs(self, declared: Declared, new: Entry, old: Entry | None, salt: str) -> Props:
        target = self._target_of(new) if new.is_patch else None
        if old and old.custom and not declared.outputs and not _differs(old, new):
            outputs = old.outputs
        elif target:
            outputs = provider.patched(new, old, target, salt)
        else:
            outputs = declared.outputs or provider.applied(new, old, salt)
        if declared.has_unknown_children:
            are_unknown = old is None or bool(old.outputs.get(_CHILDREN_UNKNOWN))
            return {**outputs, _CHILDREN_UNKNOWN: are_unknown}
        return outputs

    def _target_of(self, patch: Entry) -> Props | None:
        """Returns a Patch's object, as the latest resource to touch it has left it."""
        object_id = provider.object_id(patch, "")
        its_config = self._provider_config(patch)
        for other in reversed(self.results.values()):
            if other.kind != patch.kind or provider.object_id(other, "") != object_id:
                continue
            if self._world.may_share_cluster(its_config, self._provider_config(other)):
                return other.outputs
        return None

    def _add_result(self, result: Entry, old: Entry | None) -> None:
        self.results[result.urn] = result
        shown = Proposed(
            urn=result.urn,
            type=result.type,
            load=lambda: result.outputs,
            aliases=(old.urn,) if old else (),
            dependencies=result.dependencies,
            property_dependencies=result.property_dependencies,
        )
        self._shown_results.append(shown)

    def _keep_children(self, component: Entry, old: Entry | None) -> None:
        """Carries over the old descendants of a component that the harness cannot run."""
        self.unseen.append(f"The children of {component.label} were not checked.")
        parents = {old.urn} if old else set()
        for child in self._old_state.by_urn.values():
            if child.parent in parents:
                parents.add(child.urn)
                self._add_result(child, child)

    def _remove(self, old: Entry) -> None:
        """Says what cannot be seen of an entry that has not registered. Keeps a migrated one."""
        if old.parent in self._migrating:
            self._migrating.add(old.urn)
            self._add_result(old, old)
        elif old.kind == RELEASE:
            if "resourceNames" not in old.outputs or self._inventory.is_guarded(old):
                self.unseen.append(f"The chart of {old.ref} was not rendered.")
        elif old.outputs.get(_CHILDREN_UNKNOWN):
            self.unseen.append(f"What the removed {old.label} held is not known.")


def _differs(old: Entry, new: Entry) -> bool:
    return any(differences(old.inputs, new.inputs))
