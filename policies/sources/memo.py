"""Remembers the answers of the plugin, so that no question is asked twice."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from .plugin import NotInstalledError, UnavailableError

T = TypeVar("T")


class Memo(Generic[T]):
    def __init__(self) -> None:
        self.answers: dict[Hashable, T] = {}
        self._failures: dict[Hashable, UnavailableError] = {}

    def get(self, key: Hashable, ask: Callable[[], T]) -> T:
        """Returns the answer for `key`, and calls `ask` only the first time.

        If that call fails, later calls raise the same error. A missing plugin is the exception,
        since the CLI may yet download it.
        """
        if key in self._failures:
            raise self._failures[key]
        if key not in self.answers:
            try:
                self.answers[key] = ask()
            except NotInstalledError:
                raise
            except UnavailableError as error:
                self._failures[key] = error
                raise
        return self.answers[key]
