"""Builds the judge, for the pack, the command and the test harness alike."""

from collections.abc import Mapping
from functools import partial

from .forecast.engine.known import at_the_start
from .forecast.objects.table import take_stock
from .forecast.safeguards import Safeguards
from .model.findings import Finding, Ruling
from .model.kinds import is_kubernetes
from .model.resources import State
from .model.run import Run
from .model.world import World
from .rules import setup
from .verdict.approvals import from_stack_config
from .verdict.config import Config
from .verdict.judge import Judge
from .verdict.ledger import Ledger


def _word(runtime: str, ruling: Ruling) -> Finding:
    from .messages import findings, languages

    return findings.word(languages.spelling_of(runtime), ruling)


def build_judge(
    config: Config,
    run: Run,
    world: World,
    state: State | Exception | None = None,
    stack_config: Mapping[str, str] | None = None,
    why_sealed: str = "",
) -> Judge:
    """`state` may be the reason why it is missing, or None where no update is to be judged."""
    ledger = Ledger(config, from_stack_config(stack_config or {}), run.preview and run.dry_runs)
    failure = setup.failure(state) if isinstance(state, Exception) else None
    known, has_kubernetes = None, False
    if isinstance(state, State):
        known = at_the_start(take_stock(state, config.settings.listed), run)
        has_kubernetes = any(is_kubernetes(r.type) for r in state.resources)
    return Judge(
        ledger,
        run,
        world,
        partial(_word, run.runtime),
        known,
        Safeguards(known, world) if known else None,
        failure,
        why_sealed,
        has_kubernetes,
    )
