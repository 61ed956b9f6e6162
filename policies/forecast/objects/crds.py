"""What the API server makes of a change to a CustomResourceDefinition."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.causes import InputUnknown, SchemaPrunes, VersionDropped
from ...model.effects import Effect, Fate
from ...model.inventory import Inventory
from ...model.kinds import Kind, ObjectRef, manifest_ref
from ...model.resources import Entry
from ...model.values import Path, Props, Value, get, has_unknown, list_at, map_at, text_at
from . import pruning
from .cluster import Cluster, uid_or_name
from .comparison import Comparison

_VERSIONS: Path = ("spec", "versions")
_CONVERSION: Path = ("spec", "conversion", "strategy")
_PRESERVE_UNKNOWN_FIELDS: Path = ("spec", "preserveUnknownFields")


def defines(crd: ObjectRef, manifest: Props, kind: Kind | None) -> bool:
    """True if the CRD defines `kind`.

    If only the CRD's name is known, which is `PLURAL.GROUP`, every kind of that group counts.
    """
    if kind is None:
        return False
    group = text_at(manifest, "spec", "group") or crd.name.partition(".")[2]
    kind_name = text_at(manifest, "spec", "names", "kind")
    if not kind_name:
        return kind.group == group
    return kind == Kind(group, kind_name)


def instances(inventory: Inventory, crd: ObjectRef, manifest: Props) -> Iterator[Entry]:
    """Yields the entries of the state that are of the CRD's kind, and hold data."""
    for entry in inventory.data_holders:
        if defines(crd, manifest, entry.kind):
            yield entry


def stored_objects(cluster: Cluster, crd: Props) -> dict[ObjectRef, Props]:
    """Returns the objects of the CRD's kind. The state's stand in if they cannot be listed."""
    entries = {}
    for entry in instances(cluster.inventory, cluster.item.ref, crd):
        if cluster.may_have(entry):
            entries[entry.ref] = entry

    manifests = [entry.outputs for entry in entries.values()]
    version = _version_to_list(crd)
    if version is not None:
        group = text_at(crd, "spec", "group")
        kind = text_at(crd, "spec", "names", "kind")
        manifests = cluster.items(f"{group}/{version}", kind, "", otherwise=manifests)

    objects = {}
    for manifest in manifests:
        ref = manifest_ref(manifest)
        if ref in entries:
            # The two refs are equal, but only the state's says whether the name is a secret.
            ref = entries[ref].ref
        objects[ref] = manifest
    return objects


def _version_to_list(crd: Props) -> str | None:
    """Returns the storage version if it is served, or else the first served version, or None."""
    served = [version for version in list_at(crd, *_VERSIONS) if get(version, "served")]
    if not served:
        return None
    for version in served:
        if get(version, "storage"):
            return text_at(version, "name")
    return text_at(served[0], "name")


def edited(crd: Comparison) -> Iterator[Effect]:
    """Yields an effect if the edit drops a stored version, or prunes fields that objects have.

    A new schema prunes nothing if it keeps every field that the old schema kept, or if a list of
    the objects shows none with such a field. If that list fails, the world records a failed read.
    """
    if has_unknown(crd.after(_VERSIONS)):
        yield crd.effect(Fate.UNDECIDED, InputUnknown("spec.versions"))
        return

    # The API server rejects a CRD that lacks one of its stored versions. Kubernetes:
    # `ValidateCustomResourceDefinitionStoredVersions` in apiextensions/validation/validation.go.
    new_versions = _by_name(crd.after(_VERSIONS))
    for version in _stored_versions(crd):
        if version and version not in new_versions:
            yield crd.effect(Fate.REJECTED, VersionDropped(version))
            return

    narrowed = _narrowed_schemas(crd)
    if not narrowed:
        return
    objects = stored_objects(crd.cluster, crd.current)
    for version, (old_schema, new_schema) in narrowed.items():
        lost_fields = {}
        for ref, manifest in objects.items():
            fields = pruning.newly_pruned(manifest, old_schema, new_schema)
            if fields:
                lost_fields[ref] = fields
        if lost_fields:
            yield _pruning_effect(crd, version, objects, lost_fields)
            return


def _by_name(versions: Value) -> dict[str, Props]:
    return {text_at(version, "name"): version for version in list_at(versions)}


def _storage_version(versions: dict[str, Props]) -> str:
    """Returns the name of the version that objects are written in, or "" if there is none."""
    for name, version in versions.items():
        if version.get("storage"):
            return name
    return ""


def _stored_versions(crd: Comparison) -> list[str]:
    """Returns the names of the versions that existing objects may be stored in."""
    storage_version = _storage_version(_by_name(crd.before(_VERSIONS)))
    return list_at(crd.current, "status", "storedVersions") or [storage_version]


def _schema_of(version: Value) -> Props:
    return map_at(version, "schema", "openAPIV3Schema")


def _narrowed_schemas(crd: Comparison) -> dict[str, tuple[Props, Props]]:
    """Returns the old and the new schema of each version that would prune more than before.

    An object is pruned by the schema of the version that it is stored in. Without a conversion
    webhook, the object's next write stores it unconverted under the new storage version. So that
    version's schema counts too, and is compared with the schema of the old storage version.
    """
    old_versions = _by_name(crd.before(_VERSIONS))
    new_versions = _by_name(crd.after(_VERSIONS))
    old_storage_version = _storage_version(old_versions)
    stored_versions = _stored_versions(crd)
    if crd.after(_CONVERSION) == "Webhook":
        versions_to_check = [old_storage_version]
    else:
        versions_to_check = [*stored_versions, _storage_version(new_versions)]

    kept_every_field = crd.before(_PRESERVE_UNKNOWN_FIELDS)
    if crd.after(_PRESERVE_UNKNOWN_FIELDS):
        return {}

    narrowed = {}
    for version in versions_to_check:
        if kept_every_field:
            old_schema = pruning.KEEPS_EVERYTHING
        elif version in stored_versions:
            old_schema = _schema_of(old_versions.get(version))
        else:
            old_schema = _schema_of(old_versions.get(old_storage_version))
        new_schema = _schema_of(new_versions.get(version))
        if pruning.prunes_more(old_schema, new_schema):
            narrowed[version] = (old_schema, new_schema)
    return narrowed


def _pruning_effect(
    crd: Comparison,
    version: str,
    objects: dict[ObjectRef, Props],
    lost_fields: dict[ObjectRef, set[Path]],
) -> Effect:
    """Returns the effect of a version's new schema on the objects that lose fields to it.

    The message quotes one field as an example. The approval names every object and field.
    """
    refs = tuple(lost_fields)
    example = min(lost_fields[refs[0]], key=str)
    cause = SchemaPrunes(version=version, field=example, objects=refs)
    effect = crd.partial_effect(Fate.DELETED, cause, f"pruned by {version}")

    tokens = []
    for ref, fields in lost_fields.items():
        field_names = sorted(str(field) for field in fields)
        tokens.append(f"{uid_or_name(objects[ref])} {field_names}")
    return replace(effect, stakes=(effect.stakes[0].with_tokens(*tokens),))
