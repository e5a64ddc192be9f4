"""A job's command: `python -m skewbench.pipeline STEP KEY LOG`, run in outdir.

It has the worker run the step if there is one, and shows the log's last line now and then.
"""

import json
import os
import socket
import sys
import threading
import time
from pathlib import Path
from typing import TextIO

from skewbench.pipeline.step import run_step
from skewbench.pipeline.worker import ADDRESS

PROGRESS_SECONDS = 30


def _last_line(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or ["running"]
    return "".join(c if c.isprintable() else " " for c in lines[-1])


def _show_progress(name: str, log: Path, terminal: TextIO) -> None:
    started = time.monotonic()
    while True:
        time.sleep(PROGRESS_SECONDS)
        print(f"{name}, {time.monotonic() - started:.0f} s: {_last_line(log)[:150]}", file=terminal)


def _hand_over(address: str, request: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps(request).encode() + b"\n")
        return int(connection.recv(16) or 1)


def main(step: str, key: str, log: str) -> int:
    name, path = f"{step} {key}", Path(log)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("", encoding="utf-8")
    terminal = os.fdopen(os.dup(2), "w", buffering=1)
    threading.Thread(target=_show_progress, args=(name, path, terminal), daemon=True).start()
    started, address = time.monotonic(), os.environ.get(ADDRESS)
    code = _hand_over(address, [step, key, log]) if address else run_step(step, key, log)
    if code:
        cause = _last_line(path) if code > 0 else f"It was ended by signal {-code}."
        print(f"Error in {name}: {cause} (log: {path.resolve()})", file=terminal)
    else:
        print(f"{name}: done in {time.monotonic() - started:.1f} s", file=terminal)
    return min(abs(code), 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
