"""Finds the guarded resources of other providers: clusters, disks, and those of `guardedTypes`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .cloud_types import CLUSTERS, DISKS, without_api_version
from .kinds import RELEASE, STORAGE_CLASS, VOLUME, is_provider
from .releases import kinds_in_release
from .resources import Entry, State
from .urn import type_chain
from .values import leaves, map_at, plain_text, text_at, values_under

# The fields in which a PersistentVolume names its disk, for CSI and for the older volume sources.
_DISK_FIELDS = ("volumeHandle", "volumeID", "pdName", "diskName", "diskURI", "shareName", "server")
# The inputs that say where data is: of a PersistentVolume, a StorageClass and a Release.
_SOURCE_INPUTS = ("spec", "parameters", "values")


@dataclass(frozen=True)
class CloudResource:
    """How a message describes a guarded resource of another provider."""

    # What it is, such as "EKS cluster".
    noun: str
    # What is lost with it. This completes "would be deleted, and with it".
    contents: str


def is_guarded_type(urn: str, configured_types: Collection[str]) -> bool:
    """True for a cluster, a resource of a type in `guardedTypes`, or one in a component of such."""
    types = [without_api_version(each) for each in type_chain(urn)]
    return types[-1] in CLUSTERS or any(each in configured_types for each in types)


def guarded_resources(
    state: State, configured_types: Collection[str]
) -> Mapping[Entry, CloudResource]:
    """Returns the entries of other providers whose deletion loses data."""
    found = {}
    disks = []
    for entry in state.resources:
        has_own_resource = entry.custom and not entry.external and not entry.pending_replacement
        if entry.kind or is_provider(entry.type) or not has_own_resource:
            continue
        type_token = without_api_version(entry.type)
        if type_token in CLUSTERS:
            contents = "every claim in it, also those of other stacks"
            found[entry] = CloudResource(CLUSTERS[type_token], contents)
        elif is_guarded_type(entry.urn, configured_types):
            found[entry] = CloudResource(DISKS.get(type_token, entry.type), "its data")
        elif type_token in DISKS:
            disks.append(entry)

    users = _users_by_reference(state) if disks else {}
    for disk in disks:
        references = [each for each in (disk.urn, *_names_of(disk)) if each in users]
        if references:
            noun = DISKS[without_api_version(disk.type)]
            found[disk] = CloudResource(noun, f"the data of {users[references[0]].ref}")
    return found


def _users_by_reference(state: State) -> dict[str, Entry]:
    """Maps each URN and each name by which the stack's storage may refer to a disk, to its entry.

    The storage is the PersistentVolumes and StorageClasses, and the Releases that have one. The
    state has no manifest of a Release's objects, so for those only a dependency counts.
    """
    users = {}
    for entry in state.resources:
        kinds = {entry.kind}
        if entry.kind == RELEASE:
            kinds = {kind for kind, _ in kinds_in_release(entry)}
        if VOLUME not in kinds and STORAGE_CLASS not in kinds:
            continue
        for name in _SOURCE_INPUTS:
            for urn in entry.property_dependencies.get(name, ()):
                users[urn] = entry
        handles = [*values_under(entry.outputs.get("spec"), _DISK_FIELDS)]
        handles += leaves(dict(map_at(entry.outputs, "parameters")))
        for handle in handles:
            if isinstance(handle, str):
                users.update(dict.fromkeys(_parts_of(handle), entry))
    return users


def _parts_of(handle: str) -> list[str]:
    """Returns the parts of a volume handle that may be a disk's ID or name, in lower case.

    Examples: `projects/p/zones/z/disks/orders`, `fs-12::fsap-34`, `fs-12.efs.amazonaws.com`,
    `group#account#share`, and Linode's `1234-orders`.
    """
    parts = re.split(r"[/:#.]", plain_text(handle).lower())
    number, _, _ = parts[0].partition("-")
    if number.isdigit():
        parts.append(number)
    return [part for part in parts if part]


def _names_of(disk: Entry) -> list[str]:
    """Returns a disk's name and the last part of its ID, in lower case."""
    names = [disk.id.rpartition("/")[2], plain_text(text_at(disk.outputs, "name"))]
    return [name.lower() for name in names]
