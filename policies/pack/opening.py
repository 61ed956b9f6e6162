"""Opens the session: finds the CLI and the state, and builds the judge from them."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..assembly import build_judge
from ..forecast.engine.secrets import needs_secrets
from ..forecast.objects.table import take_stock
from ..model.errors import GuardError
from ..model.resources import State
from ..model.run import Run
from ..model.values import conceal
from ..sources import cli
from ..sources.export import StackName, export, plain_config_keys
from ..sources.live import Live
from ..sources.offline import Offline
from ..sources.receipt import Receipt
from ..verdict.approvals import from_stack_config
from ..verdict.config import Config
from ..verdict.judge import Judge
from .calls import Calls
from .own_preview import Previewer
from .protocol import Announced
from .session import Session

_ALWAYS_REGISTER_A_STACK = ("python", "nodejs", "bun", "yaml")
_FIX_EXPORT = "Fix: make `pulumi stack export` work in the project's folder, without a prompt."
_FIX_SECRETS = (
    "Fix: make `pulumi stack export --show-secrets` work without a prompt. If you typed the "
    "passphrase, set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE."
)


def starts_with_a_refresh() -> bool:
    try:
        return cli.find().describe(preview=False, is_recent=True).refresh
    except Exception:  # noqa: BLE001 - `open_session` meets the same fault, and reports it
        return False


def must_preview_before_the_program() -> bool:
    """True if the pack's own preview cannot wait for the update's first resource.

    It waits where it can, because only from then on does the first Ctrl-C reach the pack. But some
    SDKs cannot run an inline program twice at once. And a Go, .NET or Java program can return
    before it has started its SDK, so that there is no first resource.
    """
    try:
        starter = cli.find()
        return starter.is_inline or starter.project.runtime not in _ALWAYS_REGISTER_A_STACK
    except Exception:  # noqa: BLE001 - `open_session` meets the same fault, and reports it
        return False


def open_session(config: Config, stack: Announced, cancelled: threading.Event) -> Session:
    """Opens the session.

    A failure is reported at the first Kubernetes resource, so that other stacks are not blocked.
    """
    run, failure = Run(os.environ), None
    try:
        starter = cli.find()
        if not config.is_off and starter.runs_update(stack.name.stack):
            if not stack.name.stack:
                raise GuardError("the Pulumi CLI did not say which stack it is running.")
            run = starter.describe(preview=stack.preview, is_recent=stack.by_call)
            return _with_state(config, run, starter, stack, cancelled)
    except Exception as error:  # noqa: BLE001
        failure = error
    world = Offline(Path(), os.environ, "no update is running")
    return Session(Calls(build_judge(config, run, world, failure)))


def _with_state(
    config: Config, run: Run, starter: cli.Cli, stack: Announced, cancelled: threading.Event
) -> Session:
    state, why_sealed = _read_state(config, starter, stack.name)
    values = stack.config
    # An old CLI does not say which values are secret, and an approval's reason is printed.
    if from_stack_config(values) and not stack.by_call:
        plain = plain_config_keys(starter, stack.name)
        values = {key: text if key in plain else conceal(text) for key, text in values.items()}

    def judge_of(judged: Run) -> Judge:
        world = Live(starter, stack.name, config.settings.kinds, reads=config.settings.live_cluster)
        return build_judge(config, judged, world, state, values, why_sealed)

    def preview_judge(dry_runs: bool) -> Judge:
        return judge_of(replace(run, preview=True, dry_runs=dry_runs))

    previewer = Previewer(starter, stack.name, preview_judge, cancelled)
    return Session(Calls(judge_of(run)), previewer, Receipt(starter, config.fingerprint))


def _read_state(config: Config, starter: cli.Cli, stack: StackName) -> tuple[State, str]:
    """Returns the state, and the reason if the secrets that it needs could not be decrypted.

    It decrypts only if a verdict can need it, and now: later, the update has begun to write.
    """
    kinds = config.settings.kinds

    def must_decrypt(state: State) -> bool:
        return needs_secrets(take_stock(state, config.settings.listed))

    def encrypted(enough: Callable[[State], bool] | None = None) -> State:
        try:
            return export(starter, stack, kinds, secrets=False, enough=enough)
        except cli.CallError as error:
            raise GuardError(f"{error}\n{_FIX_EXPORT}") from None

    state = encrypted(enough=must_decrypt)
    if not must_decrypt(state):
        return state, ""
    # Two large states at once would be the peak of the pack's memory.
    del state
    try:
        return export(starter, stack, kinds, secrets=True), ""
    except GuardError as error:
        return encrypted(), f"{error}\n{_FIX_SECRETS}"
