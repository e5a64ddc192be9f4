"""The memory of a TU run on fraud, and the time to start, each in a process of its own."""

import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

from skewbench.data.load import load_dataset
from skewbench.errors import Unavailable

_TU_ON_FRAUD = """
import resource, sys
from sklearn.tree import DecisionTreeClassifier
from skewbench import TrainableUnderSampler
from skewbench.data.load import load_dataset

data = load_dataset("credit_fraud")
TrainableUnderSampler(
    DecisionTreeClassifier(max_depth=4), scoring="auprc_trapezoid", variant="published",
    curriculum=False, form="text", max_fits=41, random_state=0,
).fit(data.X.to_numpy(), data.y)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak if sys.platform == "darwin" else 1024 * peak)
"""


def lines() -> Iterator[str]:
    yield "\n| Footprint | Measured |\n|---|--:|"
    for title, arguments in (
        ("`import skewbench`", ["-c", "import skewbench"]),
        ("`skewbench --help`", ["-m", "skewbench", "--help"]),
    ):
        yield f"| {title} | {median(_seconds(arguments) for _ in range(5)):.2f} s |"
    try:
        load_dataset("credit_fraud")
    except Unavailable as reason:
        yield f"| Peak memory of TU on all fraud rows | skipped: {reason} |"
    else:
        peak = int(subprocess.check_output([sys.executable, "-c", _TU_ON_FRAUD]))
        yield f"| Peak memory of TU on all fraud rows | {peak / 1e9:.2f} GB |"


def _seconds(arguments: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started
