"""Finds a Release's chart as the provider finds it."""

import re
import shutil
from pathlib import Path

from ..model.kinds import RELEASE_TYPE
from ..model.values import Props, text_at
from . import helm_settings
from .plugin import Plugin, UnavailableError

# The provider needs these inputs of a Release to find its chart.
_CHART_INPUTS = (
    "name",
    "namespace",
    "chart",
    "version",
    "devel",
    "repositoryOpts",
    "verify",
    "keyring",
)
_HTTP_STATUS = re.compile(r"\b(401|403|404|5\d\d) [A-Z][a-z]+( [A-Z][a-z]+)*")


def locate(plugin: Plugin, program_folder: Path, provider_config: Props, release: Props) -> Path:
    """Returns the chart's folder or archive. It may be the user's own, so it must not be changed.

    The provider: `getChart` and `locateChart` in helm_release.go.
    """
    local_chart = _find_local(program_folder, release)
    if local_chart is not None:
        return local_chart
    return _download(plugin, program_folder, provider_config, release)


def _find_local(program_folder: Path, release: Props) -> Path | None:
    """Returns the chart if the Release names a folder or an archive on this machine."""
    chart = text_at(release, "chart").strip()
    repository = text_at(release, "repositoryOpts", "repo")
    if "://" in repository + chart:
        return None
    if repository and "/" not in chart:
        chart = "/".join((repository, chart))
    path = program_folder / chart
    if path.is_file() or (path / "Chart.yaml").is_file():
        return path.resolve()
    return None


def _download(plugin: Plugin, program_folder: Path, provider_config: Props, release: Props) -> Path:
    """Has the plugin download the chart, and returns the archive.

    The plugin's `Check` of a Release downloads the chart, with the Release's credentials, into
    `plugin.downloads`. That folder is emptied first, so that the one new file is the chart.
    """
    shutil.rmtree(plugin.downloads, ignore_errors=True)
    plugin.downloads.mkdir()
    # A name such as `bitnami/redis` is looked up in the index that `helm repo add` has cached.
    repository_cache = program_folder / helm_settings.repository_cache(provider_config)
    for index in list(repository_cache.glob("*-index.yaml")):
        (plugin.downloads / index.name).symlink_to(index)

    inputs = {key: release[key] for key in _CHART_INPUTS if key in release}
    failures = plugin.check(RELEASE_TYPE, inputs)
    archives = [
        file
        for file in plugin.downloads.iterdir()
        if not file.is_symlink() and file.suffix != ".prov"
    ]
    if not failures and len(archives) == 1:
        return archives[0]
    # Only the HTTP status is passed on, since the error may quote a URL with a password in it.
    status = _HTTP_STATUS.search(" ".join(failures))
    if status:
        raise UnavailableError(f"it could not be downloaded ({status[0]})")
    raise UnavailableError("it could not be downloaded")
