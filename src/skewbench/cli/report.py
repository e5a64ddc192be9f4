"""`skewbench report` and `skewbench merge`: reports from stored results."""

from functools import reduce
from pathlib import Path
from typing import Annotated

import typer

from skewbench.errors import SkewbenchError, printable


def report(
    folder: Annotated[Path, typer.Argument(help="The outdir of a finished run.")],
    out: Annotated[Path | None, typer.Option(help="Write here instead of into FOLDER.")] = None,
) -> None:
    """Rebuild summary.csv and every table and figure from stored results."""
    from skewbench.evaluate.provenance import STORED_FILES, read_provenance
    from skewbench.folder import DECISION, OutputFolder, is_model_file

    read_provenance(folder)
    output = OutputFolder(out or folder)
    _require_no_other_answer(output.path, [folder])
    with output.locked():
        files = _rebuilt(folder)
        sources = [*STORED_FILES, DECISION, *filter(is_model_file, output.written())]
        output.publish(files, keep=sources)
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


def _rebuilt(folder: Path) -> dict[str, bytes]:
    from skewbench.evaluate.results import Results
    from skewbench.folder import DECISION

    results = Results.load(folder)
    summary = {"summary.csv": results.files()["summary.csv"]}
    if (folder / DECISION).exists():
        from skewbench.advice.decision import Decision
        from skewbench.api.page.document import decision_document
        from skewbench.api.page.wording import Wording
        from skewbench.render.files import document_files

        return summary | document_files(decision_document(Wording(Decision.load(folder), results)))
    from skewbench.bench.report.build import report_files

    return summary | report_files(results)


def _require_no_other_answer(out: Path, sources: list[Path]) -> None:
    from skewbench.folder import RECIPE

    if out.resolve() in [source.resolve() for source in sources]:
        return
    if (out / "results.csv").exists() or (out / RECIPE).exists():
        raise SkewbenchError(f"{out} holds other results; remove them or choose another --out.")
