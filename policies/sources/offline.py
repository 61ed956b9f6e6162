"""The world where there is no provider plugin to ask."""

from dataclasses import dataclass

from ..model.answers import Unreadable
from ..model.values import Props
from . import yaml_text
from .kubeconfig import Kubeconfigs


@dataclass(frozen=True, repr=False)
class Offline(Kubeconfigs):
    """Reads kubeconfigs, and answers every other question with `Unreadable(reason)`."""

    reason: str

    def read(self, *_: object, **__: object) -> Unreadable:
        return Unreadable(self.reason, is_fault=False)

    def peek(self, *_: object) -> None:
        return None

    def parse_yaml(self, text: str) -> Props | None:
        return yaml_text.load_map(text)

    list_objects = read
    list_namespace = read
    diff = read
    refresh = read
    state = read
    history = read
    render = read
