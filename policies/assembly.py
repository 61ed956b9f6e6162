"""Builds the judge, for the pack, the command and the test harness alike."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from .forecast.forecast import Forecast
from .messages import findings, languages
from .model.answers import Sources
from .model.kinds import is_kubernetes
from .model.resources import State
from .model.run import Run
from .model.world import World
from .rules import setup
from .verdict.approvals import from_stack_config
from .verdict.config import Config
from .verdict.judge import Judge
from .verdict.rulings import Rulings


def build_judge(
    config: Config,
    run: Run,
    sources: Sources,
    state: State | Exception | None = None,
    stack_config: Mapping[str, str] | None = None,
    why_encrypted: str = "",
) -> Judge:
    """Returns the judge of one run.

    `state` is an exception if the state could not be read, and None if there is no update to judge.
    """
    run = replace(run, stack_config=stack_config or {})
    world = World(sources)
    forecast = None
    failure = None
    has_something_to_guard = False
    if isinstance(state, State):
        forecast = Forecast(config.settings.inventory_of(state), run, world)
        has_kubernetes = any(is_kubernetes(entry.type) for entry in state.resources)
        has_something_to_guard = has_kubernetes or bool(forecast.inventory.cloud_resources)
    elif state is not None:
        failure = setup.failure(state)
    stack_approvals = from_stack_config(run.stack_config)
    return Judge(
        rulings=Rulings(config, stack_approvals, has_dry_run=run.preview and run.dry_runs),
        run=run,
        world=world,
        to_finding=partial(findings.format_finding, languages.language_of(run.runtime)),
        forecast=forecast,
        failure=failure,
        why_encrypted=why_encrypted,
        has_something_to_guard=has_something_to_guard,
    )
