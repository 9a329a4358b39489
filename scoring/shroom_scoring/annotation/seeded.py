"""Orders that depend on a seed and on names alone, so they are the same on any machine."""

import hashlib


def shuffle_key(*parts: object) -> bytes:
    """A sort key that shuffles: give it the seed, and what names the thing to be placed."""
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=12).digest()
