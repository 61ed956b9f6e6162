"""Copies a chart, with changes that make the plugin render it as Helm renders a Release.

The plugin renders a chart only as a first install. It also offers API versions that the cluster
lacks, and leaves hooks out. The copy makes up for each of the three.
"""

import io
import os
import re
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

# With this annotation renamed, Helm renders a hook like any other object.
_HOOK_ANNOTATION = "helm.sh/hook"
_RENAMED_HOOK_ANNOTATION = "helm.sh/h00k"
# Helm renders the deepest template first, and what that template sets holds for all the others.
# Helm: `sortTemplates` in engine.go.
_FIRST_TEMPLATE = "templates/" + "0/" * 30 + "k8s-guard.yaml"
_AS_UPGRADE = """
{{- $_ := set .Release "IsUpgrade" true }}
{{- $_ = set .Release "IsInstall" false }}
{{- $_ = set .Release "Revision" REVISION }}
"""
# This template leaves only the cluster's API versions in `.Capabilities`, for the chart and its
# subcharts. Helm appends them to its built-in versions, which end with the two in `$last`.
# Helm: `Install.RunWithContext` in install.go.
_CLUSTER_ONLY = """
{{- define "k8s-guard.offer" }}
{{- $_ := set .chart "Capabilities" .offer }}
{{- range .chart.Subcharts }}
{{- include "k8s-guard.offer" (dict "chart" . "offer" $.offer) }}
{{- end }}
{{- end }}
{{- $last := dict "apiextensions.k8s.io/v1" true "apiextensions.k8s.io/v1beta1" true }}
{{- $start := 0 }}
{{- range $index, $api := .Capabilities.APIVersions }}
{{- if hasKey $last $api }}{{ $_ := unset $last $api }}{{ $start = add1 $index }}{{ end }}
{{- end }}
{{- with .Capabilities }}
{{- $v := .KubeVersion }}
{{- $version := dict "Major" $v.Major "Minor" $v.Minor }}
{{- range list "Version" "GitVersion" "String" }}{{ $_ := set $version . $v.Version }}{{ end }}
{{- $offer := dict "KubeVersion" $version "HelmVersion" .HelmVersion }}
{{- $_ := set $offer "APIVersions" (slice .APIVersions $start) }}
{{- include "k8s-guard.offer" (dict "chart" $ "offer" $offer) }}
{{- end }}
"""
# In the new `.Capabilities`, `KubeVersion` is a map, which would not print as Helm's struct does.
# So a template that prints it is changed to print `KubeVersion.Version`.
_PRINTS_VERSION = re.compile(rb"(\{\{-?\s*[$\w.]*\.Capabilities\.KubeVersion)(?=\s*-?\}\})")
_SUBCHART_ARCHIVE = re.compile(r"(^|/)charts/[^/._][^/]*\.tgz$")
# A ConfigMap of this name in the output shows that Helm has rendered the first template.
MARKER_NAME = "k8s-guard-has-set-the-scene"
_MARKER = f"\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {MARKER_NAME}}}\n"


def rename_hook_annotations(text: str) -> str:
    return text.replace(_HOOK_ANNOTATION, _RENAMED_HOOK_ANNOTATION)


def restore_hook_annotations(text: str) -> str:
    return text.replace(_RENAMED_HOOK_ANNOTATION, _HOOK_ANNOTATION)


def overrides(revision: int, *, with_defaults: bool, cluster_only: bool) -> Mapping[str, bytes]:
    """Returns the files to add to a copy of a chart, or to replace in it, by their paths.

    With `cluster_only`, the chart sees only the cluster's API versions. Without `with_defaults`,
    its `values.yaml` is empty.
    """
    template = ""
    if revision > 1:
        template += _AS_UPGRADE.replace("REVISION", str(revision))
    if cluster_only:
        template += _CLUSTER_ONLY
    template += _MARKER
    files = {_FIRST_TEMPLATE: template.encode()}
    if not with_defaults:
        files["values.yaml"] = b""
    return files


@dataclass
class ChartCopy:
    path: Path
    # The original content of every file. A text that occurs there did not come from the cluster.
    contents: list[bytes] = field(default_factory=list, repr=False)

    def write(self, source: Path, extra_files: Mapping[str, bytes]) -> None:
        """Copies a chart's folder or archive to `path`, and puts `extra_files` into the copy."""
        if source.is_file():
            self.path.write_bytes(self._copy_archive(source.read_bytes(), extra_files))
            return
        files = {}
        for file in _files_in(source):
            name = file.relative_to(source).as_posix()
            files[name] = self._copy_file(name, file.read_bytes())
        files.update(extra_files)
        for name, data in files.items():
            target = self.path / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)

    def _copy_file(self, name: str, data: bytes) -> bytes:
        """Returns what one file of the chart has in the copy."""
        if _SUBCHART_ARCHIVE.search(name):
            return self._copy_archive(data, extra_files={})
        self.contents.append(data)
        data = _PRINTS_VERSION.sub(rb"\1.Version", data)
        return data.replace(_HOOK_ANNOTATION.encode(), _RENAMED_HOOK_ANNOTATION.encode())

    def _copy_archive(self, data: bytes, extra_files: Mapping[str, bytes]) -> bytes:
        """Returns the copy of an archive. It is made in memory, so no path in it is written to."""
        files = {}
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            for member in archive:
                file = archive.extractfile(member) if member.isfile() else None
                if file is not None:
                    files[member.name] = self._copy_file(member.name, file.read())
        # A chart's archive has all its files in one top folder.
        first_name = next(iter(files), "")
        top_folder = first_name.partition("/")[0]
        for name, content in extra_files.items():
            files[f"{top_folder}/{name}"] = content
        return _archive_of(files)


def _archive_of(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _files_in(chart: Path) -> Iterator[Path]:
    """Yields the files in a chart's folder. It follows symbolic links, as Helm does."""
    ignored_among = shutil.ignore_patterns(*_simple_ignore_patterns(chart))
    for folder, subfolders, names in os.walk(chart, followlinks=True):
        for ignored in ignored_among(folder, subfolders):
            subfolders.remove(ignored)
        for name in names:
            file = Path(folder, name)
            if file.is_file():
                yield file


def _simple_ignore_patterns(chart: Path) -> list[str]:
    """Returns the rules of `.helmignore` that are only a name, such as `node_modules/`.

    These may be large folders, which are not worth copying. Helm applies the other rules itself.
    """
    file = chart / ".helmignore"
    if not file.is_file():
        return []
    patterns = []
    for line in file.read_text("utf-8", "replace").split("\n"):
        rule = line.strip().removesuffix("/")
        if rule and "/" not in rule and not rule.startswith(("#", "!")):
            patterns.append(rule)
    return patterns
