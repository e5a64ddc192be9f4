"""`skewbench report` and `skewbench merge`: reports from stored results."""

import os
from functools import reduce
from pathlib import Path
from typing import Annotated

import typer

from skewbench.errors import SkewbenchError, printable


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(help="The outdir of a finished run. Several give one page of findings."),
    ],
    out: Annotated[Path | None, typer.Option(help="Write here instead of into the outdir.")] = None,
    metric: Annotated[
        str | None,
        typer.Option(help="Rank the stored fits by this metric, brier, or your file.py:function."),
    ] = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Write only the pages and what they link to.")
    ] = False,
) -> None:
    """Rebuild summary.csv and every table and figure from stored results."""
    from skewbench.evaluate.provenance import STORED_FILES, read_provenance
    from skewbench.folder import DECISION, OutputFolder, is_model_file
    from skewbench.render.files import pages_only

    for folder in folders:
        read_provenance(folder)
    output = OutputFolder(out or folders[0])
    is_other_page = metric is not None or len(folders) > 1
    if is_other_page and output.path.resolve() in [folder.resolve() for folder in folders]:
        raise SkewbenchError("Name a new folder with --out, so that the run's own report stays.")
    if is_other_page and any((folder / DECISION).exists() for folder in folders):
        raise SkewbenchError("A folder of `compare` can only be rebuilt: name it with no --metric.")
    _require_no_other_answer(output.path, folders)
    with output.locked():
        files = _rebuilt(folders, metric, output.path)
        sources = [*STORED_FILES, DECISION, *filter(is_model_file, output.written())]
        output.publish(pages_only(files) if brief else files, keep=sources)
    typer.echo(printable(f"Wrote {output.path / 'report.html'}"))


def merge(
    parts: Annotated[
        list[Path], typer.Argument(help="Outdirs. Later ones win where they overlap.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the merged results and report.")],
) -> None:
    """Join runs that were made in parts, and report on them together."""
    from skewbench.bench.merge import merge as merge_two
    from skewbench.bench.report.build import report_files
    from skewbench.evaluate.provenance import origins
    from skewbench.evaluate.results import Results
    from skewbench.folder import RECIPE, OutputFolder

    results = reduce(merge_two, map(Results.load, parts))
    if (out / RECIPE).exists():
        raise SkewbenchError(f"{out} holds a model. Choose another --out.")
    _require_no_other_answer(out, parts)
    with OutputFolder(out).locked() as output:
        output.publish(results.files() | report_files(results))
    if len(origins(results.provenance, "source_hash")) > 1:
        sources = results.provenance["source_hash"]
        typer.echo(f"Note: different versions of skewbench's code made these scores ({sources}).")
    typer.echo(printable(f"Wrote {out / 'report.html'}"))


def _rebuilt(folders: list[Path], metric: str | None, out: Path) -> dict[str, bytes]:
    from skewbench.evaluate.results import Results
    from skewbench.folder import DECISION

    runs = {folder: Results.load(folder) for folder in folders}
    if metric is not None:
        from skewbench.bench.analysis.rescoring import rescored

        runs = {path: rescored(run, metric, path / "predictions") for path, run in runs.items()}
    if len(runs) > 1:
        from skewbench.bench.report.build import joined_files

        return joined_files({os.path.relpath(path, out): run for path, run in runs.items()})
    ((folder, results),) = runs.items()
    summary = {"summary.csv": results.files()["summary.csv"]}
    if (folder / DECISION).exists():
        from skewbench.advice.decision import Decision
        from skewbench.api.page.document import decision_document
        from skewbench.api.page.wording import Wording
        from skewbench.render.files import document_files

        return summary | document_files(decision_document(Wording(Decision.load(folder), results)))
    from skewbench.bench.report.build import report_files, stored_leaderboard

    return summary | report_files(results, stored_leaderboard(results, out))


def _require_no_other_answer(out: Path, sources: list[Path]) -> None:
    from skewbench.folder import RECIPE

    if out.resolve() in [source.resolve() for source in sources]:
        return
    if (out / "results.csv").exists() or (out / RECIPE).exists():
        raise SkewbenchError(f"{out} holds other results; remove them or choose another --out.")
