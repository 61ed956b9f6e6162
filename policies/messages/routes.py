"""The safe route for each cause. `docs/routes.md` says which of them a test follows."""

from ..forecast.objects.deployers import DEPLOYERS
from ..forecast.objects.operators import OPERATORS
from ..model import causes as c
from ..model import lock, paths, quantity
from ..model.effects import Effect, Fate, Harm, Stake
from ..model.kinds import CLAIM, RELEASE, STATEFUL_SET
from ..model.run import NO_DRY_RUNS
from ..model.urn import name_of, parent_type_of, renaming
from ..model.values import HIDDEN, show
from . import kubectl
from .languages import Spelling
from .sentences import shell_word

_THEN_COPY = "copy the data over, mount the new one, then remove this one and approve that"
# Whoever grew a claim owns its size, and Pulumi's apply of any other size conflicts with them.
_FORCE = 'pulumi.com/patchForce: "true"'
_NEXT = (
    "That keeps the claim, but a workload that moves to another starts empty. Then mount the old "
    "one by claimName or the chart's existingClaim, or copy the data over."
)
_LEFT_BEHIND = (
    "One of the same name finds them again. If none will, copy the data, then delete them."
)
_MAY_LIST = "To have them checked, leave liveCluster on, and let the stack's credentials list them."
_TARGET_FIRST = (
    "If it is missing only because a value is unknown in this preview (a Chart's, or one behind "
    "apply), deploy that value first: pulumi up --target <its URN>"
)
_KEEP = "Keep the data: "


def _is_undeclared(urn: str) -> bool:
    """A Chart, a YAML group or a kustomize Directory makes it, and takes no options for it."""
    return parent_type_of(urn).startswith("kubernetes:")


def _retain(effect: Effect, say: Spelling) -> str:
    first, *others = effect.stakes
    which, them = ("each of them", "them") if others else (f"the {first.ref.kind.name}", "it")
    if _is_undeclared(first.urn):
        which = f"the {parent_type_of(first.urn).rpartition(':')[2]} that makes {them}"
    return (
        f"first deploy {say.option('retainOnDelete')} on {which}, and Pulumi leaves {them} in place"
    )


def route_lines(effect: Effect, say: Spelling) -> list[str]:
    cause = effect.cause
    if not effect.stakes:
        return [_MAY_LIST] * isinstance(cause, c.NotListed)
    stake = effect.stakes[0]
    if stake.harm is Harm.LEFT:
        return [_LEFT_BEHIND]
    if stake.ref.kind == STATEFUL_SET and stake.claims:
        lead = (
            f"{_KEEP}it still owns those, from a scale-down under whenDeleted: Delete. Free them:"
        )
        return [lead, f"  {kubectl.disown([claim.ref for claim in stake.claims])}"]
    if isinstance(cause, c.FieldChanged) and (steps := _steps(effect, stake, cause)):
        return steps
    if effect.fate is Fate.REATTACHED:
        return []
    route = _route(effect, stake, say)
    lines = [f"{_KEEP}{route}"] if route else []
    only_keeps = route and (say.option("retainOnDelete") in route or kubectl.KEEP in route)
    lines += [_NEXT] if only_keeps and stake.ref.kind in (CLAIM, RELEASE) else []
    entry = OPERATORS.get(stake.ref.kind) or DEPLOYERS.get(stake.ref.kind)
    is_deleted = effect.fate in (Fate.DELETED, Fate.REPLACED)
    if entry and entry.keep and is_deleted and not isinstance(cause, c.SpecChanged | c.GivenUp):
        lines.append(f"Or have its operator keep the data: {entry.keep}.")
    return lines + _for_component(cause, say) + [_TARGET_FIRST] * isinstance(cause, c.Removed)


def _for_component(cause: c.Cause, say: Spelling) -> list[str]:
    if isinstance(cause, c.TakenOver) and _is_undeclared(cause.new_urn):
        if not say.aliases_below:
            return []
        lines = [f"  {say.alias_below(renaming(cause.old_urn, cause.new_urn))}"]
        if cause.protected_parent and _is_undeclared(cause.old_urn):
            lines.append(
                "The old component, which is no object, then goes. Its children keep protect:"
            )
            lines.append(f"  pulumi state unprotect --yes {shell_word(cause.protected_parent)}")
        return lines
    if isinstance(cause, c.Removed) and cause.chart and cause.maybe_renamed:
        lead = f'If the Chart "{cause.chart}" was renamed, so were its objects'
        return [f"{lead}: set its input name to {show(cause.chart)}, and preview again."]
    if isinstance(cause, c.TakenOver | c.Removed) and (urn := cause.component):
        lead = f'If "{name_of(urn)}" was renamed, one alias there covers its children'
        return [f"{lead}: {say.alias(urn)}"]
    return []


