"""The Pulumi project that a folder is in."""

from pathlib import Path

import yaml

from ..model.errors import GuardError
from ..model.frozen import dataclass
from ..model.values import Props, get, list_at, map_at, text_at


@dataclass(frozen=True, repr=False)
class ProjectFile:
    folder: Path
    settings: Props

    @property
    def runtime(self) -> str:
        return text_at(self.settings, "runtime") or text_at(self.settings, "runtime", "name")

    @property
    def always_refreshes(self) -> bool:
        return bool(get(self.settings, "options", "refresh") == "always")

    @property
    def plugin_folders(self) -> list[Path]:
        listed = list_at(self.settings, "plugins", "providers")
        return [self.folder / text_at(plugin, "path") for plugin in listed]

    @property
    def program_folder(self) -> Path:
        """Where providers run, and so where a relative kubeconfig or chart is."""
        main = self.folder / text_at(self.settings, "main")
        return main if main.is_dir() else main.parent


def find(start: Path) -> ProjectFile:
    names = ("Pulumi.json", "Pulumi.yaml", "Pulumi.yml")
    files = (folder / name for folder in (start, *start.parents) for name in names)
    if (file := next(filter(Path.is_file, files), None)) is None:
        return ProjectFile(start, {})
    try:
        return ProjectFile(file.parent, map_at(yaml.load(file.read_bytes(), yaml.BaseLoader)))
    except yaml.YAMLError:
        raise GuardError(f"{file} is not valid YAML.") from None
