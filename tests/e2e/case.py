"""A case: one function that declares the program before and after an edit, and a verdict."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from tools.toolbox import NEW_CLI, OLD_CLI

# What the edit does with no pack. `--unguarded` checks it.
LOST = "an object is deleted"
FAILS = "the update fails"
ABANDONS = "a StatefulSet's claims are left behind"
STARTS_EMPTY = "a StatefulSet that was gone comes back on new claims"
BY_OPERATOR = "nothing, as its operator does not run here"
PRUNES = "stored objects lose fields"
RELEASES = "a volume is released from its claim, or reclaimed"
HARMLESS = "nothing is lost"


@dataclass(frozen=True)
class Verdict:
    # The policies that refuse it, in the preview and in an update that skips its preview.
    preview: tuple = ()
    update: tuple = ()
    advisory: tuple = ()
    says: tuple = ()
    unguarded: str = HARMLESS


def refuse(policy, *says, unguarded=LOST):
    return Verdict((policy,), (policy,), (), says, unguarded)


def refuse_in_update(policy, *says, unguarded=LOST):
    return Verdict((), (policy,), ("undecided-change",), says, unguarded)


def allow(advisory=None, *says):
    return Verdict(advisory=(advisory,) if advisory else (), says=says)


def wait():
    return allow("undecided-change", "The update will decide")


@dataclass(frozen=True)
class Case:
    program: Callable
    verdict: Verdict
    cli: str = NEW_CLI
    config: dict | None = None
    # Each takes the Trial: before the edit, for the edit's flags, and after the refusal.
    prepare: Callable | None = None
    flags: Callable | None = None
    route: Callable | None = None
    # Allowed only because the pack rewrites it, so that it fails without the pack.
    remedied: bool = False
    # Also put to `k8s-guard check`.
    with_plan: bool = False
    # The policy that comes close to reporting it, and must not.
    spares: str = ""
    # It changes its process or its folder, so it cannot be deployed together with others.
    alone: bool = False
    # Its program fails in a preview, and not in an update.
    has_no_preview: bool = False
    # Why the local harness cannot express it.
    real_only: str = ""
    # It is harmless, but the harness has to guess what another provider does, and refuses it.
    harness_refuses: bool = False

    @property
    def replays(self):
        """Whether the local harness gives its whole verdict."""
        module = self.program.__module__.rpartition(".")[2]
        helm = (
            module.startswith(("release", "charts")) or "release" in self.program.__code__.co_names
        )
        return not (self.prepare or self.real_only or helm)

    @property
    def id(self):
        return self.program.__name__ + ("-old-cli" if self.cli == OLD_CLI else "")


CASES = []


def case(verdict, *, old=None, **more):
    """`old` is the verdict on CLI 3.125, or True for the same one, less its route."""

    def register(program):
        if verdict:
            CASES.append(Case(program, verdict, **more))
        if old is True:
            CASES.append(Case(program, verdict, **more | {"route": None}, cli=OLD_CLI))
        elif old:
            CASES.append(Case(program, old, **more, cli=OLD_CLI))
        return program

    return register


def stages(count):
    """The route that deploys the program's next stages, one update each."""

    def follow(trial):
        for stage in range(2, 2 + count):
            trial.deploy(stage)

    return follow


def load_all():
    package = importlib.import_module(f"{__package__}.cases")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return CASES
