"""A report on the cells that are current, after other jobs failed or were killed."""

import os
import shutil
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.experiment.cell import Cell
from skewbench.files import read_json
from skewbench.pipeline.benchmark import Benchmark, Wildcards
from skewbench.pipeline.job import cause
from skewbench.pipeline.settings import About


def report_on_the_rest(bench: Benchmark, rules: Any) -> bool:
    """Tell whether any cell was lost. `rules` is the Snakefile's, which knows the paths."""
    about, current = About.model_validate_json(bench.about), []
    for job in bench.jobs:
        if (why := _why_lost(bench, rules, job)) is None:
            current.append(job)
        else:
            cell = bench.layout.cells["{dataset}/{classifier}/{method}".format(**job)]
            about.rows += [r for n in bench.runs(**job) for r in cell.blank_rows(n, "failed", why)]
    if len(current) == len(bench.jobs):
        return False
    from skewbench.pipeline.steps.aggregate import gather
    from skewbench.report.build import build_report

    def paths(rule: Any, index: int = 0) -> list[Path]:
        return list(dict.fromkeys(_path(rule.output[index], job) for job in current))

    selected = [job for job in current if bench.needs_selection(job["dataset"], job["classifier"])]
    selections = list({_path(rules.select.output.table, job) for job in selected})
    cells, predictions = paths(rules.run_cell), paths(rules.run_cell, 1)
    results = gather(about, paths(rules.split), selections, cells, predictions, bench.base_files)
    results.save(bench.out)
    for path in rules.aggregate.output:
        os.utime(path, (1, 1))  # older than their inputs, so that no later run keeps them
    build_report(results, bench.out)
    shutil.rmtree(rules.draw.output.pages, ignore_errors=True)  # and so these are drawn again
    return True


def _why_lost(bench: Benchmark, rules: Any, job: Wildcards) -> str | None:
    """A cell's file may be left from an earlier run, whose data or settings were different."""
    names = job["dataset"], job["classifier"], job["method"]
    chain = [rules.fetch, rules.prepare, rules.split]
    chain += (
        [rules.select, rules.run_cell] if bench.needs_selection(*names[:2]) else [rules.run_cell]
    )
    for rule in chain:
        if not _path(rule.output[0], job).exists():
            log = _path(rule.log[0], job)
            name = log.relative_to(bench.out)
            if not log.is_file():
                break
            return f"{cause(log) or 'A job was killed.'} See {name}."
    else:
        path = _path(rules.run_cell.output.cell, job)
        earlier = [*bench.local_files(names[0]), _path(rules.fetch.output.manifest, job)]
        try:
            stored = read_json(path)
        except SkewbenchError as error:
            return str(error)
        if (
            stored.get("code") == bench.code(*names)
            and Cell(**stored["cell"]) == Cell.model_validate_json(bench.cell(*names))
            and stored["runs"] == bench.runs(**job)
            and all(p.exists() and p.stat().st_mtime <= path.stat().st_mtime for p in earlier)
        ):
            return None
    return "The run ended before this cell's turn."


def _path(pattern: str, job: Wildcards) -> Path:
    return Path(str(pattern).format(**job))
