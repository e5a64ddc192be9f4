"""What this machine has, and what a job needs."""

import re
import sys
from pathlib import Path

import psutil
from joblib import cpu_count as cores  # heeds affinity and container quotas

from skewbench.files import read_json

__all__ = ["cores", "default_cores", "megabytes", "spare_megabytes"]

_BASE_MB, _MOST_MB = 1500, 30_000
_COPIES = 12  # of a job's input that it may hold at once


def default_cores() -> str | None:
    """All, unless the command has -j, which stands for --cores only if nothing else sets that."""
    return None if any(re.match(r"-[a-zA-Z]*j|--jobs", word) for word in sys.argv[1:]) else "all"


def spare_megabytes() -> int:
    memory = psutil.virtual_memory().total
    quota = Path("/sys/fs/cgroup/memory.max")
    if quota.is_file() and (limit := quota.read_text(encoding="ascii").strip()).isdigit():
        memory = min(memory, int(limit))
    return int(0.8 * memory) // 10**6


def megabytes(*inputs: str) -> int:
    """The memory for a job that reads these: a file, a manifest's files, or one of some splits."""
    size = sum(_bytes(Path(name)) for name in inputs if Path(name).exists())
    return _BASE_MB + min(_COPIES * size // 10**6, _MOST_MB)


def _bytes(path: Path) -> int:
    files = [path / "0.npz"] if path.is_dir() else [path]
    if path.name == "manifest.json":
        files = [Path(name) for name in read_json(path).get("files", [])]
    return sum(file.stat().st_size for file in files if file.is_file())
