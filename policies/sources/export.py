"""The stack's previous state, asked of the very CLI that is running the update."""

import json
import time
from collections.abc import Callable
from typing import TypeVar

from ..model.errors import GuardError
from ..model.frozen import dataclass
from ..model.kinds import Kind
from ..model.resources import State
from . import state
from .cli import CallError, Cli

T = TypeVar("T")

_TRIES = 3
_PAUSE = 0.3
_DIY_ORGANIZATION = "organization"


@dataclass(frozen=True)
class StackName:
    organization: str
    project: str
    stack: str

    @property
    def in_its_project(self) -> str:
        """The name to give `--stack` in the project's folder. Any DIY backend takes a bare one."""
        if self.organization in ("", _DIY_ORGANIZATION):
            return self.stack
        return f"{self.organization}/{self.project}/{self.stack}"


def export(
    cli: Cli,
    name: StackName,
    guarded: frozenset[Kind],
    *,
    secrets: bool,
    enough: Callable[[State], bool] | None = None,
) -> State:
    """Only its first entries, if those are `enough`."""
    arguments = ["stack", "export", *(["--show-secrets"] if secrets else [])]
    return _by_any_spelling(name, lambda stack: _read(cli, [*arguments, *stack], guarded, enough))


def plain_config_keys(cli: Cli, name: StackName) -> frozenset[str]:
    """The keys that are surely no secret. An old CLI hands a pack its config without the marks."""
    file = cli.flags.text("config-file")
    command = ["config", "--json", *([f"--config-file={file}"] if file else [])]
    try:
        listed = json.loads(_by_any_spelling(name, lambda stack: cli.call([*command, *stack])))
    except (GuardError, ValueError):
        return frozenset()
    return frozenset(key for key, entry in listed.items() if not entry.get("secret"))


def _by_any_spelling(name: StackName, ask: Callable[[list[str]], T]) -> T:
    """A DIY backend of the legacy layout takes only the bare name."""
    full = f"{name.organization or _DIY_ORGANIZATION}/{name.project}/{name.stack}"
    try:
        return ask(["--stack", full])
    except CallError:
        if name.organization not in ("", _DIY_ORGANIZATION):
            raise
        return ask(["--stack", name.stack])


def _read(
    cli: Cli, arguments: list[str], guarded: frozenset[Kind], enough: Callable[[State], bool] | None
) -> State:
    """Tried again if it is cut off, as it is when it meets a refresh that is writing."""
    failure = CallError("`pulumi stack export` gave JSON that is cut off or malformed.")
    for _ in range(_TRIES):
        try:
            output = cli.call(arguments)
            if enough and enough(first := state.opening(output, guarded)):
                return first
            text = output.decode()
            del output
            return state.from_document(json.loads(text, object_hook=state.pruning_hook(guarded)))
        except CallError as error:
            if "EOF" not in str(error) and "unexpected end" not in str(error):
                raise
            failure = error
        except ValueError:
            pass
        time.sleep(_PAUSE)
    raise failure
