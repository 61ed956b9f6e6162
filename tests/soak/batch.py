"""Runs many seeds in one stack. A case that stops a run is taken out, and the run is repeated."""

import re
import time
from dataclasses import dataclass, field

from tools.workspace import STACK

from ..e2e.cluster import wait_for
from ..e2e.plans import SHARED, plan
from ..e2e.stacks import copy_part
from ..e2e.trial import CLAIMS, SETS, prepared_workspace
from .program import declare, name_of

_NAME = re.compile(r"s\d{7}x")
_UPDATE = ("up", "--skip-preview", "--continue-on-error")


@dataclass
class Record:
    seed: int
    refusals: list = field(default_factory=list)
    advisories: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    preview_failed: bool = False
    # While the pack was on, and then with it off.
    lost_guarded: list = field(default_factory=list)
    lost: list = field(default_factory=list)
    abandoned: bool = False


class Batch:
    def __init__(self, folder, world, seeds, cli):
        self.records = {name_of(seed): Record(seed) for seed in seeds}
        self._folder, self._world, self._cli = folder, world, cli
        self._stacks = 0

    def run(self):
        deployed = self._stack()
        deployed.must("stack", "init", STACK)
        deployed.must("up", "--skip-preview", "--parallel=64", env=self._plan(self.records, 0))
        wait_for(self._is_settled, "the claims to be bound")
        before, in_use = self._objects(), self._claims_in_use()

        passed = self._until_it_passes(deployed, set(self.records), "preview")
        for name, record in self.records.items():
            record.preview_failed = name not in passed and not record.refusals
        # A refusal would stop the others midway, so an update that may be refused runs alone.
        alone = {name for name in self.records if self._updates_alone(name, name in passed)}
        self._until_it_passes(deployed, passed - alone, *_UPDATE)
        refused = set(self.records) - passed - alone
        stacks = {name: self._part(deployed, {name}) for name in alone}
        for name, stack in stacks.items():
            self._attempt(stack, {name}, _UPDATE, guarded=True)
        for name, lost in self._lost(before).items():
            self.records[name].lost_guarded = lost

        self._until_it_passes(deployed, refused, *_UPDATE, guarded=False)
        for name, stack in stacks.items():
            if self.records[name].refusals:
                self._attempt(stack, {name}, _UPDATE, guarded=False)
        for name, lost in self._lost(before).items():
            self.records[name].lost = lost
        for name, _ in in_use - self._claims_in_use():
            self.records[name].abandoned = True
        return list(self.records.values())

    def _updates_alone(self, name, passed):
        record = self.records[name]
        if passed:
            return any(v.policy == "undecided-change" for v in record.advisories)
        # One in four of those that the preview refused shows that an update without one is too.
        at_a_resource = any(v.policy != "no-delete" for v in record.refusals)
        return record.preview_failed or (at_a_resource and record.seed % 4 == 0)

    def _stack(self):
        self._stacks += 1
        return prepared_workspace(self._folder / str(self._stacks), self._world, self._cli)

    def _part(self, source, names):
        stack = self._stack()
        copy_part(source, stack, [*names, SHARED])
        return stack

    def _plan(self, names, stage):
        return plan((name, declare, stage) for name in sorted(names))

    def _until_it_passes(self, deployed, names, *command, guarded=True):
        stack = self._part(deployed, names)
        while names and (stopped := self._attempt(stack, names, command, guarded=guarded)):
            names = names - stopped
            copy_part(stack, stack, [*names, SHARED])
        return names

    def _attempt(self, stack, names, command, *, guarded):
        """The cases that were refused or failed."""
        flags = stack.pack_flags() if guarded else []
        outcome = stack.pulumi(*command, "--parallel=64", *flags, env=self._plan(names, 1))
        stopped = set()
        for violation in outcome.violations:
            if violation.policy != "unpreviewed-update":
                name = _NAME.search(violation.urn + violation.message)
                assert name, violation
                record = self.records[name[0]]
                (record.refusals if violation.mandatory else record.advisories).append(violation)
                stopped |= {name[0]} if violation.mandatory else set()
        for error in outcome.errors:
            if (name := _NAME.search(error)) and "cancel" not in error.lower():
                if command != ("preview",):
                    self.records[name[0]].errors.append(error)
                stopped.add(name[0])
        assert stopped or not outcome.code, outcome.output
        return stopped if outcome.code else set()

    def _items(self, path):
        for cluster in self._world.clusters.values():
            for item in cluster.items(path):
                metadata = item["metadata"]
                name = _NAME.search(metadata.get("namespace", metadata["name"]))
                if name and name[0] in self.records and "deletionTimestamp" not in metadata:
                    yield name[0], item

    def _is_settled(self):
        sets = all(
            s["status"].get("replicas") == s["spec"]["replicas"] for _, s in self._items(SETS)
        )
        return sets and all(c["status"]["phase"] == "Bound" for _, c in self._items(CLAIMS))

    def _objects(self):
        return {
            item["metadata"]["uid"]: (name, item["metadata"]["name"])
            for path in ("/api/v1/namespaces", CLAIMS)
            for name, item in self._items(path)
        }

    def _lost(self, before):
        """Once the controllers have stopped deleting."""
        now, earlier = self._objects(), None
        while now != earlier:
            time.sleep(2)
            now, earlier = self._objects(), now
        lost = {}
        for uid in before.keys() - now.keys():
            lost.setdefault(before[uid][0], []).append(before[uid][1])
        return lost

    def _claims_in_use(self):
        namespaces = {
            n["metadata"]["name"]: n["metadata"]["uid"]
            for _, n in self._items("/api/v1/namespaces")
        }
        return {
            (
                name,
                (
                    namespaces.get(s["metadata"]["namespace"]),
                    s["metadata"]["name"],
                    t["metadata"]["name"],
                ),
            )
            for name, s in self._items(SETS)
            for t in s["spec"]["volumeClaimTemplates"]
        }
