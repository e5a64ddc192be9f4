"""Run the workflow, showing its progress in place of its messages."""

import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from skewbench.cli.run import snakemake_command
from skewbench.errors import SkewbenchError
from skewbench.files import write_json

_STEPS = re.compile(r"(\d+) of (\d+) steps")
_DONE = re.compile(r"(\w+) ?(\S*): done in ([\d.]+) s")
_ERROR = re.compile(r"Error(?: in \w+ ?\S*)?: (.+)")
_DEEDS = {
    "prepare": "read the rows",
    "split": "drew the folds",
    "advise": "fitted the recommendation",
    "draw": "wrote the page",
}


def run_workflow(
    config: dict[str, Any], work: Path, cores: int, console: Console, title: str, *targets: str
) -> None:
    settings, log = work / "config.json", work / "workflow.log"
    write_json(settings, config)
    command = snakemake_command([*targets, "--cores", str(cores), "--configfile", settings.name])
    with (
        log.open("w", encoding="utf-8", buffering=1) as record,
        subprocess.Popen(
            command,
            cwd=work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        assert process.stdout is not None
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            _follow(_copied(process.stdout, record), console, title)
        except BaseException:
            # Asked politely, Snakemake waits for its jobs. Killed, it takes its worker and their
            # work along, and the next run resumes.
            process.kill()
            raise
        finally:
            signal.signal(signal.SIGTERM, before)
    if process.returncode:
        lines = log.read_text(encoding="utf-8").splitlines()
        causes = [found[1] for line in lines if (found := _ERROR.match(line))]
        raise SkewbenchError(causes[0] if causes else f"The workflow failed; see {log}.")


def _copied(lines: Iterable[str], record: Any) -> Iterator[str]:
    for line in lines:
        record.write(line)
        yield line


def _follow(lines: Iterable[str], console: Console, title: str) -> None:
    """A bar on a terminal, and elsewhere a line for each job."""
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    live = console.is_interactive
    if not live:
        console.print(f"{title}:")
    bar = Progress(*columns, "{task.description}", console=console, disable=not live)
    task = bar.add_task("", total=None)
    if live:
        bar.start()
    try:
        for line in lines:
            if steps := _STEPS.match(line):
                bar.update(task, completed=int(steps[1]), total=int(steps[2]))
            elif (done := _DONE.match(line)) and (deed := _deed(done[1], done[2])):
                bar.update(task, description=deed)
                if not live:
                    console.print(f"  {deed} ({done[3]} s)")
        bar.update(task, description="")
    finally:
        if live:
            bar.stop()


def _deed(step: str, key: str) -> str | None:
    """
    >>> _deed("run", "table/boosting/rus/0"), _deed("fetch", "table")
    ('tried boosting with rus', None)
    """
    if step == "run":
        return "tried {1} with {2}".format(*key.split("/"))
    return _DEEDS.get(step)
