"""The world where there is no provider plugin to ask."""

from dataclasses import dataclass

from ..model.answers import Unreadable
from .kubeconfig import Kubeconfigs


@dataclass(frozen=True, repr=False)
class Offline(Kubeconfigs):
    """Reads kubeconfigs, and answers every other question with `Unreadable(reason)`."""

    reason: str

    def read(self, *_: object, **__: object) -> Unreadable:
        return Unreadable(self.reason, is_fault=False)

    def peek(self, *_: object) -> None:
        return None

    list_objects = read
    diff = read
    refresh = read
    state = read
    history = read
    render = read
