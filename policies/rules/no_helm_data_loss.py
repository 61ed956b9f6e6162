"""A Helm install or upgrade that deletes or shrinks a guarded object."""

from ..model.effects import ADVISED, Fate
from .policy import Policy

_ADVISED = (Fate.UNDECIDED, *ADVISED)

POLICY = Policy(
    name="no-helm-data-loss",
    description="Helm installs and upgrades must not delete or shrink objects that hold data.",
    remediation=(
        "Annotate the live claim with helm.sh/resource-policy=keep before the upgrade, "
        "or keep the values that hold it in the chart."
    ),
    severity="critical",
    reports=lambda effect: effect.upgrade is not None and effect.fate not in _ADVISED,
)
