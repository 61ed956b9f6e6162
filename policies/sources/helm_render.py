"""What Helm would apply for a Release, rendered by the provider plugin's own Helm."""

import contextlib
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..model.frozen import dataclass
from ..model.run import provider_env
from ..model.values import Props, conceal_derived, leaves, reveal, text_at
from ..model.world import Order, Render
from . import chart_source, commands, helm_calls, lookups
from .chart_copy import MARK, ChartCopy, overrides
from .manifests import Decoder
from .plugin import Plugin, PluginError, UnavailableError

# Where the cluster cannot say: the version in the pack's tests, or else one that the chart allows.
_VERSIONS = [f"1.{minor}.0" for minor in (*range(34, 41), *range(33, 18, -1))]
_TEMPLATE_PLACE = re.compile(r"[\w./-]{0,300}templates/[\w./-]+(:\d+)?")


@dataclass(frozen=True, repr=False)
class Renderer:
    plugin: Plugin
    # The program's.
    folder: Path
    provider: Props
    decoder: Decoder
    order: Order

    def render(self, *, reads: bool) -> Render:
        try:
            source = chart_source.locate(
                self.plugin, self.folder, self.provider, self.order.release
            )
            found = self._seeing(source) if reads else self._blind(source, "liveCluster is off")
        except PluginError as error:
            raise UnavailableError(_reason(str(error))) from None
        except (OSError, tarfile.TarError):
            raise UnavailableError("its files could not be read") from None
        return replace(
            found, objects=tuple(conceal_derived(o, self.order.values) for o in found.objects)
        )

    @contextlib.contextmanager
    def _copy(self, source: Path, *, cluster_only: bool = False) -> Iterator[ChartCopy]:
        order = self.order
        files = overrides(
            order.revision, with_defaults=order.with_defaults, cluster_only=cluster_only
        )
        with tempfile.TemporaryDirectory(dir=self.plugin.scratch) as folder:
            chart = ChartCopy(Path(folder, "chart"))
            chart.write(source, files)
            yield chart

    def _seeing(self, source: Path) -> Render:
        try:
            with self._copy(source, cluster_only=True) as chart:
                found = self._applied(helm_calls.with_cluster(self.plugin, chart.path, self.order))
                return replace(found, objects=self._concealed(found.objects, chart))
        except PluginError as error:
            said = str(error).lower()
            if "cluster is unreachable" in said:
                return self._blind(source, "the cluster is unreachable")
            if "error calling lookup" in said and "forbidden" in said:
                return self._blind(source, "the cluster refused a `lookup`", versions=[""])
            raise

    def _blind(self, source: Path, why: str, versions: Sequence[str] = _VERSIONS) -> Render:
        with self._copy(source) as chart:
            for version in versions:
                try:
                    texts = helm_calls.without_lookup(self.plugin, chart.path, self.order, version)
                    break
                except PluginError as error:
                    if version == versions[-1] or "requires kubeVersion" not in str(error):
                        raise
        guess = f", and Kubernetes was taken to be {version.removesuffix('.0')}" if version else ""
        return replace(self._applied(texts), blind=f"{why}, so `lookup` found nothing{guess}")

    def _applied(self, texts: list[str]) -> Render:
        """Hooks do not go through a post-renderer."""
        if not any(MARK in text for text in texts):
            raise UnavailableError("its .helmignore hides the folders under templates/")
        texts = [text for text in texts if MARK not in text]
        hooks = [text for text in texts if self.decoder.is_hook(text)]
        manifest = "".join(f"---\n{text}" for text in texts if text not in hooks)
        if command := reveal(text_at(self.order.release, "postrender")):
            env = provider_env(self.provider, os.environ)
            done = commands.run([command], self.folder, env, manifest.encode())
            if done is None or done.code:
                how = "failed" if done else f"did not finish in {commands.deadline():.0f} s"
                raise UnavailableError(f"its post-renderer {how}")
            manifest = done.output.decode(errors="replace")
        return Render(self.decoder.objects(manifest), self.decoder.hooks(hooks))

    def _concealed(self, objects: tuple[Props, ...], chart: ChartCopy) -> tuple[Props, ...]:
        order = replace(self.order, values=lookups.without_secrets(self.order.values))

        def in_the_open() -> tuple[Props, ...]:
            try:
                texts = helm_calls.without_lookup(self.plugin, chart.path, order, "")
                return self._applied(texts).objects
            except (PluginError, UnavailableError):
                return ()

        public = [*chart.contents, *(f"{leaf}".encode() for leaf in leaves(order.values))]
        return lookups.concealed(objects, self.decoder.guarded, public, in_the_open)


def _reason(error: str) -> str:
    """Helm's errors may quote a secret, so only their kind and place are passed on."""
    if place := _TEMPLATE_PLACE.search(error):
        return f"{place[0]} fails with these values"
    if "schema" in error:
        return "the values do not meet the chart's schema"
    return "Helm could not load it"
