"""Failures whose text is written for the user and holds no secret."""


class GuardError(Exception):
    """No verdict can be given. The text names the cause and the fix."""


class EncryptedError(GuardError):
    def __init__(self) -> None:
        super().__init__("a value that the verdict depends on is encrypted in the state.")
