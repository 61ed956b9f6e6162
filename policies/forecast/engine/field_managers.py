"""Server-side apply and its field managers.

The provider gives each resource a field manager with a random suffix, and keeps that across
updates. It previews a create as a dry run on the live object. So a new manager in the result of a
preview means that the resource is being created, and not updated.
Provider: `fieldManagerName` in provider.go.
"""

from collections.abc import Iterable

from ...model.kinds import FIXED_MANAGER
from ...model.resources import Entry, Proposed
from ...model.run import Run, provider_env
from ...model.values import Path, Props, get, is_true, list_at, map_at, text_at

_PULUMI = "pulumi-kubernetes"
_MANAGED_SECTIONS = (("spec",), ("metadata", "labels"), ("metadata", "annotations"))


def uses_server_side_apply(run: Run, provider_config: Props) -> bool:
    env = provider_env(provider_config, run.env)
    default = env.get("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", True)
    return is_true(provider_config.get("enableServerSideApply", default))


def is_forced(run: Run, new: Proposed) -> bool:
    """True if a resource takes over other managers' fields, and does not fail on a conflict.

    Provider: `patchForce` in await/await.go.
    """
    if not new.is_configured or not uses_server_side_apply(run, new.provider_config):
        return False
    switches = (
        get(new.props, "metadata", "annotations", "pulumi.com/patchForce"),
        new.provider_config.get("enablePatchForce"),
        provider_env(new.provider_config, run.env).get("PULUMI_K8S_ENABLE_PATCH_FORCE"),
    )
    return any(is_true(switch) for switch in switches)


def has_pulumi_manager(old: Entry) -> bool:
    """True if Pulumi owns a field of the object. No manager owns an object's name."""
    return any(name.startswith(_PULUMI) for name in _manager_names(old.outputs))


def create_would_show(declared: Props) -> bool:
    """True if a create with these inputs would add a new field manager to the object."""
    return bool(_declared_fields(declared)) and get(declared, *FIXED_MANAGER) is None


def shows_a_create(entries: Iterable[Entry], declared: Props, outputs: Props) -> bool:
    """True if previewed `outputs` have a new manager of Pulumi's that owns all that is `declared`.

    `entries` are the object's own and those of its Patches, whose managers are not new. A new Patch
    adds a manager too, but that does not own every declared field.
    """
    fields = _declared_fields(declared)
    if not fields:
        return False
    old_managers = set()
    for entry in entries:
        old_managers.add(entry.field_manager)
        old_managers.update(_manager_names(entry.outputs))
    for managed in list_at(outputs, "metadata", "managedFields"):
        name = text_at(managed, "manager")
        is_new = name.startswith(f"{_PULUMI}-") and name not in old_managers
        if is_new and all(_owns(managed, field) for field in fields):
            return True
    return False


def _manager_names(manifest: Props) -> list[str]:
    return [text_at(each, "manager") for each in list_at(manifest, "metadata", "managedFields")]


def _declared_fields(declared: Props) -> list[Path]:
    """Returns the path of each label, each annotation and each top-level field of the spec."""
    return [(*section, key) for section in _MANAGED_SECTIONS for key in map_at(declared, *section)]


def _owns(managed: Props, field: Path) -> bool:
    """True if an item of `managedFields` has the field. It writes `spec` as `f:spec`."""
    return get(managed, "fieldsV1", *(f"f:{key}" for key in field)) is not None
