"""The Pulumi CLI's command line, read as the CLI reads it."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence

from ..model.frozen import dataclass
from ..model.run import NO_DRY_RUNS, Run

# Flags that take the next word. `--refresh` and the like take a value only after `=`.
_VALUED_NAMES = """client coherence-window color config config-file cwd event-log exclude exec-agent
    exec-kind import-file memprofilerate message otel-traces output parallel plan policy-pack
    policy-pack-config profiling replace save-plan secrets-provider stack target target-replace
    target-snippet tracing tracing-header verbose"""
_VALUED = frozenset(_VALUED_NAMES.split())
_SHORT = {
    "C": "cwd",
    "c": "config",
    "f": "skip-preview",
    "m": "message",
    "p": "parallel",
    "r": "refresh",
    "s": "stack",
    "t": "target",
    "v": "verbose",
    "x": "exclude",
}
_TRUE = frozenset({"1", "t", "T", "true", "True", "TRUE"})
# One line of CSV, as strict as Go's reader.
_FIELD = r'(?:"(?:[^"]|"")*"|[^",\r\n]*)'
_RECORD = re.compile(rf"[\r\n]*({_FIELD}(?:,{_FIELD})*)(?:\r?\n|\Z)")
OPTION_PREFIX = "PULUMI_OPTION_"


def variable_for(flag: str) -> str:
    """Returns the environment variable that stands for a flag, from CLI 3.208."""
    return OPTION_PREFIX + flag.upper().replace("-", "_")


@dataclass(frozen=True)
class Flags:
    command: str
    given: Sequence[tuple[str, str]]
    # The variables that stand for flags.
    env: Mapping[str, str]

    def _from_env(self, name: str) -> str:
        return self.env.get(variable_for(name), "")

    def _given(self, name: str) -> list[str]:
        return [value for flag, value in self.given if flag == name]

    def values(self, name: str) -> tuple[str, ...]:
        text = self._from_env(name)
        record = _RECORD.match(text)
        return (*(next(csv.reader([record[1]])) if record else [text]), *self._given(name))

    def text(self, name: str) -> str:
        return [self._from_env(name), *self._given(name)][-1]

    def switch(self, name: str) -> bool:
        given = self._given(name)
        return given[-1] in _TRUE if given else self._from_env(name).lower() in ("true", "1")

    def describe(self, env: Mapping[str, str], *, refresh_by_default: bool = False) -> Run:
        both, refresh = self.values("target-replace"), self.text("refresh")
        # Nothing shows which resources are a snippet's, so every one counts as targeted.
        targets = () if self.values("target-snippet") else self.values("target") + both
        return Run(
            dry_runs=env.get(NO_DRY_RUNS, "").lower() not in ("true", "1"),
            refresh=refresh in _TRUE if refresh else refresh_by_default,
            ignore_protect=self.switch("ignore-protect"),
            replace=self.values("replace") + both,
            targets=targets,
            target_dependents=self.switch("target-dependents"),
            excludes=self.values("exclude"),
            exclude_dependents=self.switch("exclude-dependents"),
            env=env,
        )


def parse(arguments: Sequence[str], env: Mapping[str, str]) -> Flags:
    words = iter(arguments)
    given: list[tuple[str, str]] = []
    positional: list[str] = []
    for word in words:
        if word == "--":
            break
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            value = value if equals else next(words, "") if name in _VALUED else "true"
            given.append((name, value))
        elif word.startswith("-"):
            given += _short_flags(word[1:], words)
        else:
            positional.append(word)
    return Flags(positional[0] if positional else "", given, env)


def _short_flags(letters: str, words: Iterator[str]) -> Iterator[tuple[str, str]]:
    for index, letter in enumerate(letters):
        name, rest = _SHORT.get(letter, letter), letters[index + 1 :]
        if rest.startswith("=") or name in _VALUED:
            yield name, rest.removeprefix("=") if rest else next(words, "")
            return
        yield name, "true"
