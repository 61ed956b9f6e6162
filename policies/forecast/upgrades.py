"""What a Helm upgrade does to the guarded objects of a Release."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..model import paths
from ..model.causes import DroppedByChart, NotKnown, NotRendered, UntrustedRender
from ..model.effects import Effect, Fate, Stake, Upgrade
from ..model.errors import UnavailableError
from ..model.kinds import STATEFUL_SET, ObjectRef
from ..model.probe import Render, Revision
from ..model.resources import Deployed, Proposed
from ..model.values import UNKNOWN, Props, Value, get, holds, map_at, merge, need, text_at
from . import in_place, providers, releases, statefulsets
from .diff import changes
from .edit import Edit
from .losses import distinct
from .scene import Scene
from .stakes import describe, stake_of, token_of

Objects = Mapping[ObjectRef, Props]
_NULL = object()


def upgraded(scene: Scene, old: Deployed, new: Proposed, *, changed: bool) -> list[Effect]:
    """`changed` is False under `--refresh`, where only drift causes an upgrade."""
    deployed = _deployed(scene, old)
    if deployed is None:
        return []
    revision, held = deployed
    upgrade = _summary(old, new)
    if not held or not (changed or _has_drifted(revision, new.props)):
        return []
    effects = _compare(scene, old, new, revision, held)
    return [replace(effect, upgrade=upgrade) for effect in effects]


def changes_values(old: Deployed, new: Proposed) -> bool:
    return bool(_summary(old, new).changed_values)


def _deployed(scene: Scene, release: Deployed) -> tuple[Revision, Objects] | None:
    try:
        history = scene.history(release)
    except UnavailableError as error:
        named = releases.recorded_objects(scene, release)
        if named:
            scene.not_read.append(str(error))
        version = text_at(release.outputs, "version")
        return Revision((), (), map_at(release.inputs, "values"), {}, version), named
    if history is None:
        return None
    return history.deployed, releases.guarded_in(scene, release, history.deployed.objects) | {
        ref: hook
        for ref, hook in releases.guarded_in(scene, release, history.deployed.hooks).items()
        if not _recreated_on_upgrade(hook)
    }


def _has_drifted(deployed: Revision, inputs: Props) -> bool:
    same_version = deployed.chart_version == text_at(inputs, "version")
    return not same_version or deployed.values != _values(inputs, deployed)


def _values(inputs: Props, deployed: Revision) -> Props:
    """The values that Helm upgrades with."""
    given = map_at(need(inputs, "values"))
    if inputs.get("resetValues"):
        return given
    if inputs.get("reuseValues"):
        reused: Props = merge(deployed.values, given)
        return reused
    return given or deployed.values


def _with_nulls(values: Value) -> Value:
    """To Helm a null is not an absent value: it removes the chart's default."""
    if isinstance(values, Mapping):
        return {key: _with_nulls(item) for key, item in values.items()}
    return _NULL if values is None else values


def _summary(old: Deployed, new: Proposed) -> Upgrade:
    found = changes(*(_with_nulls(map_at(side, "values")) for side in (old.inputs, new.props)))
    return Upgrade(
        release=old.ref,
        old_version=text_at(old.outputs, "version"),
        new_version=text_at(new.props, "version"),
        other_chart=get(old.inputs, "chart") != get(new.props, "chart"),
        changed_values=tuple(sorted(paths.spell(c.path) for c in found if not c.sealed)),
    )


def _compare(
    scene: Scene, old: Deployed, new: Proposed, deployed: Revision, held: Objects
) -> list[Effect]:
    whole = (replace(stake_of(old, {}), contents=tuple(f"{ref}" for ref in held)),)
    if holds(new.props, UNKNOWN) or not providers.is_configured(new):
        return [Effect(Fate.UNDECIDED, NotKnown("an input of the Release or its provider"), whole)]
    # A plan is never rendered, so the secrets that it leaves out are not missed.
    values = {} if new.planned else _values(new.props, deployed)
    if new.props.get("reuseValues") and not new.props.get("resetValues"):
        values = merge(deployed.chart_defaults, values)
    try:
        render = scene.probe.render(new.provider.props if new.provider else {}, new.props, values)
    except UnavailableError as error:
        if scene.run.offline:
            return [Effect(Fate.UNDECIDED, UntrustedRender(str(error)), whole)]
        fate = Fate.UNDECIDED if scene.run.preview else Fate.UNCHECKED
        return [Effect(fate, NotRendered(str(error)), whole)]

    rendered = releases.by_ref(old, render.objects)
    found = [e for ref in held for e in _object(scene, old, new, ref, held[ref], rendered.get(ref))]
    effects = _one_per_cause(found)
    doubt = _doubt(new, render, held)
    if doubt is None:
        return effects
    with_caveat = [replace(effect, caveats=(doubt,)) for effect in effects]
    return with_caveat or [Effect(Fate.UNDECIDED, doubt, whole)]


def _object(
    scene: Scene, old: Deployed, new: Proposed, ref: ObjectRef, before: Props, after: Props | None
) -> Iterator[Effect]:
    hooked = after is not None and bool(_hook_events(after))
    if _hook_events(before):
        # Helm does not track a hook's object, and deletes it only to run the hook again.
        if after is None or not _recreated_on_upgrade(after) or new.props.get("disableCRDHooks"):
            return
    elif after is not None and not hooked and ref.kind not in in_place.KINDS:
        return
    current = releases.live_in(scene, old, ref, before)
    if current is None:
        return
    token = " ".join((token_of(old), ref.kind.name, ref.namespace, ref.name))
    stake: Stake = describe(old.urn, ref, token, current)
    if after is not None and not hooked:
        if "spec" in current:
            yield from in_place.of_edit(Edit(stake, current, before, after))
    # An upgrade reads `keep` from the live object. It does not save one from its own hook.
    elif not releases.is_kept(current) or (after and _recreated_on_upgrade(after)):
        leaves = ref.kind == STATEFUL_SET and not statefulsets.deletes_claims(current)
        yield Effect(Fate.DELETED, DroppedByChart(hooked), (replace(stake, leaves_claims=leaves),))


def _one_per_cause(effects: list[Effect]) -> list[Effect]:
    dropped = [effect for effect in effects if effect.cause == DroppedByChart()]
    others = [effect for effect in effects if effect not in dropped]
    stakes = distinct(stake for effect in dropped for stake in effect.stakes)
    return [replace(dropped[0], stakes=stakes), *others] if dropped else others


def _annotation_list(manifest: Props, name: str) -> set[str]:
    text = text_at(manifest, "metadata", "annotations", name)
    return {word.strip().lower() for word in text.split(",") if word.strip()}


def _hook_events(manifest: Props) -> set[str]:
    return _annotation_list(manifest, "helm.sh/hook")


def _recreated_on_upgrade(manifest: Props) -> bool:
    policies = _annotation_list(manifest, "helm.sh/hook-delete-policy") or {"before-hook-creation"}
    on_upgrade = not _hook_events(manifest).isdisjoint({"pre-upgrade", "post-upgrade"})
    return on_upgrade and "before-hook-creation" in policies


def _doubt(new: Proposed, render: Render, held: Objects) -> UntrustedRender | None:
    if new.props.get("postrender"):
        return UntrustedRender("the Release has a post-renderer, which the pack does not run")
    kinds = {ref.kind.name for ref in held}
    file = next((file for file, kind in render.conditional if kind in kinds), None)
    if file:
        return UntrustedRender(f"{file} depends on `lookup` or on whether this is an upgrade")
    return None
