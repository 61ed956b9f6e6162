"""One start of the pack: finds the CLI and the state, and builds the judge from them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..forecast.inventory import Inventory
from ..forecast.secrets import needs_secrets
from ..model.errors import GuardError
from ..model.run import Run
from ..rules.approvals import from_stack_config
from ..rules.config import Config
from ..rules.judge import Facts, Judge
from ..sources import engine
from ..sources.cluster import Cluster
from ..sources.engine import CallError, Engine
from ..sources.export import StackName, export, plain_config_keys
from ..sources.offline import Offline

_FIX_EXPORT = "Fix: make `pulumi stack export` work in the project's folder, without a prompt."
_FIX_SECRETS = (
    "Fix: make `pulumi stack export --show-secrets` work without a prompt. If you typed the "
    "passphrase, set PULUMI_CONFIG_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE_FILE."
)


@dataclass(frozen=True)
class Stack:
    """What the CLI says of the stack: by a call if it is recent, else in the environment."""

    name: StackName
    preview: bool
    config: Mapping[str, str] = field(repr=False)
    secret_keys: frozenset[str] = frozenset()
    told_by_call: bool = False


def stack_from_environment() -> Stack:
    env = os.environ
    name = StackName(
        *(env.get(f"PULUMI_{part}", "") for part in ("ORGANIZATION", "PROJECT", "STACK"))
    )
    preview = env.get("PULUMI_DRY_RUN") == "true"
    return Stack(name, preview, json.loads(env.get("PULUMI_CONFIG") or "{}"))


@dataclass(frozen=True)
class Session:
    judge: Judge
    cluster: Cluster | None = None


def open_session(config: Config, told: Stack | None) -> Session:
    """Never raises. What goes wrong becomes a finding, once there is Kubernetes to refuse."""
    run = Run(env=os.environ)
    try:
        cli = engine.find()
        stack = told or stack_from_environment()
        if config.is_off or not cli.runs_update(stack.name.stack):
            return _without_state(config, Facts(run))
        if not stack.name.stack:
            raise GuardError("the Pulumi CLI did not say which stack it is running.")
        run = cli.describe(preview=stack.preview, is_recent=stack.told_by_call)
        inventory, why_sealed = _read_state(cli, stack.name, config)
    except Exception as error:  # noqa: BLE001
        return _without_state(config, Facts(run, failure=error))
    approvals = _approvals(cli, stack)
    cluster = Cluster(cli, config.settings.kinds, live=config.settings.live_cluster)
    return Session(
        Judge(config, Facts(run, inventory, None, why_sealed, approvals), cluster), cluster
    )


def _approvals(cli: Engine, stack: Stack) -> dict[str, str]:
    approvals = from_stack_config(stack.config, stack.secret_keys)
    if stack.told_by_call or not approvals:
        return approvals
    secret_keys = frozenset(stack.config) - plain_config_keys(cli, stack.name)
    return from_stack_config(stack.config, secret_keys)


def _without_state(config: Config, facts: Facts) -> Session:
    return Session(Judge(config, facts, Offline("no update is running")))


def _read_state(cli: Engine, name: StackName, config: Config) -> tuple[Inventory, str]:
    """Decrypts only if a verdict can need it, and now: later, the update has begun to write."""
    kinds = config.settings.kinds
    try:
        inventory = Inventory(export(cli, name, kinds, secrets=False), kinds)
    except CallError as error:
        raise GuardError(f"{error}\n{_FIX_EXPORT}") from None
    if not needs_secrets(inventory):
        return inventory, ""
    try:
        return Inventory(export(cli, name, kinds, secrets=True), kinds), ""
    except GuardError as error:
        return inventory, f"{error}\n{_FIX_SECRETS}"
