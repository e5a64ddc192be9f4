"""Seeds that depend on names alone, never on core count, job order or batching."""

import hashlib
import json


def derive_seed(root: int, *names: str | int) -> int:
    """Return a 31-bit seed for the piece of work that `names` identify."""
    digest = hashlib.sha256(json.dumps([root, *names]).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1
