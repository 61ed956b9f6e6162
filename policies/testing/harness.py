"""The harness's public API: a stack in memory, to which a test deploys and proposes edits."""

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
from ..model.cli_features import CliFeatures
from ..model.errors import GuardError
from ..model.findings import Finding
from ..model.kinds import CLAIM
from ..model.plan import PreviewNotes
from ..model.resources import State
from ..model.run import Run
from ..model.urn import matches_target, stack_of
from ..model.values import mark_secret
from ..model.world import FailedRead
from ..sources import files, flags, state
from ..verdict import config as pack_config
from ..verdict.approvals import KEY_PREFIX
from ..verdict.relay import Relay
from .diffs import Imitation
from .engine import Engine
from .monitor import Project
from .program import Program, run_program

Config = Mapping[str, object] | str | PathLike[str]

_SUPPORTED_FLAGS = {
    "exclude",
    "exclude-dependents",
    "ignore-protect",
    "refresh",
    "replace",
    "run-program",
    "skip-preview",
    "target",
    "target-dependents",
    "target-replace",
    "y",
    "yes",
}
_FIX_FOR_ENCRYPTED = "Fix: give the harness the output of `pulumi stack export --show-secrets`."


class UnseenWarning(UserWarning):
    """An edit was not refused, but part of it could not be checked."""


class Harness:
    """A stack in memory. `deploy` sets its state, and `propose` judges an edit against that."""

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
        # The mocks give the outputs of other providers' resources and functions.
        self.mocks: Mocks | None = None
        self._config = _parse_config(config or {})
        self._on_report = on_report
        self._stack_config: dict[str, str] = {}
        self._state = State()
        self._has_loaded_export = False
        self._deploy_count = 0

    def configure(self, config: Config) -> None:
        """Sets the pack's config: the JSON that `--policy-pack-config` takes, or a path to it."""
        self._config = _parse_config(config)

    def set_config(self, key: str, value: object, *, secret: bool = False) -> None:
        """Sets stack config, like `pulumi config set`. A value that is no string becomes JSON."""
        text = value if isinstance(value, str) else json.dumps(value)
        self._stack_config[key] = mark_secret(text) if secret else text

    def approve(self, approval_id: str, reason: str) -> None:
        self.set_config(KEY_PREFIX + approval_id, reason)

    def deploy(self, source: Program | str | PathLike[str]) -> None:
        """Runs a program as an update without the pack, or loads a `pulumi stack export` file."""
        self._deploy_count += 1
        if callable(source):
            engine, _ = self._run(source, Run({}, preview=False))
            self._state = engine.state
            return
        self._state = state.from_document(files.read(source, state.unwrap))
        self._has_loaded_export = True
        if self._state.resources:
            self.project, _, self.stack = stack_of(self._state.resources[0].urn).partition("/")

    def propose(
        self, program: Program, command: str = "up", *, config: Config | None = None
    ) -> Report:
        """Returns what the pack says to `pulumi COMMAND` on `program`. Nothing is deployed.

        Like the real CLI, `up` runs a preview, and then an update unless the preview is refused.
        """
        __tracebackhide__ = True
        command_line = _parse_command(command)
        preview = command_line.describe({})
        parsed_config = self._config if config is None else _parse_config(config)

        engine, report = self._run(program, preview, parsed_config)
        if command_line.command == "up" and not report.blocked:
            if command_line.switch("skip-preview"):
                # The pack runs the skipped preview itself, and shows only some of its findings.
                shown = Relay().show_from_preview([], engine.in_result)
                report = replace(report, findings=tuple(shown))
            update = replace(preview, preview=False)
            _, update_report = self._run(program, update, parsed_config, engine.notes)
            report = _merge_reports(report, update_report)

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
        """Runs one preview or update of the program. The pack is off if `config` is None."""
        run = replace(run, cli=CliFeatures.of(self.cli_version), offline=True, env=os.environ)
        judge = build_judge(
            config=config or self._config,
            run=run,
            sources=Imitation(Path(), os.environ, reason="the test harness renders no chart"),
            state=self._state,
            stack_config=self._stack_config,
            why_encrypted=_FIX_FOR_ENCRYPTED,
        )
        if notes:
            judge.learn_from_preview(notes)
        engine = Engine(judge, seed=self._deploy_count, guarded=config is not None)
        run_program(program, self._describe_project(), engine)
        engine.finish()
        _require_flags_to_match(run, urns=[*self._state.by_urn, *engine.results])

        failures = [failure for failure in judge.failed_reads if self._is_worth_reporting(failure)]
        unseen = _unique([*engine.unseen, *not_read(failures)])
        report = Report(
            findings=tuple(engine.findings),
            unseen=unseen,
            has_unchecked_change=bool(unseen) or judge.rulings.has_gaps,
        )
        return engine, report

    def _describe_project(self) -> Project:
        """Returns what a program sees. A config key with no namespace gets the project's name."""
        config = {}
        for key, value in self._stack_config.items():
            full_key = key if ":" in key else f"{self.project}:{key}"
            config[full_key] = value
        return Project(name=self.project, stack=self.stack, config=config, mocks=self.mocks)

    def _is_worth_reporting(self, failure: FailedRead) -> bool:
        """True if a cluster could have told the pack more than the harness's state does.

        An object that the harness has deployed cannot have drifted, unlike one from an export.
        But no operator has run in the harness, so the objects that operators make are missing.
        """
        if self._has_loaded_export or failure.is_of_what_no_state_has:
            return True
        # A claim that a workload mounts exists only if the harness has deployed that claim.
        is_mounted_claim = failure.ref.kind == CLAIM and failure.item.declared_by is not None
        if is_mounted_claim:
            return False
        return all(entry.ref != failure.ref for entry in self._state.resources)


def _parse_config(config: Config) -> pack_config.Config:
    if isinstance(config, Mapping):
        return pack_config.parse(config)
    return pack_config.parse(files.read(config))


def _parse_command(command: str) -> flags.Flags:
    """Parses a command such as "up --refresh". Raises a GuardError if the harness cannot run it."""
    __tracebackhide__ = True
    parsed = flags.parse(shlex.split(command), {})
    are_flags_supported = all(name in _SUPPORTED_FLAGS for name, _ in parsed.given)
    if parsed.command not in ("preview", "up") or not are_flags_supported:
        names = ", ".join(f"--{flag}" for flag in sorted(_SUPPORTED_FLAGS - {"y"}))
        raise GuardError(f'the command must be "preview" or "up", with any of {names}.')
    return parsed


def _require_flags_to_match(run: Run, urns: list[str]) -> None:
    """Raises a GuardError if a `--replace`, `--target` or `--exclude` matches no resource."""
    for pattern in (*run.replace, *run.targets, *run.excludes):
        if not any(matches_target(pattern, urn) for urn in urns):
            raise GuardError(f"no resource has the URN {pattern}. Try **::NAME.")


def _merge_reports(preview: Report, update: Report) -> Report:
    """Returns the preview's report, with whatever only the update has found added."""

    def identity(finding: Finding) -> tuple[str, str]:
        return finding.policy, finding.approval_id or finding.message

    in_preview = {identity(finding) for finding in preview.findings}
    only_in_update = [finding for finding in update.findings if identity(finding) not in in_preview]
    unseen = _unique([*preview.unseen, *update.unseen])
    return Report(
        findings=(*preview.findings, *only_in_update),
        unseen=unseen,
        has_unchecked_change=bool(unseen) or update.has_unchecked_change,
    )


def _unique(sentences: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(sentences))
