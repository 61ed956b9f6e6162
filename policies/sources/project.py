"""The Pulumi project that a folder is in."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from ..model.errors import GuardError
from ..model.values import Props, get, list_at, map_at, text_at
from . import yaml_text


@dataclass(frozen=True, repr=False)
class ProjectFile:
    folder: Path
    document: Props

    @property
    def runtime(self) -> str:
        return text_at(self.document, "runtime") or text_at(self.document, "runtime", "name")

    @property
    def always_refreshes(self) -> bool:
        return bool(get(self.document, "options", "refresh") == "always")

    @property
    def plugin_folders(self) -> list[Path]:
        listed = list_at(self.document, "plugins", "providers")
        return [self.folder / text_at(plugin, "path") for plugin in listed]

    @property
    def program_folder(self) -> Path:
        """The folder in which providers run, where a relative kubeconfig or chart path starts."""
        main = self.folder / text_at(self.document, "main")
        return main if main.is_dir() else main.parent


def find(start: Path) -> ProjectFile:
    """Returns the project that the folder `start` is in, or an empty project if there is none."""
    file = _nearest_project_file(start)
    if file is None:
        return ProjectFile(start, {})
    load = json.loads if file.suffix == ".json" else yaml_text.load_first
    try:
        return ProjectFile(file.parent, map_at(load(file.read_bytes())))
    except (yaml.YAMLError, ValueError):
        raise GuardError(f"{file} is not valid {file.suffix[1:].upper()}.") from None


def _nearest_project_file(start: Path) -> Path | None:
    """Looks in `start`, and then upwards. Pulumi: `DetectProjectPathFrom` in paths.go."""
    for folder in (start, *start.parents):
        for name in ("Pulumi.json", "Pulumi.yaml", "Pulumi.yml"):
            if (folder / name).is_file():
                return folder / name
    return None
