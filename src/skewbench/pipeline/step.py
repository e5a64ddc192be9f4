"""Run one job of the plan, in outdir, with its output going to its log."""

import gc
import logging
import os
import sys
import traceback
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.files import read_json
from skewbench.pipeline.paths import PLAN


@cache
def planned(step: str, key: str) -> dict[str, Any]:
    """The job's entry. `aggregate partial` is `aggregate all` with whatever inputs there are."""
    return _jobs()[step]["all" if step == "aggregate" else key]


@cache
def _jobs() -> dict[str, Any]:
    return read_json(Path(PLAN))["jobs"]


def preload(step: str, key: str) -> None:
    """Import what the job will need, so that later forks find it loaded."""
    for module in [
        f"skewbench.pipeline.steps.{step}",
        *planned(step, key)["context"].get("preload", []),
    ]:
        import_module(module)
    if "numba" in sys.modules:
        _start_numba()
    gc.freeze()  # or else each fork's first collection would copy every page


@cache
def _start_numba() -> None:
    """Numba builds its tables of types on first use, even to load a cached kernel."""
    import_module("numba").njit(lambda: 0)()


def run_step(step: str, key: str, log: str) -> int:
    """Return the exit code. After a failure the log's last line gives the cause."""
    with Path(log).open("a") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("skewbench").setLevel(logging.INFO)
    try:
        import_module(f"skewbench.pipeline.steps.{step}").main(key, planned(step, key))
    except SkewbenchError as error:
        print(error, file=sys.stderr)
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0
