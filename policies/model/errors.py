"""Failures whose text is written for the user and holds no secret."""


class GuardError(Exception):
    """No verdict can be given. The text names the cause and the fix."""


class SealedError(GuardError):
    """A verdict needs a secret that is still encrypted."""


class UnavailableError(GuardError):
    """The cluster or a chart could not be read. The text is a clause that says why."""
