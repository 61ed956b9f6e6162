"""Runs `pulumi preview` from inside a running preview or update, for the same stack and flags."""

import json
import threading
from dataclasses import dataclass

from ..model.plan import EnginePlan
from ..model.run import NO_DRY_RUNS
from ..model.urn import is_root_stack, name_of
from ..model.values import Value, text_at
from . import commands, flags, plan, report_file
from .cli import Cli, why_failed
from .engine_plan import engine_plan
from .export import StackName

# A pack that starts with this variable judges nothing. It sends the engine to this port instead.
PORT_VARIABLE = "K8S_GUARD_PREVIEW_PORT"

# The flags that decide which steps an update takes, and that `pulumi preview` takes too.
# `--cwd` and `--config` are left out: they have had their effect on the folder and its files.
_PASSED_ON = (
    "client",
    "exec-kind",
    "config-file",
    "policy-pack",
    "policy-pack-config",
    "parallel",
    "target",
    "target-dependents",
    "exclude",
    "exclude-dependents",
    "replace",
    "target-replace",
    "refresh",
    "run-program",
    "ignore-protect",
    "disable-integrity-checking",
    "skip-config-validation",
    "skip-plugin-pre-install",
)
_OWN_FLAGS = ("--json", "--show-replacement-steps", "--show-reads", "--non-interactive")


@dataclass(frozen=True, repr=False)
class PreviewOutput:
    """What the command has printed, and its exit code."""

    finished: commands.Finished
    # The JSON of the preview. None if the CLI gave up before it began.
    document: Value

    @property
    def plan(self) -> EnginePlan:
        return engine_plan(self.document)

    @property
    def errors(self) -> list[str]:
        """The engine's errors. They may quote a value, so they are for the terminal alone."""
        return [text_at(error, "message").strip() for error in self._errors]

    @property
    def failed_resources(self) -> list[str]:
        """The names of the resources whose step has failed."""
        names = []
        for error in self._errors:
            urn = text_at(error, "urn")
            if urn and not is_root_stack(urn) and name_of(urn) not in names:
                names.append(name_of(urn))
        return names

    @property
    def failure(self) -> str:
        """Says why the preview ended early. It quotes the CLI only if no program has started."""
        if self.failed_resources:
            return f'`pulumi preview` failed at "{self.failed_resources[0]}".'
        if self.document is not None:
            return "`pulumi preview` failed."
        return f"`pulumi preview` failed: {why_failed(self.finished)}"

    @property
    def _errors(self) -> list[Value]:
        return plan.errors_in(self.document)


def run(
    cli: Cli, stack: StackName, port: int, stop: threading.Event, *, dry_runs: bool
) -> PreviewOutput:
    """Previews the stack. Its engine asks the server on `port` in place of a new pack."""
    command = [cli.binary, "preview", f"--stack={stack.short}", *_OWN_FLAGS]
    command += [f"--{name}={value}" for name, value in cli.flags.given if name in _PASSED_ON]
    env = _environment(cli)
    env[PORT_VARIABLE] = str(port)
    if not dry_runs:
        env[NO_DRY_RUNS] = "true"
    finished = commands.run(command, cli.cwd, env, until=stop)
    return PreviewOutput(finished, _document(finished.output))


def _environment(cli: Cli) -> dict[str, str]:
    """Returns the CLI's own environment, without the variables that are not for this preview."""
    passed_on = {flags.variable_for(name) for name in _PASSED_ON}
    env = {
        name: value
        for name, value in cli.process.environ().items()
        if name in passed_on or not name.startswith(flags.OPTION_PREFIX)
    }
    env.pop(report_file.VARIABLE, None)
    # This variable turns `--json` into a stream of events.
    env.pop("PULUMI_ENABLE_STREAMING_JSON_PREVIEW", None)
    env["PULUMI_SKIP_UPDATE_CHECK"] = "true"
    return env


def _document(output: bytes) -> Value:
    """Returns the preview's JSON. The CLI may print lines before it, as when it gets a pack."""
    text = "\n" + output.decode(errors="replace")
    try:
        # The JSON is indented, so only its first line is a bare `{`.
        start = text.rindex("\n{\n") + 1
        document, _end = json.JSONDecoder().raw_decode(text, start)
    except ValueError:
        return None
    return document
