"""What a test sees: a stack in memory, to deploy to and to propose edits of."""

import json
import os
import shlex
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from pulumi.runtime import Mocks

from ..assembly import build_judge
from ..messages.report import Report, not_read
from ..model.errors import GuardError
from ..model.plan import PreviewNotes
from ..model.resources import State
from ..model.run import Run, is_legacy
from ..model.urn import matches_target, stack_of
from ..model.values import conceal
from ..sources import files, flags, state
from ..verdict import config as pack_config
from ..verdict.approvals import KEY_PREFIX
from ..verdict.relay import Relay
from .diffs import Imitation
from .engine import Engine
from .monitor import Program, Project, run_program

Config = Mapping[str, object] | str | PathLike[str]
_FLAGS = {
    *("skip-preview", "refresh", "ignore-protect", "yes", "y", "replace", "target-replace"),
    *("target", "target-dependents", "exclude", "exclude-dependents", "run-program"),
}
_WHY_SEALED = "Fix: give the harness the output of `pulumi stack export --show-secrets`."


class UnseenWarning(UserWarning):
    """An edit was not refused, but part of it could not be checked."""


class Harness:
    def __init__(
        self,
        config: Config | None = None,
        *,
        project: str = "project",
        stack: str = "stack",
        on_report: Callable[[Report], None] | None = None,
    ) -> None:
        self.project = project
        self.stack = stack
        self.cli_version = "3.277.0"
        # Gives the outputs of other providers' resources and functions.
        self.mocks: Mocks | None = None
        self._config = _parsed(config or {})
        self._on_report = on_report
        self._stack_config: dict[str, str] = {}
        self._state = State()
        self._is_exported = False
        self._deploys = 0

    def configure(self, config: Config) -> None:
        """Take the pack's config: what `--policy-pack-config` takes, or the path of such a file."""
        self._config = _parsed(config)

    def set_config(self, key: str, value: object, *, secret: bool = False) -> None:
        """As `pulumi config set`. A value that is no string is stored as JSON."""
        text = value if isinstance(value, str) else json.dumps(value)
        self._stack_config[key] = conceal(text) if secret else text

    def approve(self, approval_id: str, reason: str) -> None:
        self.set_config(KEY_PREFIX + approval_id, reason)

    def deploy(self, source: Program | str | PathLike[str]) -> None:
        """Run a program as an update without the pack, or load a `pulumi stack export` file."""
        self._deploys += 1
        if callable(source):
            self._state = self._run(source, Run({}, preview=False))[0].state
            return
        self._state = state.from_document(files.read(source, state.unwrap))
        self._is_exported = True
        if self._state.resources:
            self.project, _, self.stack = stack_of(self._state.resources[0].urn).partition("/")

    def propose(
        self, program: Program, command: str = "up", *, config: Config | None = None
    ) -> Report:
        """What the pack says to `pulumi COMMAND` on `program`. Nothing is deployed."""
        __tracebackhide__ = True
        given = flags.parse(shlex.split(command), {})
        if given.command not in ("preview", "up") or not {f for f, _ in given.given} <= _FLAGS:
            names = ", ".join(f"--{flag}" for flag in sorted(_FLAGS - {"y"}))
            raise GuardError(f'the command must be "preview" or "up", with any of {names}.')
        run, parsed = given.describe({}), self._config if config is None else _parsed(config)
        engine, report = self._run(program, run, parsed)
        if given.command == "up" and not report.blocked:
            if given.switch("skip-preview"):
                # The pack runs that preview itself, and shows only part of what it finds.
                shown = Relay().show_from_preview([], engine.in_result)
                report = replace(report, findings=tuple(shown))
            update = replace(run, preview=False)
            report = _joined(report, self._run(program, update, parsed, engine.notes)[1])
        if self._on_report:
            self._on_report(report)
        if report.unseen and not report.blocked:
            warnings.warn("\n".join(report.unseen), UnseenWarning, stacklevel=2)
        return report

    def _run(
        self,
        program: Program,
        run: Run,
        config: pack_config.Config | None = None,
        notes: PreviewNotes | None = None,
    ) -> tuple[Engine, Report]:
        """With no config, the pack is off."""
        run = replace(run, legacy_engine=is_legacy(self.cli_version), offline=True, env=os.environ)
        world = Imitation(Path(), os.environ, "the test harness renders no chart")
        given = self._stack_config
        judge = build_judge(config or self._config, run, world, self._state, given, _WHY_SEALED)
        if notes:
            judge.learn_from_preview(notes)
        engine = Engine(judge, seed=self._deploys, guarded=config is not None)
        values = {key if ":" in key else f"{self.project}:{key}": given[key] for key in given}
        run_program(program, Project(self.project, self.stack, values, self.mocks), engine)
        engine.finish()
        urns = (*self._state.by_urn, *engine.results)
        for pattern in (*run.replace, *run.targets, *run.excludes):
            if not any(matches_target(pattern, urn) for urn in urns):
                raise GuardError(f"no resource has the URN {pattern}. Try **::NAME.")
        # What the harness deployed itself cannot have drifted, but no operator has run on it.
        own = set() if self._is_exported else {r.ref for r in self._state.resources}
        unread = [u for u in judge.unread if u.is_list or u.ref not in own]
        unseen = [*engine.unseen, *not_read(unread)]
        return engine, Report(tuple(engine.findings), tuple(dict.fromkeys(unseen)), bool(unseen))


def _parsed(config: Config) -> pack_config.Config:
    return pack_config.parse(config if isinstance(config, Mapping) else files.read(config))


def _joined(preview: Report, update: Report) -> Report:
    said = {(f.policy, f.approval_id or f.message) for f in preview.findings}
    more = (f for f in update.findings if (f.policy, f.approval_id or f.message) not in said)
    unseen = dict.fromkeys((*preview.unseen, *update.unseen))
    return Report((*preview.findings, *more), tuple(unseen), bool(unseen))
