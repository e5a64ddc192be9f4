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

import numpy as np

from skewbench.data.load import load_dataset

FIRST_RELEASE, FITS, SEEDS = "21f679b", 2000, 2
_SEARCH = """
import sys, time
import numpy as np
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from skewbench import TrainableUnderSampler

data, (fits, seed) = np.load(sys.argv[1]), map(int, sys.argv[2:])
X, y, tree = data["X"], data["y"], DecisionTreeClassifier(max_depth=4)
sampler = TrainableUnderSampler(tree, scoring="auprc_trapezoid", variant="published")
with threadpool_limits(1):
    sampler.set_params(max_fits=12, random_state=seed).fit(X, y)  # compiles the kernels
    started = time.process_time()
    sampler.set_params(max_fits=fits).fit(X, y)
print((time.process_time() - started) / fits)
"""


def seconds(root: Path, rows: str, seed: int) -> float:
    command = [sys.executable, "-c", _SEARCH, rows, str(FITS), str(seed)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": f"{root}/src"}))


def main(commit: str = FIRST_RELEASE) -> None:
    with TemporaryDirectory() as folder:
        archive = io.BytesIO(subprocess.check_output(["git", "archive", commit]))
        with tarfile.open(fileobj=archive) as files:
            files.extractall(folder, filter="data")
        data, rows = load_dataset("credit_fraud"), f"{folder}/rows.npz"
        np.savez(rows, X=data.X.to_numpy(), y=data.y)  # an old loader needs other packages
        for seed in range(SEEDS):
            then, now = (seconds(root, rows, seed) for root in (Path(folder), Path.cwd()))
            print(
                f"{1000 * then:.1f} ms then, {1000 * now:.1f} ms now: 1/{then / now:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
