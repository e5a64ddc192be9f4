"""The course of `compare`: check the file, run the cheap methods, then the searches, and report."""

import shlex
from pathlib import Path
from time import monotonic

import pyarrow as pa
from joblib import cpu_count
from rich.console import Console

from skewbench.advice.decision import FOLDER, Decision
from skewbench.advice.design import Design, design
from skewbench.cli import printable
from skewbench.cli.outfolder import check_folder, claimed, publish
from skewbench.cli.progress import run_workflow
from skewbench.cli.request import DATASET, Config, Request
from skewbench.data.files.load import load_table
from skewbench.files import read_json, write_json
from skewbench.methods.registry import describe
from skewbench.report.decision.wording import Wording
from skewbench.results.stored import Results


def run_comparison(request: Request, out: Path, started: float) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    check_folder(out, request.file)
    plan = _read(request, console)
    pa.default_memory_pool().release_unused()
    cores = min(request.cores or cpu_count(), cpu_count())
    with claimed(out) as work:
        config = request.config(plan)
        cheap = [name for name in config["methods"] if not describe(name).search]
        title = "Comparing"
        if cheap != config["methods"]:
            limits = _earlier_limits(request, config, work)
            if limits is None:
                if cheap:
                    first = config | {"methods": cheap}
                    run_workflow(first, work, cores, console, "Cheap methods", "results.csv")
                    title = "Searches and final fit"
                left = started + 60 * request.minutes - monotonic()
                results = Results.load(work) if cheap else None
                limits = request.search_limits(config, results, left, cores)
                write_json(work / "searches.json", [_asked(request, config), limits])
            config["adjust"] += limits
        run_workflow(config, work, cores, console, title)
        publish(work, out)
        wording = Wording(Decision.load(work / FOLDER), Results.load(work))
    _show(wording, out, console)
    if (minutes := (monotonic() - started) / 60) > request.minutes:
        console.print(
            f"This took {minutes:.2g} minutes: --minutes sizes the experiment and limits the "
            "searches, but the other methods always finish."
        )


def _read(request: Request, console: Console) -> Design:
    with console.status("Reading the file"):
        dataset = load_table(request.file, request.reading)
        plan = design(dataset, DATASET, request.seed, request.minutes)
    rows, positives = len(dataset.y), int(dataset.y.sum())
    console.print(
        f"{rows:,} rows, {positives:,} of them positive ({dataset.labels[1]!r}, "
        f"{100 * positives / rows:.3g}%). Columns to predict from: {len(dataset.kinds):,}."
    )
    for note in [*dataset.notes, *plan.notes]:
        console.print(printable(note))
    for warning in dataset.details["warnings"]:
        console.print(f"Warning: {printable(warning)}", style="yellow")
    if plan.is_huge:
        console.print("So many rows may take longer than --minutes.")
    return plan


def _asked(request: Request, config: Config) -> Config:
    return config | {"minutes": request.minutes, "named": request.methods, "cores": request.cores}


def _earlier_limits(request: Request, config: Config, work: Path) -> list[Config] | None:
    """The same command again keeps its time limits, so that finished searches stay valid."""
    if not (work / "searches.json").is_file():
        return None
    asked, limits = read_json(work / "searches.json")
    return limits if asked == _asked(request, config) else None


def _show(wording: Wording, out: Path, console: Console) -> None:
    console.print()
    console.print(printable(wording.headline()), style="bold")
    for line in [*wording.findings(), *wording.omissions()]:
        console.print(printable(line))
    for warning in wording.warnings():
        console.print(f"Warning: {printable(warning)}", style="yellow")
    console.print(f"\nReport: {printable(str(out / 'report.html'))}")
    command = f"skewbench predict {shlex.quote(str(out))} NEW_FILE --out scored.csv"
    console.print(f"To score new rows: {printable(command)}")
