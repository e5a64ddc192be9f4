"""What the Snakefile does on loading, and before and after its jobs."""

import os
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from skewbench.bench.config import load_config
from skewbench.bench.pipeline import worker
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.reruns import claim
from skewbench.errors import SkewbenchError
from skewbench.files import read_json

# Set for a run's jobs. On a cluster each loads the Snakefile again, and need not probe the data.
_RUNNING = "SKEWBENCH_RUNNING"
_held = ExitStack()


def load(config: dict[str, Any]) -> Benchmark:
    # The rules read these from there: as parameters, another path would rerun every job.
    os.environ["SKEWBENCH_PYTHON"] = sys.executable
    os.environ["SKEWBENCH_STEP"] = str(Path(__file__).with_name("__main__.py"))
    try:
        bench = Benchmark(load_config(dict(config), Path.cwd()))
        if _RUNNING not in os.environ:
            bench.check()
    except SkewbenchError as error:
        sys.exit(f"Error: {error}")
    return bench


def start(bench: Benchmark) -> None:
    out = bench.config.outdir
    try:
        _held.enter_context(FileLock(out / ".lock").acquire(timeout=0))
        claim(bench.out)
    except Timeout:
        sys.exit(f"Error: Another run is writing to {out}. Wait for it, or choose another outdir.")
    except OSError as error:
        sys.exit(f"Error: Cannot write to {out} ({error.strerror}); choose another outdir.")
    os.environ[_RUNNING] = "1"
    threading.Thread(target=_thin_wake_ups, daemon=True).start()
    if bench.settings.worker and (process := worker.launch()):
        _held.callback(process.communicate)


def _thin_wake_ups() -> None:
    """Snakemake 9 gains a timer with each finished job, and each wakes its scheduler every second.

    After a thousand jobs that takes a whole core. One timer does the work of all, so the rest are
    cancelled. With a Snakemake that sets none, this does nothing.
    """
    while True:
        time.sleep(0.5)
        timers = [thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)]
        for timer in [t for t in timers if "snakemake" in str(t.function.__module__)][:-1]:
            timer.cancel()


def finish(bench: Benchmark) -> None:
    """Say what has no score, if this run wrote the report."""
    out = bench.config.outdir
    page, started = out / "report.html", (out / ".history").stat().st_mtime
    if page.is_file() and page.stat().st_mtime >= started:
        provenance = read_json(out / "provenance.json")
        reasons = provenance["unavailable"]
        for reason in dict.fromkeys(reasons.values()):
            names = ", ".join(name for name in reasons if reasons[name] == reason)
            print(f"Unavailable: {names}. {reason}", file=sys.stderr)
        for key, cell in provenance["cells"].items():
            if cell.get("failure"):
                print(f"No score for {key}: {cell['failure']}", file=sys.stderr)
        if any(cell.get("failure") for cell in provenance["cells"].values()):
            print(f"The logs are under {out / 'logs'}.", file=sys.stderr)
        print(f"Report: {page}", file=sys.stderr)
    _held.close()
