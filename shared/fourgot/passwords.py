"""Passwords, hashed with Argon2id. A hash takes 19 MB and a tenth of a second, so call these in a thread."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argon2 import PasswordHasher

MIN_LENGTH, MAX_LENGTH = 8, 256


def is_acceptable(password: str) -> bool:
    return MIN_LENGTH <= len(password) <= MAX_LENGTH


def hash_password(password: str) -> str:
    return _hasher().hash(_encoded(password))


def verify_password(hashed: str | None, password: str) -> bool:
    """Takes as long with no hash, so that the time does not tell which names exist."""
    from argon2.exceptions import VerificationError

    if hashed is None:
        hash_password(password)
        return False
    try:
        return _hasher().verify(hashed, _encoded(password))
    except VerificationError:
        return False


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def _encoded(password: str) -> bytes:
    # Keyboards differ in how they send a letter with an accent.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
