"""Short names for long texts. It is a module of its own because a hook before a tool loads nothing slower."""

import hashlib


def digest(*parts: str, length: int = 16) -> str:
    return hashlib.blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=length // 2).hexdigest()
