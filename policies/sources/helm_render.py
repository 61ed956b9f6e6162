"""What Helm would apply for a Release, rendered by the provider plugin's own Helm."""

import contextlib
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.answers import Render, RenderRequest
from ..model.run import provider_env
from ..model.values import Props, leaves, mark_derived_secrets, plain_text, text_at
from . import chart_source, commands, helm_calls, lookups
from .chart_copy import MARKER_NAME, ChartCopy, overrides
from .manifests import Decoder
from .plugin import Plugin, PluginError, UnavailableError

# If the cluster cannot give its version, these are tried in turn until the chart allows one. The
# first is the version in the pack's tests. Then come newer versions, and then older ones.
_GUESSED_VERSIONS = [f"1.{minor}.0" for minor in (*range(34, 41), *range(33, 18, -1))]
# With this for a version, the plugin asks the cluster.
_CLUSTER_VERSION = ""
# This finds the template in one of Helm's errors, such as `store/templates/claim.yaml:3`.
_TEMPLATE_LOCATION = re.compile(r"[\w./-]{0,300}templates/[\w./-]+(:\d+)?")


@dataclass(frozen=True, repr=False)
class Renderer:
    """Renders the chart of one Release."""

    plugin: Plugin
    program_folder: Path
    provider_config: Props
    decoder: Decoder
    request: RenderRequest

    def render(self, *, reads: bool) -> Render:
        """Returns the chart's objects and hooks. Without `reads`, the cluster is not contacted."""
        try:
            source = chart_source.locate(
                self.plugin, self.program_folder, self.provider_config, self.request.release
            )
            if reads:
                render = self._render_with_cluster(source)
            else:
                render = self._render_without_lookup(source, "liveCluster is off")
        except PluginError as error:
            raise UnavailableError(_reason(str(error))) from None
        except (OSError, tarfile.TarError):
            raise UnavailableError("its files could not be read") from None
        objects = tuple(
            mark_derived_secrets(manifest, self.request.values) for manifest in render.objects
        )
        return replace(render, objects=objects, read_has_failed=reads and bool(render.assumptions))

    def _render_with_cluster(self, source: Path) -> Render:
        """Renders with `lookup`. If a request to the cluster fails, renders again without."""
        try:
            with self._temporary_copy(source, cluster_only=True) as chart:
                documents = helm_calls.with_cluster(self.plugin, chart.path, self.request)
                render = self._finish(documents)
                return replace(render, objects=self._mark_possible_secrets(render.objects, chart))
        except PluginError as error:
            message = str(error).lower()
            if "cluster is unreachable" in message:
                return self._render_without_lookup(source, "the cluster is unreachable")
            lookup_has_failed = "error calling lookup" in message
            if lookup_has_failed and "forbidden" in message:
                return self._render_without_lookup(
                    source, "the cluster refused a `lookup`", versions=[_CLUSTER_VERSION]
                )
            # If the chart is at fault, the error names a template, or the second render fails too.
            if lookup_has_failed or not _TEMPLATE_LOCATION.search(message):
                return self._render_without_lookup(source, "a request to the cluster has failed")
            raise

    def _render_without_lookup(
        self, source: Path, why: str, versions: Sequence[str] = _GUESSED_VERSIONS
    ) -> Render:
        """Renders for the first of the Kubernetes `versions` that the chart allows.

        `lookup` finds nothing. The render's `assumptions` say so, and give `why`.
        """
        with self._temporary_copy(source, cluster_only=False) as chart:
            for version in versions:
                try:
                    documents = helm_calls.without_lookup(
                        self.plugin, chart.path, self.request, version
                    )
                    break
                except PluginError as error:
                    if version == versions[-1] or "requires kubeVersion" not in str(error):
                        raise
        assumptions = f"{why}, so `lookup` found nothing"
        if version != _CLUSTER_VERSION:
            assumptions += f", and Kubernetes was taken to be {version.removesuffix('.0')}"
        return replace(self._finish(documents), assumptions=assumptions)

    @contextlib.contextmanager
    def _temporary_copy(self, source: Path, *, cluster_only: bool) -> Iterator[ChartCopy]:
        files = overrides(
            self.request.revision,
            with_defaults=self.request.with_defaults,
            cluster_only=cluster_only,
        )
        with tempfile.TemporaryDirectory(dir=self.plugin.scratch) as folder:
            chart = ChartCopy(Path(folder, "chart"))
            chart.write(source, files)
            yield chart

    def _finish(self, documents: list[str]) -> Render:
        """Sets the hooks apart, sends the rest through the post-renderer, and decodes both."""
        if not any(MARKER_NAME in document for document in documents):
            raise UnavailableError("its .helmignore hides the folders under templates/")
        hooks = []
        others = []
        for document in documents:
            if MARKER_NAME in document:
                continue
            if self.decoder.is_hook(document):
                hooks.append(document)
            else:
                others.append(document)
        manifest = self._post_render("".join(f"---\n{document}" for document in others))
        return Render(objects=self.decoder.objects(manifest), hooks=self.decoder.hooks(hooks))

    def _post_render(self, manifest: str) -> str:
        """Returns the manifest after the Release's `postrender` command, if it has one."""
        command = plain_text(text_at(self.request.release, "postrender"))
        if not command:
            return manifest
        env = provider_env(self.provider_config, os.environ)
        finished = commands.run([command], self.program_folder, env, stdin=manifest.encode())
        if finished.timed_out:
            raise UnavailableError(
                f"its post-renderer did not finish in {commands.deadline():.0f} s"
            )
        if finished.code:
            raise UnavailableError("its post-renderer failed")
        return finished.output.decode(errors="replace")

    def _mark_possible_secrets(
        self, objects: tuple[Props, ...], chart: ChartCopy
    ) -> tuple[Props, ...]:
        """Marks the texts in `objects` that may have come from `lookup` or from a secret value."""
        public_request = replace(self.request, values=lookups.without_secrets(self.request.values))

        def render_public() -> tuple[Props, ...]:
            try:
                documents = helm_calls.without_lookup(
                    self.plugin, chart.path, public_request, _CLUSTER_VERSION
                )
                return self._finish(documents).objects
            except (PluginError, UnavailableError):
                return ()

        public_values = [f"{leaf}".encode() for leaf in leaves(public_request.values)]
        public_texts = chart.contents + public_values
        return lookups.concealed(objects, self.decoder.guarded, public_texts, render_public)


def _reason(error: str) -> str:
    """Returns only the kind and the location of an error from Helm, which may quote a secret."""
    location = _TEMPLATE_LOCATION.search(error)
    if location:
        return f"{location[0]} fails with these values"
    if "schema" in error:
        return "the values do not meet the chart's schema"
    return "Helm could not load it"
