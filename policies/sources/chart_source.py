"""A Release's chart, found as the provider finds it."""

import re
import shutil
from pathlib import Path

from ..model.kinds import RELEASE_TYPE
from ..model.values import Props, text_at
from . import helm_settings
from .plugin import Plugin, UnavailableError

_WHERE = ("name", "namespace", "chart", "version", "devel", "repositoryOpts", "verify", "keyring")


def locate(plugin: Plugin, folder: Path, provider: Props, release: Props) -> Path:
    """`folder` is the program's. The result must not be written to."""
    return _local(folder, release) or _downloaded(plugin, folder, provider, release)


def _local(folder: Path, release: Props) -> Path | None:
    chart, repository = (
        text_at(release, "chart").strip(),
        text_at(release, "repositoryOpts", "repo"),
    )
    if "://" in repository + chart:
        return None
    path = folder / ("/".join((repository, chart)) if repository and "/" not in chart else chart)
    return path.resolve() if path.is_file() or (path / "Chart.yaml").is_file() else None


def _downloaded(plugin: Plugin, folder: Path, provider: Props, release: Props) -> Path:
    """Checking a Release downloads its chart, with its credentials, into the plugin's own cache."""
    shutil.rmtree(plugin.downloads, ignore_errors=True)
    plugin.downloads.mkdir()
    indexes = [*(folder / helm_settings.repository_cache(provider)).glob("*-index.yaml")]
    for index in indexes:
        (plugin.downloads / index.name).symlink_to(index)
    failures = plugin.check(RELEASE_TYPE, {key: release[key] for key in _WHERE if key in release})
    found = [f for f in plugin.downloads.iterdir() if not f.is_symlink() and f.suffix != ".prov"]
    if failures or len(found) != 1:
        # The error may quote a URL with a password in it.
        status = re.search(r"\b(401|403|404|5\d\d) [A-Z][a-z]+( [A-Z][a-z]+)*", " ".join(failures))
        raise UnavailableError("it could not be downloaded" + (f" ({status[0]})" if status else ""))
    return found[0]
