"""A copy of a chart that renders as a Release's would, though the plugin takes it for a new Chart.

That render is a first install, has API versions that the cluster lacks, and leaves hooks out.
"""

import io
import os
import re
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

# Under another spelling of its annotation, a hook is rendered as any other object.
_HOOK, _DISGUISE = "helm.sh/hook", "helm.sh/h00k"
# Helm renders the deepest template first, and what that sets holds for all the others.
_FIRST = "templates/" + "0/" * 30 + "k8s-guard.yaml"
_AS_UPGRADE = """
{{- $_ := set .Release "IsUpgrade" true }}
{{- $_ = set .Release "IsInstall" false }}
{{- $_ = set .Release "Revision" REVISION }}
"""
# The cluster's API versions follow Helm's built-in ones, of which these two are the last.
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
# The stand-in for `.Capabilities` has a map for the version, which would not print as Helm's does.
_PRINTS_VERSION = re.compile(rb"(\{\{-?\s*[$\w.]*\.Capabilities\.KubeVersion)(?=\s*-?\}\})")
# It shows that Helm has rendered that template.
MARK = "k8s-guard-has-set-the-scene"
_SIGNATURE = f"\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {MARK}}}\n"


def disguised(text: str) -> str:
    return text.replace(_HOOK, _DISGUISE)


def undisguised(text: str) -> str:
    return text.replace(_DISGUISE, _HOOK)


def overrides(revision: int, *, with_defaults: bool, cluster_only: bool) -> Mapping[str, bytes]:
    """The files that a copy gets."""
    first = _AS_UPGRADE.replace("REVISION", str(revision)) * (revision > 1)
    files = {_FIRST: (first + _CLUSTER_ONLY * cluster_only + _SIGNATURE).encode()}
    return files if with_defaults else files | {"values.yaml": b""}


@dataclass
class ChartCopy:
    path: Path
    # Every file of the chart, so that a value can be told from one that came out of the cluster.
    contents: list[bytes] = field(default_factory=list, repr=False)

    def write(self, source: Path, files: Mapping[str, bytes]) -> None:
        if source.is_file():
            self.path.write_bytes(self._archive(source.read_bytes(), files))
            return
        for name, data in (dict(self._folder(source)) | dict(files)).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(data)

    def _folder(self, source: Path) -> Iterator[tuple[str, bytes]]:
        """Helm follows links too."""
        is_ignored = shutil.ignore_patterns(*_ignored(source))
        for place, folders, files in os.walk(source, followlinks=True):
            folders[:] = set(folders) - is_ignored(place, folders)
            for file in filter(Path.is_file, (Path(place, name) for name in files)):
                name = file.relative_to(source).as_posix()
                yield name, self._file(name, file.read_bytes())

    def _file(self, name: str, data: bytes) -> bytes:
        if re.search(r"(^|/)charts/[^/._][^/]*\.tgz$", name):
            return self._archive(data, {})
        self.contents.append(data)
        data = _PRINTS_VERSION.sub(rb"\1.Version", data)
        return data.replace(_HOOK.encode(), _DISGUISE.encode())

    def _archive(self, data: bytes, files: Mapping[str, bytes]) -> bytes:
        with tarfile.open(fileobj=io.BytesIO(data)) as source:
            found = (
                (member.name, source.extractfile(member)) for member in source if member.isfile()
            )
            members = {name: self._file(name, file.read()) for name, file in found if file}
        top = next(iter(members), "").partition("/")[0]
        members |= {f"{top}/{name}": content for name, content in files.items()}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as target:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                target.addfile(member, io.BytesIO(content))
        return buffer.getvalue()


def _ignored(chart: Path) -> list[str]:
    """The plain names of `.helmignore`, which may be large folders. Helm applies the rest."""
    file = chart / ".helmignore"
    lines = file.read_text("utf-8", "replace").split("\n") if file.is_file() else []
    rules = [line.strip().removesuffix("/") for line in lines]
    return [rule for rule in rules if rule and "/" not in rule and rule[0] not in "#!"]
