"""Guesses from its names whether stored data depends on a key.

A new session secret only logs users out. But a database does not learn a new password, and nothing
can read what was encrypted with a lost key. Only the names tell these apart.
"""

import re
from enum import Enum, auto

from .values import plain_text

# These whole words mark a key that is cheap to change, whatever else its name says.
_CHEAP_WORDS = frozenset(
    [
        "basic",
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
# A PEM block, or a bcrypt hash with its user's name. A chart salts a hash anew in each render.
_CERTIFICATE_OR_HASH = re.compile(
    r"-----BEGIN [A-Z ]+-----[^-]*-----END [A-Z ]+-----|^([^:\s]+:)?\$2[abxy]\$\S+$", re.MULTILINE
)
_COMMENT = re.compile(r"^#.*", re.MULTILINE)


class Worth(Enum):
    """What the names of a key say about it."""

    NEEDED_BY_DATA = auto()
    CHEAP = auto()
    UNCLEAR = auto()


def is_certificate_or_hash(value: str) -> bool:
    """True if a value has nothing but PEM blocks or bcrypt hashes, and perhaps comments."""
    rest, count = _CERTIFICATE_OR_HASH.subn("", plain_text(value))
    return count > 0 and not _COMMENT.sub("", rest).strip()


def worth_of(*names: str) -> Worth:
    """Returns what a key's name says, together with that of a variable which it is read into.

    Data needs `POSTGRES_PASSWORD` and `secretKey`. `SMTP_PASSWORD` and `api-token` are cheap.
    """
    words = {word for name in names for word in _words_of(name)}
    if words & _CHEAP_WORDS:
        return Worth.CHEAP
    if any(_COSTLY_WORD.search(name) for name in names):
        return Worth.NEEDED_BY_DATA
    if any(_ISSUED.search(name) for name in names):
        return Worth.CHEAP
    if any(word.endswith("key") for word in words):
        return Worth.NEEDED_BY_DATA
    return Worth.UNCLEAR


def _words_of(name: str) -> list[str]:
    """Returns the words of a name in lower case: `csrfKey` and `CSRF_KEY` have the same two."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
