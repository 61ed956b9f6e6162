"""The safe route for each cause. Every one has an end-to-end test that follows it."""

import json

from ..forecast.objects.deployers import DEPLOYERS
from ..forecast.objects.operators import OPERATORS
from ..model import causes as c
from ..model import paths, quantity
from ..model.effects import Effect, Fate, Harm, Stake
from ..model.kinds import CLAIM, RELEASE, STATEFUL_SET, is_custom
from ..model.urn import name_of
from ..model.values import show
from .sentences import shell_word

_THEN_COPY = "copy the data over, then remove this one"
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


def _retain(effect: Effect) -> str:
    first, *others = effect.stakes
    which, them = ("each of them", "them") if others else (f"the {first.ref.kind.name}", "it")
    return f"first deploy retain_on_delete=True on {which}, and Pulumi leaves {them} in place"


def _alias(urn: str) -> str:
    return f"aliases=[{json.dumps(urn, ensure_ascii=False)}]"


def route_lines(effect: Effect) -> list[str]:
    if effect.fate is Fate.REATTACHED:
        grows = isinstance(effect.cause, c.FieldChanged) and effect.cause.path[-1] == "storage"
        return ["To grow the claims too, add a PersistentVolumeClaimPatch for each."] * grows
    if not effect.stakes:
        return [_MAY_LIST] * isinstance(effect.cause, c.NotListed)
    stake = effect.stakes[0]
    if stake.harm is Harm.LEFT:
        return [_LEFT_BEHIND]
    route = _route(effect, stake)
    lines = [f"Keep the data: {route}"] if route else []
    lines += _what_comes_next(stake, route or "")
    is_deleted = effect.fate in (Fate.DELETED, Fate.REPLACED)
    entry = OPERATORS.get(stake.ref.kind) or DEPLOYERS.get(stake.ref.kind)
    if (
        entry
        and entry.keep
        and is_deleted
        and not isinstance(effect.cause, c.SpecChanged | c.GivenUp)
    ):
        lines.append(f"Or have its operator keep the data: {entry.keep}.")
    if isinstance(effect.cause, c.TakenOver | c.Removed) and (urn := effect.cause.component):
        lead = f'If "{name_of(urn)}" was renamed, one alias there covers its children'
        lines.append(f"{lead}: {_alias(urn)}")
    return lines + [_TARGET_FIRST] * isinstance(effect.cause, c.Removed)


def _what_comes_next(stake: Stake, route: str) -> list[str]:
    """Two routes only stop the deletion."""
    keeps = "retain_on_delete=True" in route or "resource-policy=keep" in route
    return [_NEXT] * (keeps and stake.ref.kind in (CLAIM, RELEASE))


def past_the_preview(effect: Effect) -> list[str]:
    """The provider previews a replacement under the same name as a change to the live object."""
    cause = effect.cause.why if isinstance(effect.cause, c.Cascade) else effect.cause
    in_spec = isinstance(cause, c.FieldChanged) and cause.path[0] in ("spec", "parameters")
    advice = 'If the preview fails by itself with "Forbidden", run: pulumi up --skip-preview'
    return [advice] if in_spec and effect.fate in (Fate.REPLACED, Fate.REATTACHED) else []


