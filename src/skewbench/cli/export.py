"""`skewbench export`: write a stored model as an ONNX graph."""

from pathlib import Path
from typing import Annotated

import typer

from skewbench.cli import options
from skewbench.cli.predict import opened
from skewbench.errors import printable

OnnxFile = Annotated[Path, typer.Argument(metavar="ONNX_FILE", help="The file to write.")]
WithoutLots = Annotated[
    bool, typer.Option("--without-lots", help="Flag no tied row that a capacity admits by lot.")
]


def export(
    folder: options.Folder,
    file: OnnxFile,
    without_lots: WithoutLots = False,
    allow_drift: options.AllowDrift = False,
) -> None:
    """Write the stored model as one ONNX graph, which ONNX Runtime scores in any language."""
    model, cautions = opened(folder, allow_drift)
    model.to_onnx(file, without_lots=without_lots)
    for line in [*(f"Warning: {caution}" for caution in cautions), f"Wrote {file}."]:
        typer.echo(printable(line), err=True)
