"""The kubectl commands that routes give. They name no context, and show no secret."""

import json
from collections.abc import Sequence
from dataclasses import replace

from ..model import lock, quantity
from ..model.kinds import CLAIM, ObjectRef, is_custom
from ..model.values import Value
from .sentences import shell_word

KEEP = "helm.sh/resource-policy=keep"
_NAMES_IN_A_LINE = 30


def command(verb: str, ref: ObjectRef, *rest: str, names: Sequence[str] = ()) -> str:
    place = ["-n", f"{ref.namespace}"] if ref.namespace else []
    kind = ref.kind.name.lower() + f".{ref.kind.group}" * is_custom(ref.kind)
    words = ["kubectl", verb, *place, kind, *(names or [f"{ref.name}"]), *rest]
    return " ".join(map(shell_word, words))


def keep(ref: ObjectRef) -> str:
    return command("annotate", ref, KEEP)


def unlock(ref: ObjectRef, uid: str) -> str:
    return command("annotate", ref, f"{lock.UNLOCK_KEY}={uid}", "--overwrite")


def disown(claims: Sequence[ObjectRef]) -> str:
    patch = json.dumps({"metadata": {"ownerReferences": None}})
    return command("patch", claims[0], "-p", patch, names=[f"{ref.name}" for ref in claims])


def orphan(stateful_set: ObjectRef) -> str:
    return command("delete", stateful_set, "--cascade=orphan")


def grow(owner: ObjectRef, claims: Sequence[str], size: Value) -> list[str]:
    patch = json.dumps({"spec": {"resources": {"requests": {"storage": quantity.spell(size)}}}})
    kind, starts = replace(owner, kind=CLAIM), range(0, len(claims), _NAMES_IN_A_LINE)
    return [
        command("patch", kind, "-p", patch, names=claims[i : i + _NAMES_IN_A_LINE]) for i in starts
    ]
