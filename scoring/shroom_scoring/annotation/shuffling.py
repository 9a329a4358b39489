"""Orders that depend on a seed and on names alone, so they are the same on any machine."""

import hashlib


def shuffle_key(*parts: object) -> bytes:
    """Return a pseudo-random sort key, made from a seed and the name of the thing to sort."""
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=12).digest()
