"""The command line. Commands import the heavy libraries themselves, so `--help` is instant."""

import io
import sys

from skewbench.errors import SkewbenchError, explain_missing_packages, printable


def main() -> None:
    from skewbench.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with explain_missing_packages():
            app(prog_name="skewbench")
    except SkewbenchError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.strerror}: {error.filename!r}." if error.filename else str(error)
    except MemoryError:
        message = "Out of memory. Use fewer rows or columns, or a larger machine."
    else:
        return
    sys.exit(f"Error: {printable(message)}")
