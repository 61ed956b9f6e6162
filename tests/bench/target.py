"""What each part of the benchmark returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    what: str
    measured: float
    limit: float
    unit: str

    @property
    def is_met(self):
        return self.measured <= self.limit

    def __str__(self):
        verdict = "met" if self.is_met else "MISSED"
        return (
            f"{verdict:6}  {self.what}: {self.measured:.2f}, at most {self.limit:.2f} {self.unit}"
        )
