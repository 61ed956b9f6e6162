"""What the API server makes of a change to a CustomResourceDefinition."""

from collections.abc import Generator, Iterator, Mapping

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
    # An object is pruned by the version that it is stored in. Without a webhook, its next write
    # stores it as it is, under the new one.
    converts = crd.after(("spec", "conversion", "strategy")) == "Webhook"
    is_open, stays_open = (
        read(("spec", "preserveUnknownFields")) for read in (crd.before, crd.after)
    )
    schemas = {
        name: (
            _OPEN if is_open else _schema(before.get(name if name in stored else was)),
            _schema(after.get(name)),
        )
        for name in ([was] if converts else [*stored, now])
    }
    narrowed = {name: pair for name, pair in schemas.items() if not stays_open and _narrows(*pair)}
    objects = (yield from _objects(crd, was)) if narrowed else {}
    for name, (old, new) in narrowed.items():
        fields = {
            ref: {*_pruned(o, new, ())} - {*_pruned(o, old, ())} for ref, o in objects.items()
        }
        if lost := {ref: found for ref, found in fields.items() if found}:
            cause = SchemaPrunes(name, min(next(iter(lost.values())), key=str), tuple(lost))
            yield crd.part_lost(Fate.DELETED, cause, f"pruned by {name}")
            return


def _objects(crd: Comparison, storage: str) -> Generator[Unread, None, dict[ObjectRef, Props]]:
    """Less the fields that are never pruned. A name that the state has as a secret stays one."""
    served = [text_at(v, "name") for v in list_at(crd.current, *_VERSIONS) if v.get("served")]
    version = storage if storage in served or not served else served[0]
    group, kind = (text_at(crd.current, "spec", *path) for path in (["group"], ["names", "kind"]))
    entries = {r.ref: r for r in instances(crd.cluster.inventory, crd.stake.ref, crd.current)}
    in_state = [r.outputs for r in entries.values()]
    found = yield from crd.cluster.items(f"{group}/{version}", kind, "", otherwise=in_state)
    refs = (entries[ref].ref if ref in entries else ref for ref in map(manifest_ref, found))
    return dict(zip(refs, map(_stored, found), strict=True))


def _stored(manifest: Props) -> Props:
    return {k: v for k, v in manifest.items() if not (k.startswith("__") or k in _NEVER_PRUNED)}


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
