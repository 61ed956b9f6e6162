"""Field managers. A previewed create shows as a dry run on the live object, under a new one."""

from ...model.kinds import FIXED_MANAGER
from ...model.resources import Deployed
from ...model.run import provider_env
from ...model.steps import Apply
from ...model.values import Path, Props, get, is_true, list_at, map_at, text_at
from .known import Known

_GENERATED = "pulumi-kubernetes"
_SECTIONS = (("spec",), ("metadata", "labels"), ("metadata", "annotations"))


def _names(manifest: Props) -> list[str]:
    return [text_at(entry, "manager") for entry in list_at(manifest, "metadata", "managedFields")]


def _fields(declared: Props) -> list[Path]:
    return [(*path, key) for path in _SECTIONS for key in map_at(declared, *path)]


def is_managed(old: Deployed) -> bool:
    """False for a bare Namespace: a name alone is nothing that a manager owns."""
    return any(name.startswith(_GENERATED) for name in _names(old.outputs))


def would_show(declared: Props) -> bool:
    return bool(_fields(declared)) and get(declared, *FIXED_MANAGER) is None


def is_new_in(old: Deployed, declared: Props, outputs: Props) -> bool:
    """A Patch adds a manager too, but one that does not own all that the resource declares."""
    fields, seen = _fields(declared), {*_names(old.outputs), old.field_manager}
    return bool(fields) and any(
        text_at(entry, "manager").startswith(f"{_GENERATED}-")
        and text_at(entry, "manager") not in seen
        and all(get(entry, "fieldsV1", *(f"f:{k}" for k in field)) is not None for field in fields)
        for entry in list_at(outputs, "metadata", "managedFields")
    )


def applies_on_server(known: Known, settings: Props) -> bool:
    default = provider_env(settings, known.run.env).get("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", True)
    return is_true(settings.get("enableServerSideApply", default))


def for_update(known: Known, old: Deployed, settings: Props) -> Apply | None:
    on_server = old.field_manager and applies_on_server(known, settings)
    return Apply(frozenset({old.field_manager}), absorbs=True) if on_server else None
