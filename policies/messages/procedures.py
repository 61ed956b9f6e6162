"""The routes that take several steps. Each is a heading and a numbered list that names objects."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model.causes import FieldChanged
from ..model.effects import Effect, Stake
from ..model.kinds import CLAIM, is_generated
from ..model.urn import parent_type_of
from ..model.values import format_value
from . import kubectl, move_commands
from .explanation import KEEP_THE_DATA
from .languages import Language
from .text import listing, quote_for_shell

# Users have to act on every object that a step names, so a step names more than other lines do.
_MOST_NAMED_IN_A_STEP = 30


@dataclass(frozen=True)
class Instruction:
    """One step of a procedure, and the commands that carry it out."""

    text: str
    commands: Sequence[str] = ()


def stop_managing(heading: str, effect: Effect, language: Language) -> list[str]:
    """Returns the steps that take resources out of the program, and keep their objects."""
    steps = [
        _retain_step(effect, language),
        *_mount_again_steps(effect),
        Instruction("Make the change again, and deploy. Pulumi does not delete what is retained."),
    ]
    return numbered(heading, steps)


def move_then_deploy(heading: str, effect: Effect) -> list[str]:
    """Returns the commands that move the data to where the edit wants it."""
    commands = [f"  {move_commands.move(wanted)}" for wanted in effect.moves]
    return [
        f"{heading} run this in the project's folder, and then deploy the same edit.",
        *commands,
    ]


def copy_to_new_claims(heading: str, effect: Effect, language: Language) -> list[str]:
    """Returns the steps to another cluster, or to a place where `k8s-guard move` cannot go."""
    claims = _claim_names(effect)
    if not claims:
        return stop_managing(heading, effect, language)
    steps = [
        _retain_step(effect, language),
        Instruction(
            "Make the change again, with the workloads at 0 replicas, and deploy. The new claims "
            "are empty, so approve what abandoned-data reports."
        ),
        Instruction(f"Copy the data from {claims} to the new claims."),
        Instruction(
            f"Restore the replicas, remove {language.format_name('retainOnDelete')}, and deploy. "
            "The old objects stay until you delete them with kubectl."
        ),
    ]
    return numbered(heading, steps)


def second_claim(heading: str, effect: Effect, new_claim: str) -> list[str]:
    """Returns the steps that move the data to a second claim, since the first cannot change.

    `new_claim` describes the second claim, as in `a second claim on "gp3"`.
    """
    old_claim = _claim_names(effect)
    copy = Instruction(f"Stop the workload, and copy the data from {old_claim} to the new claim.")
    if effect.upgrade is None:
        steps = [
            Instruction(f"Undo this change, declare {new_claim}, and deploy."),
            copy,
            Instruction(
                f"Mount the new claim, remove {old_claim}, and deploy. Its deletion is refused "
                "once, with the command that approves it."
            ),
        ]
    else:
        steps = [
            Instruction(f"Undo this change, declare {new_claim} outside the chart, and deploy."),
            copy,
            Instruction(f"Have Helm leave {old_claim} in place:", kubectl.keep(effect.stakes[:1])),
            Instruction(
                "Name the new claim in the chart's existingClaim, "
                "approve what abandoned-data reports, and deploy."
            ),
        ]
    return numbered(heading, steps)


def keep_dropped(effect: Effect, *, by_argo: bool) -> list[str]:
    """Returns the steps that keep the objects that a chart no longer renders.

    The result is empty if the effect names only objects that are taken along with those.
    """
    dropped = [stake for stake in effect.stakes if not stake.is_taken_along]
    # An exempt object, such as a Namespace, has to stay too if it takes others along.
    for stake in effect.exempt:
        if stake.ref.kind != CLAIM and not stake.is_taken_along:
            dropped.append(stake)
    if not dropped:
        return []
    names = listing([f"{stake.ref}" for stake in dropped], _MOST_NAMED_IN_A_STEP)
    keep = Instruction(f"Have Helm leave {names} in place:", kubectl.keep(dropped))
    if by_argo:
        keep = Instruction(
            f"Have Argo CD leave {names} in place:", kubectl.keep_from_pruning(dropped)
        )
    steps = [
        keep,
        *_mount_again_steps(effect),
        Instruction("Deploy the upgrade."),
    ]
    return numbered(KEEP_THE_DATA, steps)


def rebind(effect: Effect, volume: str) -> list[str]:
    """Returns the steps that put a claim on a volume that another claim has released."""
    claim = effect.stakes[0]
    volume_name = format_value(volume)
    steps = [
        Instruction(
            f"Check that {volume_name} is Released or Available, and reserve it for this claim:",
            kubectl.reserve(volume, claim),
        ),
        Instruction(
            f"Stop the workload. If {claim.ref} has data of its own by now, copy that elsewhere."
        ),
        Instruction(
            "Approve its loss, and deploy with k8s-guard up. Then start the workload again."
        ),
    ]
    return numbered(f"To put the claim on the volume {volume_name}:", steps)


def new_template(effect: Effect, change: FieldChanged) -> list[str]:
    """Returns the steps that give a StatefulSet another claim template while its pods run on."""
    stateful_set = effect.stakes[0]
    steps = []
    if change.grown:
        heading = "To grow the disks:"
        commands = []
        for claim_names, size in change.grown:
            commands += kubectl.grow(stateful_set, claim_names, size)
        text = "Grow the claims. Stop if this fails: their StorageClass needs allowVolumeExpansion."
        steps.append(Instruction(text, commands))
    else:
        heading = "To give new replicas that template, while the present ones keep their claims:"

    text = f"Delete {stateful_set.ref}, and leave its pods running:"
    steps.append(Instruction(text, kubectl.orphan(stateful_set)))
    if effect.upgrade is None:
        refresh = f"pulumi refresh --yes --target {quote_for_shell(stateful_set.urn)}"
        steps.append(Instruction("Tell Pulumi that it is gone:", [refresh]))
    steps.append(Instruction("Deploy. The new StatefulSet adopts the pods and their claims."))
    return numbered(heading, steps)


def free_claims(stateful_set: Stake) -> list[str]:
    """Returns the steps that end a StatefulSet's ownership of the claims of a past scale-down."""
    text = "It still owns those claims, from a scale-down under whenDeleted: Delete. Free them:"
    steps = [Instruction(text, kubectl.disown(stateful_set)), Instruction("Deploy again.")]
    return numbered(KEEP_THE_DATA, steps)


