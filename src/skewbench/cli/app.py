"""The `skewbench` command. Each subcommand has a module of its own."""

import io
import sys
from typing import Annotated

import typer

from skewbench import __version__
from skewbench.cli.check import check
from skewbench.cli.compare import compare
from skewbench.cli.export import export
from skewbench.cli.inspect import inspect
from skewbench.cli.predict import predict
from skewbench.cli.report import merge, report
from skewbench.cli.run import run

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"skewbench {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find out which remedy for class imbalance works on your data."""
    # Under PYTHONUNBUFFERED a write to a full disk ends early in silence. A buffer raises.
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        buffered = io.BufferedWriter(io.FileIO(raw.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(
            buffered, sys.stdout.encoding, sys.stdout.errors, line_buffering=True
        )


app.command()(inspect)
app.command()(compare)
app.command()(predict)
app.command()(check)
app.command()(export)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(run)
app.command()(report)
app.command()(merge)
