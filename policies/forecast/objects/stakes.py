"""Objects as a message lists them, and as an approval names them."""

from dataclasses import replace

from ...model.changes import KubeObject
from ...model.effects import Stake
from ...model.kinds import is_auto_named
from ...model.resources import Deployed
from ...model.values import Props, get, reveal, text_at
from .table import traits_of


def _token(entry: Deployed) -> str:
    """Changes once the object has been lost, so that an approval serves once.

    A StatefulSet or a Release outlives the loss of a claim, so its revision counts too.
    """
    revision = None if entry.uid else get(entry.outputs, "status", "revision")
    if traits_of(entry.kind).claims:
        revision = get(entry.outputs, "metadata", "generation")
    life = entry.uid or " ".join((entry.type, entry.id, entry.created))
    return f"{life} {int(revision)}" if isinstance(revision, int | float) else life


def stake_of(item: KubeObject, manifest: Props) -> Stake:
    urn, ref, traits = item.urn, item.ref, traits_of(item.ref.kind)
    token = _token(item.holder) if item.holder else text_at(manifest, "metadata", "uid")
    if item.holder and not item.entry:
        token = " ".join((token, ref.kind.name, ref.namespace, ref.name))
    parts = tuple(f"{part.ref}" for part in item.parts)
    generated = bool(traits.claims) and is_auto_named(urn, manifest)
    stake = Stake(urn, ref, token or reveal(ref.name), traits.facts(manifest), parts, generated)
    if traits.claims:
        return traits.claims.listed(stake, manifest)
    return replace(stake, size=get(manifest, *traits.size)) if traits.size else stake
