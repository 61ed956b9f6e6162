"""The Pulumi CLI's command line, read as the CLI reads it."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..model.run import Run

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
_FALSE = frozenset({"false", "f", "0", ""})


@dataclass(frozen=True)
class Flags:
    command: str
    given: Sequence[tuple[str, str]]
    env: Mapping[str, str]

    def _from_env(self, name: str) -> str | None:
        return self.env.get("PULUMI_OPTION_" + name.upper().replace("-", "_"))

    def values(self, name: str) -> tuple[str, ...]:
        from_env = next(csv.reader((self._from_env(name) or "").splitlines()), [])
        return (*from_env, *(value for flag, value in self.given if flag == name))

    def switch(self, name: str, *, default: bool = False) -> bool:
        given = [value for flag, value in self.given if flag == name]
        value = given[-1] if given else self._from_env(name)
        return default if value is None else value.lower() not in _FALSE

    def describe(self, *, refresh_by_default: bool = False) -> Run:
        both = self.values("target-replace")
        return Run(
            skip_preview=self.switch("skip-preview") or self.command == "watch",
            refresh=self.switch("refresh", default=refresh_by_default),
            ignore_protect=self.switch("ignore-protect"),
            replace=self.values("replace") + both,
            targets=self.values("target") + both,
            target_dependents=self.switch("target-dependents"),
            excludes=self.values("exclude"),
            exclude_dependents=self.switch("exclude-dependents"),
            env=self.env,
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
