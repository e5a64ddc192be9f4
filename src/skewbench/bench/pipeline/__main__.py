"""A job's command: `STEP --name VALUE ... --log FILE`.

It has the worker run the step if there is one, and shows the log's last line now and then. It is
started by its path, so that a conda environment runs this very package without holding it.
"""

import signal
import sys
import time
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

PROGRESS_SECONDS = 30


def main(step: str, words: list[str]) -> int:
    from skewbench.bench.pipeline import job, worker

    place = words.index("--log")
    log = Path(words[place + 1])
    del words[place : place + 2]
    words = [sys.stdin.read() if word == "-" else word for word in words]
    name = step + log.with_suffix("").as_posix().rpartition(f"logs/{step}")[2].replace("/", " ", 1)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("", encoding="utf-8")
    started, terminal = time.monotonic(), job.terminal()

    def show_progress(*_: object) -> None:
        seconds = time.monotonic() - started
        print(f"{name}, {seconds:.0f} s: {job.last_line(log)[:150]}", file=terminal)

    signal.signal(signal.SIGALRM, show_progress)  # a thread would make the step's forks unsafe
    signal.setitimer(signal.ITIMER_REAL, PROGRESS_SECONDS, PROGRESS_SECONDS)
    run = worker.hand_over if worker.is_at_hand() else job.run_step
    code = run(step, words, str(log))
    signal.setitimer(signal.ITIMER_REAL, 0)
    if code:
        cause = job.cause(log) or f"It was ended by signal {abs(code)}."
        print(f"Error in {name}: {cause} (log: {log})", file=terminal)
    else:
        print(f"{name}: done in {time.monotonic() - started:.1f} s", file=terminal)
    return min(abs(code), 1)


if __name__ == "__main__":
    spec = spec_from_file_location("skewbench", Path(__file__).parents[2] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["skewbench"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["skewbench"])
    sys.exit(main(sys.argv[1], sys.argv[2:]))
