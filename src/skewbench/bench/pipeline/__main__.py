"""A job's command: `OUTDIR LOG STEP --name VALUE ...`.

It has the worker run the step if there is one, and shows the log's last line now and then. It is
started by its path, so that a conda environment runs this very package without holding it.
"""

import os
import signal
import sys
import time
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

PROGRESS_SECONDS = 30


def job_record(out: Path, log: Path) -> Path:
    """An empty file which says that skewbench wrote this job's log and outputs."""
    return out / ".skewbench" / log.relative_to(out)


def last_line(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or ["running"]
    return "".join(c if c.isprintable() else " " for c in lines[-1])


def main(out: Path, log: Path, step: str, words: list[str]) -> int:
    from skewbench.bench.pipeline import worker

    for path in (job_record(out, log), log):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
    words = [sys.stdin.read() if word == "-" else word for word in words]
    name = log.relative_to(out / "logs").with_suffix("").as_posix().replace("/", " ", 1)
    terminal = os.fdopen(os.dup(2), "w", buffering=1)  # the step redirects stderr to its log
    started = time.monotonic()

    def show_progress(*_: object) -> None:
        seconds = time.monotonic() - started
        print(f"{name}, {seconds:.0f} s: {last_line(log)[:150]}", file=terminal)

    signal.signal(signal.SIGALRM, show_progress)  # a thread would make the step's forks unsafe
    signal.setitimer(signal.ITIMER_REAL, PROGRESS_SECONDS, PROGRESS_SECONDS)
    run = worker.hand_over if worker.is_reachable() else worker.run_step
    code = run(step, words, str(log))
    signal.setitimer(signal.ITIMER_REAL, 0)
    if code == 0:
        print(f"{name}: done in {time.monotonic() - started:.1f} s", file=terminal)
        return 0
    cause = f"It was ended by signal {abs(code)}."
    if last_line(log).startswith(worker.ERROR):
        cause = last_line(log).removeprefix(worker.ERROR)
    print(f"Error in {name}: {cause} (log: {log})", file=terminal)
    return 1


if __name__ == "__main__":
    spec = spec_from_file_location("skewbench", Path(__file__).parents[2] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["skewbench"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["skewbench"])
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:]))