def _route(effect: Effect, stake: Stake) -> str | None:  # noqa: C901
    """No case is a catch-all, so that mypy fails a cause that has none."""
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
            return _for_field(effect, stake, change)
        case c.ProviderChanged(setting=setting, cluster_fields=fields) if fields:
            return (
                "if it is the same cluster, deploy a clusterIdentifier on the provider first, then "
                f"change the {setting}. To leave the cluster, {_retain(effect)}."
            )
        case c.ProviderChanged(setting=setting):
            return f"keep the {setting} as it was. To leave the cluster, {_retain(effect)}."
        case c.LegacyMove(old_urn, may_alias=True):
            return f"upgrade the CLI. Or, if the provider was renamed, give it {_alias(old_urn)}"
        case c.LegacyMove():
            return "upgrade the Pulumi CLI to 3.151 or later."
        case c.TakenOver(old_urn):
            return f"if it was renamed or moved, give the new resource {_alias(old_urn)}"
        case c.Requested(urn, tainted):
            return f"pulumi state untaint {shell_word(urn)}" if tainted else "drop that flag."
        case c.OptionTriggered(option):
            return f"remove {option} and deploy that on its own first."
        case c.InPlan():
            return "undo that."
        case c.SeenInResult(presumed=True):
            return "remove deleteBeforeReplace, and any such option."
        case c.SeenInResult():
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
        case c.Removed(urn, maybe_renamed=True):
            return f"if it was renamed or moved, give it {_alias(urn)}. If not, {_retain(effect)}."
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
        case c.Reclaimed():
            return "keep the policy at Retain until a claim is bound to it again."
        case c.Unmounted(was=was):
            folder = f" with the subPath {show(was.sub_path)}" * bool(was.sub_path)
            return f"mount {show(was.claim)}{folder} as before, or copy the data to the new place."
        case c.GivenUp():
            return "first deploy retain_on_delete=True on the Patch, and its fields stay."
        case c.NotAnswered():
            return "mend that, and run the command again."
        case c.DroppedByChart():
            return _for_chart(effect, stake)
        case c.HookRuns():
            installs = effect.upgrade and effect.upgrade.is_install
            option = "disable_webhooks" if installs else "disable_crd_hooks"
            return f"turn that hook off in the values, or skip every hook with {option}=True."
        case c.Removed() | c.ForeignChange() | c.Adopted():
            return f"{_retain(effect)}."
        case c.NoLongerIgnored():
            return "remove that path from ignore_changes, and the pack can check it."
        case c.HiddenTrigger() | c.MayDeleteFirst():
            return "set protect=True on it."
        case c.NotRendered() if effect.fate is Fate.UNCHECKED:
            return "make the chart render with these values, as helm template does."
        case c.NotRendered() | c.NotKnown() | c.NotRead() | c.NotListed() | c.UntrustedRender():
            return None


def _pin_name(stake: Stake) -> str:
    return f"set metadata.name to {show(stake.ref.name)} and deploy that on its own first"


def _for_field(effect: Effect, stake: Stake, change: c.FieldChanged) -> str:
    field = paths.spell(change.path)
    if effect.upgrade or (effect.fate is Fate.REJECTED and stake.ref.kind != CLAIM):
        return f"keep {field} as it was."
    if change.path[-1] in ("name", "namespace") and len(change.path) <= len(("metadata", "name")):
        return f"keep {field} at {show(change.old)}. Or {_retain(effect)}."
    if stake.ref.kind == STATEFUL_SET and not stake.leaves_claims:
        return "set whenDeleted to Retain and deploy that on its own first."
    if stake.ref.kind == STATEFUL_SET and stake.generated_name:
        return f"{_pin_name(stake)}; the new set then finds the old claims."
    if change.old is None and effect.fate is Fate.REPLACED:
        return f"leave the field out, or add ignore_changes=[{json.dumps(field)}]."
    if stake.ref.kind == CLAIM:
        on_class = f" on {show(change.new)}" if change.new and "ClassName" in field else ""
        return f"add a second claim{on_class}, {_THEN_COPY}."
    return f"keep {field} as it was."


def _for_chart(effect: Effect, stake: Stake) -> str:
    if stake.ref.kind in (STATEFUL_SET, RELEASE) or effect.cause == c.DroppedByChart(True):
        return "stay on the chart version and values that render it as it is."
    place = f" -n {shell_word(stake.ref.namespace)}" if stake.ref.namespace else ""
    kind = stake.ref.kind.name.lower() + f".{stake.ref.kind.group}" * is_custom(stake.ref.kind)
    target = f"{kind} {shell_word(f'{stake.ref.name}')}"
    return f"kubectl annotate{place} {target} helm.sh/resource-policy=keep"
