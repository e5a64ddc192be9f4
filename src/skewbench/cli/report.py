"""`skewbench report` and `skewbench merge`: reports from stored results."""

from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skewbench.errors import SkewbenchError, printable

if TYPE_CHECKING:
    from skewbench.results.stored import Results


def report(
    folder: Annotated[Path, typer.Argument(help="The outdir of a finished run.")],
    out: Annotated[Path | None, typer.Option(help="Write here instead of into FOLDER.")] = None,
) -> None:
    """Rebuild summary.csv and every table and figure from stored results."""
    from skewbench.results.stored import write_csv

    results, out = _load(folder), out or folder
    _check_free(out, [folder])
    write_csv(out / "summary.csv", results.summary())
    _build(results, out, folder)


def merge(
    parts: Annotated[
        list[Path], typer.Argument(help="Outdirs. Later ones win where they overlap.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the merged results and report.")],
) -> None:
    """Join runs that were made in parts, and report on them together."""
    from skewbench.results.merge import merge as merge_two
    from skewbench.results.provenance import origins

    results = reduce(merge_two, map(_load, parts))
    _check_free(out, parts)
    results.save(out)
    if len(origins(results.provenance, "source_hash")) > 1:
        sources = results.provenance["source_hash"]
        typer.echo(f"Note: different versions of skewbench's code made these scores ({sources}).")
    _build(results, out)


def _load(folder: Path) -> "Results":
    from skewbench.results.stored import Results

    try:
        results = Results.load(folder)
        names = results.rows[["dataset", "classifier", "method"]].drop_duplicates()
        described = set(map("/".join, names.to_numpy())) <= set(results.provenance["cells"])
        if results.rows.empty or not described or (results.rows.status == "").any():
            raise ValueError("results.csv does not match provenance.json")
        if not {"selection", "traces", "curves"} <= set(results.details):
            raise ValueError("details.json is incomplete")
    except SkewbenchError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise SkewbenchError(
            f"The results in {folder} are damaged ({error}); restore them or run the workflow "
            "again."
        ) from error
    return results


def _check_free(out: Path, sources: list[Path]) -> None:
    """A report removes stale tables and figures, so it must not move in on someone else's."""
    if out.resolve() in [source.resolve() for source in sources]:
        return
    if (out / "results.csv").exists():
        raise SkewbenchError(f"{out} holds other results; remove them or choose another --out.")
    if (out / "report.html").is_file() and (out / "summary.csv").is_file():
        return
    for name in ("tables", "figures"):
        if (out / name).is_dir() and any((out / name).iterdir()):
            raise SkewbenchError(
                f"{out / name} holds files that no report wrote; choose another folder for --out."
            )


def _build(results: "Results", out: Path, source: Path | None = None) -> None:
    from skewbench.report.build import build_report

    build_report(results, out, source)
    typer.echo(printable(f"Wrote {out / 'report.html'}"))