def past_the_preview(effect: Effect) -> list[str]:
    """Returns how to deploy a replacement that keeps its name, and so fails its own preview.

    The provider previews it as a change to the live object, which the API server turns down.
    """
    cause = effect.cause.why if isinstance(effect.cause, c.Cascade) else effect.cause
    if not (isinstance(cause, c.FieldChanged) and cause.path[0] in ("spec", "parameters")):
        return []
    if effect.fate not in (Fate.REPLACED, Fate.REATTACHED):
        return []
    # Growth has a route of its own, which leaves the pods running.
    if effect.fate is Fate.REATTACHED and cause.grown:
        return []
    return [
        'If the preview fails by itself with "Forbidden", deploy with k8s-guard up, or run: '
        f"{NO_DRY_RUNS}=true pulumi up"
    ]


def _steps(effect: Effect, stake: Stake, change: c.FieldChanged) -> list[str]:
    """For the changes that take more than an edit of the program."""
    if stake.ref.kind == CLAIM and effect.upgrade:
        return [
            f"{_KEEP}declare a second claim{_on_class(change)} outside the chart, and copy the "
            "data over. Name it in the chart's existingClaim, once Helm is told to leave this one:",
            f"  {kubectl.keep(stake.ref)}",
        ]
    keeps_claims = (
        effect.fate in (Fate.REATTACHED, Fate.REJECTED) and stake.ref.kind == STATEFUL_SET
    )
    # A path that ends sooner is that of the templates' names.
    if not (keeps_claims and len(change.path) > len(("spec", "volumeClaimTemplates"))):
        return []
    commands = [line for each in change.grown for line in kubectl.grow(stake.ref, *each)]
    commands.append(kubectl.orphan(stake.ref))
    commands += [] if effect.upgrade else [f"pulumi refresh --yes --target {shell_word(stake.urn)}"]
    lead = (
        "To grow the disks, run these on this stack's cluster, then the update. The pods go on "
        "running. Stop if one fails: the StorageClass must have allowVolumeExpansion."
        if change.grown
        else "To give only new replicas that template, run this, then the update. To move a "
        "present one, restore its data to a new claim of the same name."
    )
    is_hidden = any(HIDDEN in command for command in commands)
    lead += f" Write the real value in place of each {HIDDEN}." * is_hidden
    return [lead, *(f"  {command}" for command in commands)]


def _on_class(change: c.FieldChanged) -> str:
    return f" on {show(change.new)}" if change.new and change.path[-1] == "storageClassName" else ""


