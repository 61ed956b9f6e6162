"""The world where there is no provider plugin to ask."""

from ..model.frozen import dataclass
from ..model.world import Unreadable
from .kubeconfig import Kubeconfigs


@dataclass(frozen=True, repr=False)
class Offline(Kubeconfigs):
    reason: str

    def read(self, *_: object, **__: object) -> Unreadable:
        return Unreadable(self.reason)

    items = diff = refresh = state = history = render = read
