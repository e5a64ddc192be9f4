"""What the Snakefile does on loading, and before and after its jobs.

A file of the user's under a name that the run needs, or a model of `compare` in the folder, makes
the run stop. Releases 0.1 and 0.2 kept no record of their jobs, so in their folders any file under
a job's name counts as that job's.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from skewbench.bench.config import load_config
from skewbench.bench.pipeline import worker
from skewbench.bench.pipeline.__main__ import job_record
from skewbench.bench.pipeline.benchmark import Benchmark
from skewbench.bench.pipeline.reruns import HISTORY, record_history
from skewbench.bench.settings import LEADERBOARD
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import RESULT_FILES, read_provenance
from skewbench.files import read_json
from skewbench.folder import RECIPE, STATE, OutputFolder

# The outdir whose lock a run holds, for its jobs. On a cluster each loads the Snakefile again, and
# need not repeat the checks.
RUNNING = "SKEWBENCH_RUNNING"
# The Python that has skewbench installed. A conda environment replaces only SKEWBENCH_PYTHON.
LAUNCHER = "SKEWBENCH_LAUNCHER"
ANSWER = (*RESULT_FILES, "report.html", "report.md")
RECEIPT = f"{STATE}/published.json"
_held = ExitStack()


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except SkewbenchError as error:
        sys.exit(f"Error: {error}")


def load(config: dict[str, Any]) -> Benchmark:
    # The rules read these from there: as parameters, another path would rerun every job.
    os.environ["SKEWBENCH_PYTHON"] = sys.executable
    os.environ["SKEWBENCH_STEP"] = str(Path(__file__).with_name("__main__.py"))
    os.environ[LAUNCHER] = sys.executable
    with _one_line_errors():
        return Benchmark(load_config(dict(config), Path.cwd()))


def check(bench: Benchmark, rules: Any) -> None:
    """Refuse a run that would replace a file of the user's, before Snakemake deletes any."""
    if RUNNING in os.environ:
        return
    out = bench.config.outdir
    datasets = [{"dataset": name} for name in bench.config.datasets]
    with _one_line_errors():
        require_no_model(out)
        OutputFolder(out).require_free(ANSWER)
        if base := bench.settings.base:
            _offer_stored_fits(base, bench)
        planned: list[tuple[Any, list[dict[str, str]]]] = [
            *((rule, datasets) for rule in (rules.fetch, rules.prepare, rules.split)),
            (rules.advise, [{"dataset": name} for name in bench.own_tables]),
            (rules.select, bench.selections),
            (rules.run_cell, bench.jobs),
            (rules.aggregate, [{}]),
            (rules.report, [{}]),
        ]
        if not _is_from_earlier_release(out):
            for rule, jobs in planned:
                _require_free(bench.out, rule, jobs)


def _offer_stored_fits(base: Path, bench: Benchmark) -> None:
    stored = read_provenance(base)["cells"]
    shared = stored.keys() & bench.layout.cells.keys()
    tuned = {name for key in shared for name in stored[key]["metrics"]}
    new = [name for name in bench.settings.metrics if name not in tuned]
    if shared and new:
        print(
            f"The base was not tuned for {new[0]}, so its cells are fitted again. To rank them as "
            f"they are: skewbench report {base} --metric {new[0]} --out FOLDER",
            file=sys.stderr,
        )


def require_no_model(out: Path) -> None:
    if (out / RECIPE).exists():
        raise SkewbenchError(f"{out} holds a model of `skewbench compare`. Choose another outdir.")


def _require_free(out: Path, rule: Any, jobs: Iterable[Mapping[str, str]]) -> None:
    for wildcards in jobs:
        log, *outputs = (Path(str(path).format(**wildcards)) for path in (*rule.log, *rule.output))
        if job_record(out, log).exists():
            continue
        for path in (log, *outputs):
            if os.path.lexists(path) and not path.is_relative_to(out / STATE):
                raise SkewbenchError(
                    f"{path} exists, and skewbench did not write it. "
                    "Move it, or choose another outdir."
                )


def _is_from_earlier_release(out: Path) -> bool:
    """Releases 0.1 and 0.2 kept no record of their jobs, but each left a mark of its own."""
    history = out / ".history"
    by_0_2 = history.is_file() and history.stat().st_size == 32
    by_0_1 = all((out / name).exists() for name in ("plan.json", ".lock", ".snakemake"))
    return by_0_1 or by_0_2


def is_published(folder: Path, receipt: Path) -> bool:
    """The answer that the receipt lists is still the folder's, and no file of it is missing."""
    try:
        files = read_json(receipt)
    except SkewbenchError:
        return False
    return files == OutputFolder(folder).written() and all((folder / n).exists() for n in files)


def start(bench: Benchmark) -> None:
    out = bench.config.outdir
    with _one_line_errors():
        try:
            _held.enter_context(OutputFolder(out).locked())
            record_history(bench.out)
            if bench.settings.leaderboard:  # Snakemake runs no hooks for a module
                record_history(bench.out / LEADERBOARD)
        except OSError as error:
            raise SkewbenchError(
                f"Cannot write to {out} ({error.strerror}); choose another outdir."
            ) from None
    os.environ[RUNNING] = str(out.resolve())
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
    receipt = out / RECEIPT
    if receipt.is_file() and receipt.stat().st_mtime >= (out / HISTORY).stat().st_mtime:
        provenance = read_json(out / "provenance.json")
        reasons = provenance["unavailable"]
        if reasons:
            remedy = "The report's table of data sets says how to get them."
            print(f"Unavailable: {', '.join(reasons)}. {remedy}", file=sys.stderr)
        for key, cell in provenance["cells"].items():
            if cell.get("failure"):
                print(f"No score for {key}: {cell['failure']}", file=sys.stderr)
        if any(cell.get("failure") for cell in provenance["cells"].values()):
            print(f"The logs are under {out / 'logs'}.", file=sys.stderr)
        print(f"Report: {out / 'report.html'}", file=sys.stderr)
    _held.close()