def _route(effect: Effect, stake: Stake, say: Spelling) -> str | None:  # noqa: C901
    """No case is a catch-all, so that mypy fails a cause that has none."""
    retain = _retain(effect, say)
    match effect.cause:
        case c.Smaller(_, old, _, True) if effect.upgrade is None and stake.ref.kind == CLAIM:
            return f"ask for {quantity.spell(old)}. For more, also set the annotation {_FORCE}."
        case c.Smaller(_, old) if effect.upgrade is None and stake.ref.kind == CLAIM:
            return f"ask for {quantity.spell(old)} or more. Or add a smaller claim, {_THEN_COPY}."
        case c.Smaller(_, old) if operator := OPERATORS.get(stake.ref.kind):
            return f"ask for {quantity.spell(old)} or more. For a smaller disk, {operator.smaller}."
        case c.Smaller(_, old):
            return f"ask for {quantity.spell(old)}."
        case c.FieldChanged() as change:
            return _for_field(effect, stake, change, say)
        case c.ProviderChanged(setting=setting, cluster_fields=fields) if fields:
            return (
                f"if it is the same cluster, deploy a {say.name('clusterIdentifier')} on the "
                f"provider first, then change the {setting}. To leave the cluster, {retain}."
            )
        case c.ProviderChanged(setting=setting):
            name = setting if setting.islower() else say.name(setting)
            return f"keep the {name} as it was. To leave the cluster, {retain}."
        case c.LegacyMove(old_urn, may_alias=True):
            return f"upgrade the CLI. Or, if the provider was renamed, give it {say.alias(old_urn)}"
        case c.LegacyMove():
            return "upgrade the Pulumi CLI to 3.151 or later."
        case c.TakenOver(_, new_urn) if _is_undeclared(new_urn):
            maker = parent_type_of(new_urn).rpartition(":")[2]
            if not say.aliases_below:
                return f"keep the name and parent of the {maker}: its children take no alias here."
            return f"give the {maker} this option, which gives each of its children an alias:"
        case c.TakenOver(old_urn):
            return f"if it was renamed or moved, give the new resource {say.alias(old_urn)}"
        case c.Requested(urn, tainted):
            return f"pulumi state untaint {shell_word(urn)}" if tainted else "drop that flag."
        case c.OptionTriggered(option):
            return f"remove {say.name(option)} and deploy that on its own first."
        case c.InPlan():
            return "undo that."
        case c.HiddenOption():
            return "remove that option."
        case c.Cascade(root) if stake.ref.kind == STATEFUL_SET and stake.leaves_claims:
            return f"{_pin_name(stake)}, then change {root}."
        case c.Cascade(root):
            return (
                f"write out the value that it takes from {root} as a literal, "
                "and deploy that on its own first."
            )
        case c.OwnerReplaced():
            return "remove its ownerReferences and deploy that on its own first."
        case c.Interrupted():
            return (
                'run pulumi stack export, add "retainOnDelete": true to the entries that have '
                '"delete": true, and run pulumi stack import.'
            )
        case c.Removed(urn, maybe_renamed=True) if not _is_undeclared(urn):
            return f"if it was renamed or moved, give it {say.alias(urn)}. If not, {retain}."
        case c.ScaledDown():
            return "set whenScaled to Retain."
        case c.Renumbered(old):
            return f"keep spec.ordinals.start at {old}."
        case c.SpecChanged(route=route):
            return f"{route}."
        case c.SchemaPrunes(field=field):
            return (
                f"keep {paths.spell(field)} in the schema, or take it out of those objects first."
            )
        case c.VersionDropped(version):
            return (
                f"keep {version}, with storage: false. To drop it later, write each object again, "
                "and take it out of status.storedVersions."
            )
        case c.Rebound(claim):
            return f"keep spec.claimRef at {claim.namespace}/{claim.name}, and add a second volume."
        case c.OwnerMissing():
            return "leave the reference out, or name an owner in its own namespace by its live UID."
        case c.Reclaimed():
            return "keep the policy at Retain until a claim is bound to it again."
        case c.Unmounted(was=was):
            folder = f" with the subPath {show(was.sub_path)}" * bool(was.sub_path)
            return f"mount {show(was.claim)}{folder} as before, or copy the data to the new place."
        case c.LockLifted(by_label=True):
            return f'give it the label {lock.LABEL_KEY}: "true" in the program.'
        case c.LockLifted():
            return f"keep it as k8s-guard lock prints it. To apply it from elsewhere, {retain}."
        case c.GivenUp():
            return f"first deploy {say.option('retainOnDelete')} on the Patch, and its fields stay."
        case c.NotAnswered():
            return "mend that, and run the command again."
        case c.DroppedByChart(becomes_hook) if becomes_hook or stake.ref.kind in (
            STATEFUL_SET,
            RELEASE,
        ):
            return "stay on the chart version and values that render it as it is."
        case c.DroppedByChart():
            return kubectl.keep(stake.ref)
        case c.HookRuns():
            installs = effect.upgrade and effect.upgrade.is_install
            option = say.input("disableWebhooks" if installs else "disableCRDHooks")
            return f"turn that hook off in the values, or skip every hook with {option}."
        case c.Removed() | c.Adopted():
            return f"{retain}."
        case c.NoLongerIgnored():
            return f"remove that path from {say.name('ignoreChanges')}, and the pack can check it."
        case c.NotRendered() if effect.fate is Fate.UNCHECKED:
            return "make the chart render with these values, as helm template does."
        case c.NotRendered() | c.NotKnown() | c.NotRead() | c.NotListed() | c.UntrustedRender():
            return None


def _pin_name(stake: Stake) -> str:
    return f"set metadata.name to {show(stake.ref.name)} and deploy that on its own first"


def _for_field(effect: Effect, stake: Stake, change: c.FieldChanged, say: Spelling) -> str:
    field = paths.spell(change.path)
    if effect.upgrade or (effect.fate is Fate.REJECTED and stake.ref.kind != CLAIM):
        return f"keep {field} as it was."
    if change.path[-1] in ("name", "namespace") and len(change.path) <= len(("metadata", "name")):
        return f"keep {field} at {show(change.old)}. Or {_retain(effect, say)}."
    if stake.ref.kind == STATEFUL_SET and not stake.leaves_claims:
        return "set whenDeleted to Retain and deploy that on its own first."
    if stake.ref.kind == STATEFUL_SET and stake.generated_name:
        return f"{_pin_name(stake)}; the new set then finds the old claims."
    if change.old is None and effect.fate is Fate.REPLACED:
        return f"leave the field out, or add {say.ignore(field)}."
    if stake.ref.kind == CLAIM:
        return f"add a second claim{_on_class(change)}, {_THEN_COPY}."
    return f"keep {field} as it was."
