"""New values for a chart of Flux or Argo CD that could not be rendered.

If the release has claims, an edit of the values that look like storage is reported.
"""

from dataclasses import replace

from ...model import gitops, paths
from ...model.causes import SpecChanged
from ...model.changes import UnrenderedUpgrade
from ...model.differences import up_to_secret
from ...model.disk_hints import asks_for_storage
from ...model.effects import Effect, Fate
from ...model.inventory import Inventory
from ...model.kinds import CLAIM, CLAIM_KEYS, CLAIM_SIZE, manifest_ref
from ...model.values import Props, get, leaves, map_at, values_under
from ...model.world import Risk, World
from . import operated
from .claims import is_smaller
from .cluster import Cluster
from .comparison import Comparison
from .stakes import stake_of
from .storage_guesses import first_sizes, value_changes

_ROUTE = (
    "keep it as it was. The pack could not render this chart, so compare its old and new objects "
    "yourself, and approve the edit if the claims stay in use"
)


def effects_of_upgrade(
    inventory: Inventory, world: World, change: UnrenderedUpgrade
) -> list[Effect]:
    """Returns one effect for all the values that look harmful, or none."""
    edits = value_changes(change.old_values, change.new_values)
    new_sizes = first_sizes(change.old_values, change.new_values)
    if not edits and not new_sizes:
        return []
    target = change.edit.target
    cluster = Cluster(inventory, world, target, Risk.NONE)
    claims = _claims_of_release(cluster, change)
    # Without the cluster, the values have to tell whether the release has claims.
    has_claims = asks_for_storage(change.old_values) if claims is None else bool(claims)
    # Until now such a disk has had the chart's default size, which only the claims show.
    live_sizes = [get(claim, *CLAIM_SIZE) for claim in claims or []]
    for size in new_sizes:
        if live_sizes and all(is_smaller(size.new, live) for live in live_sizes):
            edits.append(size)
    if not has_claims or not edits:
        return []

    first = edits[0]
    cause = SpecChanged(
        path=("values", *up_to_secret(first.path, [change.old_values, change.new_values])),
        names=(),
        old=first.old,
        new=first.new,
        does="may delete the release's claims, or start without them",
        route=_ROUTE,
        more=len(edits) - 1,
    )
    stake = stake_of(cluster, target.last_known)
    comparison = Comparison(cluster, stake, target.last_known, change.edit)
    fields = " ".join(sorted(paths.format_path(edit.path) for edit in edits))
    effect = comparison.partial_effect(Fate.DELETED, cause, fields)
    effect = operated.with_claims(effect, cluster.for_message(claims or []))
    return [replace(effect, upgrade=change.upgrade)]


def _claims_of_release(cluster: Cluster, change: UnrenderedUpgrade) -> list[Props] | None:
    """Returns the live claims that seem to be the release's, or None if they cannot be listed."""
    if cluster.item.provider_config is None or gitops.is_remote(change.edit.declared):
        return None
    release = change.upgrade.release
    listed = cluster.world.list_objects(
        cluster.item, "v1", CLAIM.name, release.namespace, Risk.NONE
    )
    if listed is None:
        return None
    overrides = values_under(change.old_values, ("fullnameOverride", *CLAIM_KEYS))
    names = [
        release.name,
        cluster.item.ref.name,
        *(each for each in overrides if isinstance(each, str)),
    ]
    return [claim for claim in listed if any(_bears_name(claim, name) for name in names)]


def _bears_name(claim: Props, name: str) -> bool:
    """True if a name is a part of the claim's own, or the value of a label or an annotation."""
    metadata = map_at(claim, "metadata")
    marks = leaves([metadata.get("labels"), metadata.get("annotations")])
    padded = "-".join(("", manifest_ref(claim).name, ""))
    return "-".join(("", name, "")) in padded or name in marks
