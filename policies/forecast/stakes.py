"""Objects as a message lists them, and as an approval names them."""

from ..model.effects import Stake
from ..model.kinds import CLAIM, STATEFUL_SET, ObjectRef
from ..model.resources import Deployed
from ..model.values import Props, get
from . import claims, statefulsets
from .diff import is_auto_named


def token_of(resource: Deployed) -> str:
    """Changes once the object has been lost, so that an approval serves once.

    A StatefulSet or a Release outlives the loss of a claim, so its revision counts too.
    """
    revision = get(resource.outputs, "status", "revision")
    if resource.kind == STATEFUL_SET:
        revision = get(resource.outputs, "metadata", "generation")
    elif resource.uid:
        revision = None
    life = resource.uid or " ".join((resource.type, resource.id, resource.created))
    return f"{life} {int(revision)}" if isinstance(revision, int | float) else life


def describe(urn: str, ref: ObjectRef, token: str, manifest: Props) -> Stake:
    if ref.kind == STATEFUL_SET:
        names = statefulsets.claim_names(manifest)
        return Stake(urn, ref, token, contents=names, generated_name=is_auto_named(urn, manifest))
    return Stake(urn, ref, token, claims.facts(manifest) if ref.kind == CLAIM else ())


def stake_of(resource: Deployed, manifest: Props) -> Stake:
    return describe(resource.urn, resource.ref, token_of(resource), manifest)
