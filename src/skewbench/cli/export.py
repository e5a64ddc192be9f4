"""`skewbench export`: write a stored model as an ONNX graph."""

from pathlib import Path
from typing import Annotated

import typer

from skewbench.cli import options
from skewbench.cli.predict import opened
from skewbench.errors import printable

OnnxFile = Annotated[Path, typer.Argument(metavar="ONNX_FILE", help="The file to write.")]


def export(folder: options.Folder, file: OnnxFile, allow_drift: options.AllowDrift = False) -> None:
    """Write the stored model as one ONNX graph, which ONNX Runtime scores in any language."""
    model, cautions = opened(folder, allow_drift)
    model.to_onnx(file)
    for line in [*(f"Warning: {caution}" for caution in cautions), f"Wrote {file}."]:
        typer.echo(printable(line), err=True)
