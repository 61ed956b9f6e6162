"""What the state lists of the objects in a Helm Release."""

from collections.abc import Iterator

from .kinds import Kind, ObjectRef, in_namespace
from .resources import Entry
from .values import Props, list_at, map_at


def kinds_in_release(release: Entry) -> Iterator[tuple[Kind, str]]:
    """Yields each kind that the state lists for a Release, with its API version."""
    for key in map_at(release.outputs, "resourceNames"):
        yield _parse_kind(key)


def objects_in_release(release: Entry) -> dict[ObjectRef, Props]:
    """Returns the objects that the state lists for a Release, each with only its `apiVersion`.

    The state has them as `{"StatefulSet.apps/apps/v1": ["shop/db"]}`.
    Provider: `setReleaseAttributes` in helm_release.go.
    """
    found: dict[ObjectRef, Props] = {}
    for key in map_at(release.outputs, "resourceNames"):
        kind, api_version = _parse_kind(key)
        for full_name in list_at(release.outputs, "resourceNames", key):
            namespace, _, name = full_name.rpartition("/")
            ref = in_namespace(ObjectRef(kind, namespace, name), release.ref.namespace)
            found[ref] = {"apiVersion": api_version}
    return found


def _parse_kind(key: str) -> tuple[Kind, str]:
    """Returns the kind and the API version in a key of `resourceNames`."""
    kind_and_group, _, api_version = key.partition("/")
    name, _, group = kind_and_group.partition(".")
    return Kind(group, name), api_version
