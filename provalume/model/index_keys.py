"""The hashed keys under which events and memories are listed."""

from blake3 import blake3

KEY_BYTES = 12


def key(*parts: str) -> bytes:
    return blake3("\0".join(parts).encode(errors="replace")).digest(KEY_BYTES)
