"""Carries out a plan.

Each step first looks at the cluster to see whether it is done. So after a kill at any point, the
same steps go on from there. Deleting the old claim is the point of no return for each claim: until
then the data in use is on its old volume, and from then on it is on the final one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..model import lock
from ..model.errors import GuardError
from ..model.kinds import NAMESPACE, ObjectRef, manifest_ref
from ..model.values import Props, map_at, text_at
from . import copying, state_edits, volumes, workloads
from .copying import CopyError
from .kubectl import Kubectl, wait_until
from .plan import ClaimPlan, MovePlan, as_record, record_ref
from .stack import StackOnCluster


@dataclass(frozen=True, repr=False)
class Mover:
    stack: StackOnCluster
    plan: MovePlan
    # The image of the Job that copies.
    image: str
    say: Callable[[str], None]

    @property
    def _kubectl(self) -> Kubectl:
        return self.stack.kubectl

    def begin(self) -> None:
        """Makes the volumes safe, and records the plan in the cluster."""
        for claim in self.plan.claims:
            volumes.retain(self._kubectl, claim.source_volume)
        self._create_namespace(self.plan.namespace)
        self._kubectl.create(as_record(self.plan))

    def run_remaining_steps(self) -> None:
        """Takes every step that is left. If a copy fails, it puts everything back and raises."""
        unfinished = [
            c for c in self.plan.claims if not volumes.is_on_final_volume(self._kubectl, c)
        ]
        # A plan without claims only gives StatefulSets new templates.
        if unfinished or not self.plan.claims:
            to_copy = [c for c in unfinished if c.needs_copy and self._has_old_claim(c)]
            self._stop_workloads(unfinished, to_copy)
            try:
                self._copy(to_copy)
            except CopyError as error:
                for claim in to_copy:
                    copying.delete_job(self._kubectl, claim)
                # Once a claim has been swapped, the only way is forward.
                if not all(self._has_old_claim(claim) for claim in self.plan.claims):
                    raise
                self._roll_back()
                raise UndoneError(f"{error}") from None
        for claim in self.plan.claims:
            self._swap(claim)
        self._start_workloads(self.plan)
        self.say("Updating Pulumi's state.")
        state_edits.record_move(self.stack, self.plan)

    def forget(self) -> None:
        """Deletes the record of the plan, once the user has been told the outcome."""
        self._kubectl.delete(record_ref(self.plan.namespace))

    def _has_old_claim(self, claim: ClaimPlan) -> bool:
        """True until the point of no return."""
        metadata = map_at(self._kubectl.get(claim.old_ref), "metadata")
        return metadata.get("uid") == claim.old_uid and not metadata.get("deletionTimestamp")

    def _stop_workloads(self, claims: list[ClaimPlan], to_copy: list[ClaimPlan]) -> None:
        """Stops what mounts the claims, and discards each Job whose copy may be out of date."""
        kubectl = self._kubectl
        running = [each for each in self.plan.workloads if not workloads.is_stopped(kubectl, each)]
        has_writers = bool(running or self._pods_on(to_copy))
        for claim in to_copy:
            # Something may have written to the claim since a Job checked its copy.
            phase = copying.phase_of_job(kubectl, claim)
            if phase == "Succeeded" or (phase == "Running" and has_writers):
                claim.is_scratch_written = True
                self._save()
                copying.delete_job(kubectl, claim)
        for workload in self.plan.workloads:
            self.say(f"Stopping {workload.ref}.")
            workloads.stop(kubectl, workload)
        claims_in_use = [claim for claim in claims if kubectl.get(claim.old_ref)]
        wait_until(lambda: not self._pods_on(claims_in_use), "the pods on the claims to stop")

    def _pods_on(self, claims: list[ClaimPlan]) -> list[Props]:
        """Returns the running pods that mount the old claims, other than our own."""
        names = [claim.old_ref.name for claim in claims]
        pods = workloads.running_pods(self._kubectl, self.plan.namespace, names)
        return [pod for pod in pods if not copying.is_copier(pod, self.plan.claims)]

    def _copy(self, claims: list[ClaimPlan]) -> None:
        if not claims:
            return
        for claim in claims:
            self.say(f"Copying {claim.old_ref}.")
            copying.start(self._kubectl, claim, self.plan.workloads, self.image)
        for claim in claims:
            claim.final_volume = copying.wait_for(self._kubectl, claim, self._say_progress)
            claim.is_scratch_written = True
            volumes.retain(self._kubectl, claim.final_volume)
        pods = self._pods_on(claims)
        if pods:
            raise CopyError(f"{manifest_ref(pods[0])} has mounted the claim during the copy.")
        self._save()

    def _say_progress(self, line: str) -> None:
        self.say(f"  {line}")

    def _swap(self, claim: ClaimPlan) -> None:
        """Deletes the claims that are in the way, and creates the new one on the final volume."""
        if not volumes.is_on_final_volume(self._kubectl, claim):
            self.say(f"Putting {claim.new_ref} on the volume {claim.final_volume}.")
            self._create_namespace(claim.new_ref.namespace)
            # The old claim is deleted first. From then on, a resume does not copy again.
            refs = dict.fromkeys([claim.old_ref, claim.new_ref, claim.scratch_ref])
            self._delete_claims(claim, list(refs))
        volumes.bind(self._kubectl, claim)

    def _delete_claims(self, claim: ClaimPlan, refs: list[ObjectRef]) -> None:
        """Deletes those of the claims that exist, and keeps their volumes."""
        kubectl = self._kubectl
        deleted = []
        for ref in refs:
            live = kubectl.get(ref)
            if live is None:
                continue
            volume = text_at(live, "spec", "volumeName")
            if volume not in ("", claim.final_volume, *self.plan.leftover_volumes):
                self.plan.leftover_volumes.append(volume)
                self._save()
            volumes.start_releasing(kubectl, live, ref)
            deleted.append(ref)
        if claim.needs_copy:
            copying.delete_job(kubectl, claim)
        workloads.delete_ended_pods(kubectl, self.plan.namespace, [ref.name for ref in deleted])
        for ref in deleted:
            volumes.wait_until_gone(kubectl, ref)

    def _start_workloads(self, plan: MovePlan) -> None:
        for workload in plan.workloads:
            if workload.starts_again:
                self.say(f"Starting {workload.ref}.")
                workloads.start(self._kubectl, workload)

    def _roll_back(self) -> None:
        """Gives up the copies, and starts the workloads on their old claims again."""
        for claim in self.plan.claims:
            claim.final_volume = ""
            self._delete_claims(claim, [claim.scratch_ref])
        as_found = [replace(each, starts_again=True, templates={}) for each in self.plan.workloads]
        undone = replace(self.plan, claims=[], workloads=as_found)
        self._start_workloads(undone)
        state_edits.record_move(self.stack, undone)
        self.forget()

    def _create_namespace(self, name: str) -> None:
        """Creates a namespace that is missing. It is locked if the one that the claims leave is."""
        ref = ObjectRef(NAMESPACE, "", name)
        if self._kubectl.get(ref) is not None:
            return
        is_locked = lock.is_labelled(self._kubectl.get(replace(ref, name=self.plan.namespace)))
        metadata = {"name": name, "labels": {lock.LABEL_KEY: "true"} if is_locked else {}}
        self._kubectl.create({"apiVersion": "v1", "kind": NAMESPACE.name, "metadata": metadata})
        self._kubectl.restore_field_managers(ref, {})

    def _save(self) -> None:
        self._kubectl.replace(as_record(self.plan))


class UndoneError(GuardError):
    """A copy has failed, and the workloads run on their old claims again."""
