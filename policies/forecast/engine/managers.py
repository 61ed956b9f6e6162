"""Field managers. A previewed create shows as a dry run on the live object, under a new one."""

from ...model.kinds import FIXED_MANAGER
from ...model.resources import Deployed, Proposed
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


def is_new_in(old: Deployed, declared: Props, outputs: Props, *views: Props) -> bool:
    """A Patch adds a manager too. That one is in `views`, or does not own all that is declared."""
    seen = {old.field_manager, *(name for view in (old.outputs, *views) for name in _names(view))}
    fields = _fields(declared)
    return bool(fields) and any(
        text_at(entry, "manager").startswith(f"{_GENERATED}-")
        and text_at(entry, "manager") not in seen
        and all(get(entry, "fieldsV1", *(f"f:{k}" for k in field)) is not None for field in fields)
        for entry in list_at(outputs, "metadata", "managedFields")
    )


def applies_on_server(known: Known, settings: Props) -> bool:
    default = provider_env(settings, known.run.env).get("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", True)
    return is_true(settings.get("enableServerSideApply", default))


def is_forced(known: Known, new: Proposed) -> bool:
    """Whether it takes over the fields of other managers, where it would fail on a conflict."""
    asked = (
        get(new.props, "metadata", "annotations", "pulumi.com/patchForce"),
        new.settings.get("enablePatchForce"),
        provider_env(new.settings, known.run.env).get("PULUMI_K8S_ENABLE_PATCH_FORCE"),
    )
    return any(map(is_true, asked)) and new.is_configured and applies_on_server(known, new.settings)


def for_update(known: Known, old: Deployed, settings: Props) -> Apply | None:
    on_server = old.field_manager and applies_on_server(known, settings)
    return Apply(frozenset({old.field_manager}), absorbs=True) if on_server else None
