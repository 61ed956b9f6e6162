"""Guesses from its names whether stored data depends on a key.

An application takes a new session secret in its stride. But its database does not learn a new
password, and cannot read what was encrypted with the old key. Only the names tell these apart.
"""

import re
from collections.abc import Sequence

from .values import plain_text

# These whole words mark a key that is cheap to change, whatever else its name says.
_CHEAP_WORDS = frozenset(
    [
        "cert",
        "cookie",
        "crt",
        "csrf",
        "htpasswd",
        "jwt",
        "metrics",
        "session",
        "smtp",
        "ssl",
        "tls",
        "xsrf",
    ]
)
_COSTLY_WORD = re.compile(r"pass|pwd|(?<!letsen)crypt|fernet|master.?key|unseal", re.IGNORECASE)
# Without a costly word, these mark a credential that its issuer can issue again.
_ISSUED = re.compile(r"token|api.?key|access.?key|secret$", re.IGNORECASE)
# These begin a PEM file and a bcrypt hash. A chart salts a hash anew, for the same password.
_CERTIFICATE_OR_HASH = re.compile(r"-----BEGIN |\$2[abxy]\$\d\d\$")


def is_certificate_or_hash(value: str) -> bool:
    return _CERTIFICATE_OR_HASH.search(value) is not None


def is_costly(names: Sequence[str]) -> bool | None:
    """True if data may depend on a key with these names, and false if it is cheap to change.

    Returns None if the names say neither. `POSTGRES_PASSWORD` and `secretKey` are costly.
    `SMTP_PASSWORD`, `api-token` and `JOBSERVICE_SECRET` are cheap.
    """
    names = [plain_text(name) for name in names]
    words = {word for name in names for word in _words_of(name)}
    if words & _CHEAP_WORDS:
        return False
    if any(_COSTLY_WORD.search(name) for name in names):
        return True
    if any(_ISSUED.search(name) for name in names):
        return False
    if any(word.endswith("key") for word in words):
        return True
    return None


def _words_of(name: str) -> list[str]:
    """Returns the words of a name in lower case: `csrfKey` and `CSRF_KEY` have the same two."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
