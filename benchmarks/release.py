"""The CPU time of a `tu` fit on credit fraud, against an earlier release's, in turns.

Usage: `python -m benchmarks.release [COMMIT]`, in a clone. Each side runs with its own defaults,
and its time covers the whole search: set-up, policy and classifier.
"""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

FIRST_RELEASE, FITS, SEEDS = "21f679b", 2000, 2
_SEARCH = """
import sys, time
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from skewbench import TrainableUnderSampler
from skewbench.data.load import load_dataset

data, (fits, seed) = load_dataset("credit_fraud"), map(int, sys.argv[1:])
X, y, tree = data.X.to_numpy(), data.y, DecisionTreeClassifier(max_depth=4)
sampler = TrainableUnderSampler(tree, scoring="auprc_trapezoid", variant="published")
with threadpool_limits(1):
    sampler.set_params(max_fits=12, random_state=seed).fit(X, y)  # compiles the kernels
    started = time.process_time()
    sampler.set_params(max_fits=fits).fit(X, y)
print((time.process_time() - started) / fits)
"""


def seconds(root: Path, seed: int) -> float:
    command = [sys.executable, "-c", _SEARCH, str(FITS), str(seed)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": f"{root}/src"}))


def main(commit: str = FIRST_RELEASE) -> None:
    with TemporaryDirectory() as folder:
        archive = io.BytesIO(subprocess.check_output(["git", "archive", commit]))
        with tarfile.open(fileobj=archive) as files:
            files.extractall(folder, filter="data")
        for seed in range(SEEDS):
            then, now = seconds(Path(folder), seed), seconds(Path.cwd(), seed)
            print(
                f"{1000 * then:.1f} ms then, {1000 * now:.1f} ms now: 1/{then / now:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
