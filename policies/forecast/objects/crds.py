"""What the API server makes of a change to a CustomResourceDefinition."""

from collections.abc import Iterator, Mapping

from ...model.causes import NotKnown, SchemaPrunes, VersionDropped
from ...model.effects import Effect, Fate, Unread
from ...model.inventory import Inventory
from ...model.kinds import Kind, ObjectRef, manifest_ref
from ...model.resources import Deployed
from ...model.values import UNKNOWN, Path, Props, Value, holds, list_at, map_at, text_at
from .comparison import Comparison

_VERSIONS: Path = ("spec", "versions")
_PRESERVES = "x-kubernetes-preserve-unknown-fields"
_OPEN: Props = {_PRESERVES: True}
_NEVER_PRUNED = ("apiVersion", "kind", "metadata")


def defines(crd: ObjectRef, manifest: Props, kind: Kind | None) -> bool:
    """Where only its name is known, `PLURAL.GROUP`, it may be any kind of the group."""
    group = text_at(manifest, "spec", "group") or crd.name.partition(".")[2]
    name = text_at(manifest, "spec", "names", "kind")
    return kind is not None and kind == Kind(group, name or kind.name)


def instances(inventory: Inventory, crd: ObjectRef, manifest: Props) -> Iterator[Deployed]:
    return (r for r in inventory.holders if defines(crd, manifest, r.kind))


def edited(crd: Comparison) -> Iterator[Effect | Unread]:
    if holds(crd.after(_VERSIONS), UNKNOWN):
        yield crd.effect(Fate.UNDECIDED, NotKnown("spec.versions"))
        return
    before, after = (
        {text_at(v, "name"): v for v in list_at(read(_VERSIONS))}
        for read in (crd.before, crd.after)
    )
    was, now = (next((n for n, v in s.items() if v.get("storage")), "") for s in (before, after))
    stored = list_at(crd.current, "status", "storedVersions") or [was]
    if dropped := next((name for name in stored if name not in after), None):
        yield crd.effect(Fate.REJECTED, VersionDropped(dropped))
        return
    # Without a webhook, the next write stores an object as it is, under the new version's schema.
    converts = crd.after(("spec", "conversion", "strategy")) == "Webhook"
    old = _OPEN if crd.before(("spec", "preserveUnknownFields")) else _schema(before.get(was))
    versions = dict.fromkeys([was] if converts else [was, now])
    narrowed = [name for name in versions if name in after and _narrows(old, _schema(after[name]))]
    if not narrowed or crd.after(("spec", "preserveUnknownFields")):
        return
    served = (
        was
        if before[was].get("served")
        else next((n for n in before if before[n].get("served")), was)
    )
    group, kind = (text_at(crd.current, "spec", *path) for path in (["group"], ["names", "kind"]))
    in_state = [r.outputs for r in instances(crd.cluster.inventory, crd.stake.ref, crd.current)]
    objects = yield from crd.cluster.items(f"{group}/{served}", kind, "", otherwise=in_state)
    for name in narrowed:
        schema = {**_schema(after[name]), "x-kubernetes-embedded-resource": True}
        fields = {manifest_ref(o): [*_pruned(_stored(o), schema, ())] for o in objects}
        if lost := {ref: found for ref, found in fields.items() if found}:
            cause = SchemaPrunes(name, min(next(iter(lost.values())), key=str), tuple(lost))
            yield crd.part_lost(Fate.DELETED, cause, f"pruned by {name}")
            return


def _stored(manifest: Props) -> Props:
    """Less what the provider adds to the state."""
    return {key: value for key, value in manifest.items() if not key.startswith("__")}


def _schema(version: Value) -> Props:
    return map_at(version, "schema", "openAPIV3Schema")


def _has(schema: Props, extension: str) -> bool:
    """The state spells it with underscores."""
    return bool(schema.get(extension) or schema.get(extension.replace("-", "_")))


def _field(schema: Props, key: str) -> Props | None:
    """The schema of a field. None if it is pruned."""
    if key in _NEVER_PRUNED and _has(schema, "x-kubernetes-embedded-resource"):
        return _OPEN
    if key in map_at(schema, "properties"):
        return map_at(schema, "properties", key)
    if schema.get("additionalProperties") not in (None, False):
        return map_at(schema, "additionalProperties")
    return _OPEN if _has(schema, _PRESERVES) else None


def _item(schema: Props) -> Props:
    return {**map_at(schema, "items"), **(_OPEN if _has(schema, _PRESERVES) else {})}


def _narrows(old: Props, new: Props) -> bool:
    """Whether the new schema prunes any field that the old one keeps."""
    if new in (old, _OPEN):
        return False
    for key in {*map_at(old, "properties"), *map_at(new, "properties"), "any other"}:
        was, now = _field(old, key), _field(new, key)
        if was is not None and (now is None or _narrows(was, now)):
            return True
    return ("items" in old or "items" in new) and _narrows(_item(old), _item(new))


def _pruned(value: Value, schema: Props, path: Path) -> Iterator[Path]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _pruned(item, _item(schema), (*path, index))
    elif isinstance(value, Mapping):
        for key, item in value.items():
            below = _field(schema, key)
            yield from [(*path, key)] if below is None else _pruned(item, below, (*path, key))