def pin_name(stake: Stake) -> str:
    """Returns the clause that tells users to keep an object's generated name."""
    return f"set metadata.name to {format_value(stake.ref.name)} and deploy that on its own first"


def generating_component(urn: str) -> str:
    """Returns the type of the component that generates a resource, such as `Chart`, or else "".

    A Chart, a YAML group or a kustomize Directory creates its children itself, so a program cannot
    set an option on one child.
    """
    return parent_type_of(urn).rpartition(":")[2] if is_generated(urn) else ""


def numbered(heading: str, steps: Sequence[Instruction]) -> list[str]:
    lines = [heading]
    for number, step in enumerate(steps, start=1):
        lines.append(f"{number}. {step.text}")
        for command in step.commands:
            lines.append(f"  {command}")
    return lines


def _retain_step(effect: Effect, language: Language) -> Instruction:
    """Returns the step that names each resource of the stack that needs `retainOnDelete`."""
    names = []
    for stake in (*effect.exempt, *effect.stakes):
        if stake.stand_in_urn:
            # Only the cluster has this object, so there is no resource to set an option on.
            continue
        component = generating_component(stake.urn)
        if component:
            names.append(f"the {component} that makes {stake.ref}")
        else:
            names.append(f"{stake.ref}")
    retain = language.format_option("retainOnDelete")
    resources = listing(names, _MOST_NAMED_IN_A_STEP)
    return Instruction(f"Undo this change, set {retain} on {resources}, and deploy.")


def _mount_again_steps(effect: Effect) -> list[Instruction]:
    """Returns the step that keeps a workload on its claims, if the effect has any claim."""
    claims = _claim_names(effect)
    if not claims:
        return []
    text = (
        f"Have any workload that needs the data mount {claims}, "
        "by claimName or the chart's existingClaim."
    )
    return [Instruction(text)]


def _claim_names(effect: Effect) -> str:
    """Returns every claim of the effect once, as in `shop/orders, shop/data-db-0`."""
    refs = []
    for stake in effect.stakes:
        refs.append(stake.ref)
        for claim in (*stake.implied_claims, *stake.live_claims):
            refs.append(claim.ref)
    names = [f"{ref.namespace}/{ref.name}" for ref in refs if ref.kind == CLAIM]
    return listing(list(dict.fromkeys(names)), _MOST_NAMED_IN_A_STEP)
