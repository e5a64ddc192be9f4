"""What the fork worker saves, against batches as large as they can be.

A job holds runs of one cell, so the largest batch is a whole cell. Usage:
`python -m benchmarks.worker [KEY=VALUE ...]`, with settings for the `quick` preset.

On two virtual cores of an AMD EPYC it takes 39 s with the worker and 85 s without, 2.16 times as
long. Where fits are cheapest, as on Vehicle, the workflow around them takes 14% of a run.
"""

import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from skewbench.cli.run import snakemake_command

DEFAULT = ["datasets=checkerboard_5,checkerboard_10,two_gaussians"]
WAYS = {
    "Worker, batches of 5": [],
    "No worker, a whole cell in a batch": ["worker=false", "batch_size=1000"],
}


def seconds(settings: list[str]) -> float:
    with TemporaryDirectory() as folder:
        command = snakemake_command(["aggregate", "--cores", "2", "--config", *settings])
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    settings = sys.argv[1:] or DEFAULT
    seconds([*settings, "runs=1", "max_fits=10"])  # compiles the kernels
    times = {name: seconds([*settings, *way]) for name, way in WAYS.items()}
    print("| Way | Wall time | Ratio |\n|---|--:|--:|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.0f} s | {taken / min(times.values()):.2f} |")
