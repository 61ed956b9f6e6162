"""What a Helm Release holds, and what uninstalling it deletes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..model.effects import Stake
from ..model.errors import UnavailableError
from ..model.kinds import STATEFUL_SET, ObjectRef, holds_data, manifest_ref
from ..model.resources import Deployed
from ..model.values import Props, text_at
from . import statefulsets
from .inventory import placed
from .scene import Scene, with_secrets_of
from .stakes import describe, stake_of


def is_kept(manifest: Props) -> bool:
    policy = text_at(manifest, "metadata", "annotations", "helm.sh/resource-policy")
    return policy.strip().lower() == "keep"


def by_ref(release: Deployed, objects: Iterable[Props]) -> dict[ObjectRef, Props]:
    return {placed(manifest_ref(o), release.ref.namespace): o for o in objects}


def guarded_in(scene: Scene, release: Deployed, objects: Iterable[Props]) -> dict[ObjectRef, Props]:
    kinds = scene.inventory.kinds
    return {r: o for r, o in by_ref(release, objects).items() if holds_data(r.kind, o, kinds)}


def recorded_objects(scene: Scene, release: Deployed) -> dict[ObjectRef, Props]:
    """The stand-in for a manifest that cannot be read: names, with nothing behind them."""
    named = scene.inventory.named_in_release(release)
    return {ref: {"apiVersion": api_version} for api_version, ref in named}


def as_recorded(scene: Scene, release: Deployed) -> Stake:
    contents = tuple(f"{ref}" for ref in recorded_objects(scene, release))
    return replace(stake_of(release, {}), contents=contents)


def live_in(scene: Scene, release: Deployed, ref: ObjectRef, manifest: Props) -> Props | None:
    found = scene.live(scene.settings_for(release), text_at(manifest, "apiVersion"), ref, manifest)
    return with_secrets_of(found, release.inputs.get("values"))


def uninstalled(scene: Scene, release: Deployed) -> tuple[Stake, ...]:
    contents = tuple(_uninstall_deletes(scene, release))
    return (replace(stake_of(release, {}), contents=contents),) if contents else ()


def _uninstall_deletes(scene: Scene, release: Deployed) -> Iterator[str]:
    objects = recorded_objects(scene, release)
    try:
        if scene.ask_cluster:
            history = scene.history(release)
            objects = guarded_in(scene, release, history.latest.objects if history else ())
    except UnavailableError as error:
        if objects:
            scene.not_read.append(str(error))
    # An uninstall reads `keep` from the stored manifest, and not from the live object.
    for ref, manifest in objects.items():
        if not is_kept(manifest) and (current := live_in(scene, release, ref, manifest)):
            details = describe(release.urn, ref, "", current).facts
            if ref.kind == STATEFUL_SET and "spec" in current:
                fate = "deletes" if statefulsets.deletes_claims(current) else "abandons"
                details = (f"{fate} its claims",)
            yield f"{ref} ({', '.join(details)})" if details else f"{ref}"


def found_gone(scene: Scene, release: Deployed) -> tuple[Stake, ...]:
    """After an uninstall, when Helm's records are gone too: what is no longer in the cluster."""
    contents = tuple(
        f"{ref}"
        for ref, manifest in recorded_objects(scene, release).items()
        if ref.kind != STATEFUL_SET and live_in(scene, release, ref, manifest) is None
    )
    return (replace(stake_of(release, {}), contents=contents),) if contents else ()
