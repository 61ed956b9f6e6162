"""What a version of the Pulumi CLI can do. No other module compares version numbers."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class CliFeatures:
    """The behaviours that differ between the supported versions of the CLI."""

    # The engine asks the plugin whether a resource's old and new provider reach the same cluster.
    # Without this, it replaces whatever moves to or from an explicit provider.
    compares_providers: bool = True
    # `deletedWith` counts when its target is replaced, and not only when the target is removed.
    deleted_with_follows_replacements: bool = True
    # A component can give the entries of its children new URNs.
    runs_state_migrations: bool = True
    # `PULUMI_OPTION_REFRESH=true` means `--refresh`, and likewise for the other flags.
    reads_flags_from_env: bool = True

    @classmethod
    def of(cls, version: str) -> "CliFeatures":
        """Returns the features of a version such as "v3.125.0".

        The tests run CLI 3.125, which has none of them, and 3.277, which has all. The second and
        third feature are taken to have come with the first.
        """
        major_minor = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
        return cls(
            compares_providers=major_minor >= (3, 151),
            deleted_with_follows_replacements=major_minor >= (3, 151),
            runs_state_migrations=major_minor >= (3, 151),
            reads_flags_from_env=major_minor >= (3, 208),
        )


LATEST_CLI = CliFeatures()
