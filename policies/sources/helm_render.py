"""A Release's chart, rendered by the provider plugin's own Helm."""

import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

from ..model.kinds import Kind, manifest_ref
from ..model.values import Props, conceal_derived, list_at, map_at, reveal, text_at
from ..model.world import Render
from . import helm_settings
from .helm_history import flatten
from .plugin import Plugin, PluginError, UnavailableError

_FETCH_OPTIONS = {
    "caFile": "ca_file",
    "certFile": "cert_file",
    "keyFile": "key_file",
    "username": "username",
    "password": "password",
}
# What a render gets wrong: it sees an empty cluster, and a first install.
_BLIND_SPOT = re.compile(r"\{\{[^}]*(\blookup\b|\.Release\.(IsUpgrade|IsInstall|Revision))")
_TEMPLATE_PLACE = re.compile(r"[\w./-]*templates/[\w./-]+(:\d+)?")


def render(
    plugin: Plugin,
    folder: Path,
    provider: Props,
    release: Props,
    values: Props,
    guarded: frozenset[Kind],
) -> Render:
    local = _local_chart(folder, release) or _pulled_chart(folder, provider, release)
    options = {
        "release_name": release.get("name"),
        "namespace": release.get("namespace"),
        "values": values,
        "skip_crd_rendering": True,
        **({"path": str(local.parent), "chart": local.name} if local else _remote(release)),
    }
    earlier = set(plugin.scratch.glob("helm*/*"))
    try:
        answer = plugin.invoke("kubernetes:helm:template", {"jsonOpts": json.dumps(options)})
    except PluginError as error:
        # The plugin cannot guess the folder of a chart that it fetched by URL, but leaves it there.
        fetched = _fetched(plugin, earlier)
        if local or not fetched or "failed to load chart" not in str(error):
            raise UnavailableError(_reason(str(error))) from None
        as_local = {**release, "chart": str(fetched), "repositoryOpts": {}}
        return render(plugin, folder, provider, as_local, values, guarded)
    objects = (o for o in flatten(list_at(answer, "result")) if manifest_ref(o).kind in guarded)
    chart = local or _fetched(plugin, earlier)
    conditional = tuple(_conditional(chart, guarded)) if chart else ()
    return Render(tuple(conceal_derived(o, values) for o in objects), conditional)


def _fetched(plugin: Plugin, earlier: set[Path]) -> Path | None:
    charts = (path for path in plugin.scratch.glob("helm*/*") if (path / "Chart.yaml").is_file())
    return next((path for path in charts if path not in earlier), None)


def _local_chart(folder: Path, release: Props) -> Path | None:
    path = folder / text_at(release, "chart").strip()
    if "://" in text_at(release, "repositoryOpts", "repo") + text_at(release, "chart"):
        return None
    return path.resolve() if path.is_file() or (path / "Chart.yaml").is_file() else None


def _pulled_chart(folder: Path, provider: Props, release: Props) -> Path | None:
    """The OCI chart that the provider pulled to check the Release, just before the pack is asked.

    The plugin's template call could not pull a private one: it ignores the Release's credentials.
    """
    chart = reveal(text_at(release, "chart")).strip()
    name, _, digest = chart.rpartition("/")[2].partition("@")
    version = reveal(text_at(release, "version"))
    suffix = f"@{digest.replace(':', '-')}" if digest else f"-{version}"
    path = folder / helm_settings.repository_cache(provider) / f"{name.split(':')[0]}{suffix}.tgz"
    return path if chart.startswith("oci://") and path.is_file() else None


def _remote(release: Props) -> Props:
    chart, repository = text_at(release, "chart").strip(), map_at(release, "repositoryOpts")
    fetch = {name: repository[key] for key, name in _FETCH_OPTIONS.items() if repository.get(key)}
    place = text_at(repository, "repo")
    if "://" in place and not chart.startswith("oci://"):
        fetch["repo"] = place
    elif place and "/" not in chart:
        chart = f"{reveal(place)}/{chart}"
    fetch["devel"] = bool(release.get("devel"))
    return {"chart": chart, "version": release.get("version"), "fetch_opts": fetch}


def _reason(error: str) -> str:
    """Helm's errors quote values and URLs, so only their kind and place are passed on."""
    if "failed to pull chart" in error:
        status = re.search(r"\b(401|403|404|5\d\d) [A-Z][a-z]+( [A-Z][a-z]+)*", error)
        return "it could not be downloaded" + (f" ({status[0]})" if status else "")
    if place := _TEMPLATE_PLACE.search(error):
        return f"{place[0]} fails with these values"
    if "schema" in error:
        return "the values do not meet the chart's schema"
    return "Helm could not load it"


def _conditional(chart: Path, guarded: frozenset[Kind]) -> Iterator[tuple[str, str]]:
    """Templates with a blind spot above a guarded `kind:`, where it can guard the whole object."""
    kinds = re.compile(rf"(?m)^kind: *\"?({'|'.join(re.escape(k.name) for k in guarded)})\b")
    for name, text in _templates(chart):
        if spot := _BLIND_SPOT.search(text):
            yield from ((name, match[1]) for match in kinds.finditer(text, spot.start()))


def _templates(chart: Path) -> Iterator[tuple[str, str]]:
    for file in sorted(chart.rglob("*")) if chart.is_dir() else [chart]:
        if file.suffix == ".tgz":
            with tarfile.open(file) as archive:
                for member in archive:
                    if "/templates/" in member.name and (content := archive.extractfile(member)):
                        yield member.name, content.read().decode(errors="replace")
        elif "templates" in file.relative_to(chart).parts[:-1] and file.is_file():
            yield file.relative_to(chart.parent).as_posix(), file.read_text("utf-8", "replace")
