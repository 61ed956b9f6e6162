"""One start of the pack: finds the CLI and the state, and builds the judge from them."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path

from ..assembly import build_judge
from ..forecast.engine.secrets import needs_secrets
from ..forecast.objects.table import take_stock
from ..model.errors import GuardError
from ..model.frozen import dataclass
from ..model.resources import State
from ..model.run import Run
from ..model.values import conceal
from ..sources import cli
from ..sources.export import StackName, export, plain_config_keys
from ..sources.live import Live
from ..sources.offline import Offline
from ..verdict.approvals import from_stack_config
from ..verdict.config import Config
from ..verdict.judge import Judge

_FIX_EXPORT = "Fix: make `pulumi stack export` work in the project's folder, without a prompt."
_FIX_SECRETS = (
    "Fix: make `pulumi stack export --show-secrets` work without a prompt. If you typed the "
    "passphrase, set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE."
)


@dataclass(frozen=True)
class Announced:
    """What the CLI says of the stack: by a call if it is recent, else in the environment."""

    name: StackName
    preview: bool
    config: Mapping[str, str] = field(repr=False)
    by_call: bool = False


def _from_environment() -> Announced:
    env = os.environ
    name = StackName(*(env.get(f"PULUMI_{p}", "") for p in ("ORGANIZATION", "PROJECT", "STACK")))
    config = json.loads(env.get("PULUMI_CONFIG") or "{}")
    return Announced(name, env.get("PULUMI_DRY_RUN") == "true", config)


def refreshes_first() -> bool:
    """A refresh writes to the state before the pack is asked anything."""
    try:
        return cli.find().describe(preview=False, is_recent=True).refresh
    except Exception:  # noqa: BLE001 - `open_session` meets the same fault, and reports it
        return False


def open_session(config: Config, told: Announced | None) -> Judge:
    """What goes wrong becomes a finding, once there is Kubernetes to refuse."""
    run, failure = Run(os.environ), None
    try:
        starter, stack = cli.find(), told or _from_environment()
        if not config.is_off and starter.runs_update(stack.name.stack):
            if not stack.name.stack:
                raise GuardError("the Pulumi CLI did not say which stack it is running.")
            run = starter.describe(preview=stack.preview, is_recent=stack.by_call)
            return _with_state(config, run, starter, stack)
    except Exception as error:  # noqa: BLE001
        failure = error
    return build_judge(config, run, Offline(Path(), os.environ, "no update is running"), failure)


def _with_state(config: Config, run: Run, starter: cli.Cli, stack: Announced) -> Judge:
    """Decrypts only if a verdict can need it, and now: later, the update has begun to write."""
    kinds, values = config.settings.kinds, stack.config

    def hides_too_much(state: State) -> bool:
        return needs_secrets(take_stock(state, config.settings.listed))

    def sealed(enough: Callable[[State], bool] | None = None) -> State:
        try:
            return export(starter, stack.name, kinds, secrets=False, enough=enough)
        except cli.CallError as error:
            raise GuardError(f"{error}\n{_FIX_EXPORT}") from None

    world = Live(starter, stack.name, kinds, reads=config.settings.live_cluster)
    state = sealed(enough=hides_too_much)
    if from_stack_config(values) and not stack.by_call:
        plain = plain_config_keys(starter, stack.name)
        values = {key: text if key in plain else conceal(text) for key, text in values.items()}
    why_sealed = ""
    if hides_too_much(state):
        # Two large states at once would be the peak of the pack's memory.
        del state
        try:
            state = export(starter, stack.name, kinds, secrets=True)
        except GuardError as error:
            state, why_sealed = sealed(), f"{error}\n{_FIX_SECRETS}"
    return build_judge(config, run, world, state, values, why_sealed)
