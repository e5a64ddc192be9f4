"""Kernels are compiled once, wherever the package is installed."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from numba.extending import is_jitted

import skewbench

PACKAGE = Path(skewbench.__file__).parent
SCRIPT = """
import numpy as np
from skewbench.reward.fast.tree_kernel import __file__, spread
leaves = np.array([[0.0, 0, 1], [1.0, 1, 0]])
assert spread(leaves, np.array([1, 0], np.uint32)).tolist() == [1, 0]
print(__file__, "loaded" if spread.stats.cache_hits else "compiled")
"""


@pytest.fixture
def start(tmp_path):
    """Starts Python on a copy of the package beside which nothing can be written, even by root."""
    site = tmp_path / "site"
    shutil.copytree(PACKAGE, site / "skewbench", ignore=shutil.ignore_patterns("__pycache__"))
    (site / "skewbench/reward/fast/__pycache__").touch()

    def start(home):
        env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        env |= {"PYTHONPATH": str(site), "HOME": str(home), "XDG_CACHE_HOME": str(home)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-c", SCRIPT], env=env, **pipes)

    return start


def test_parallel_jobs_fill_the_users_cache_from_a_read_only_install(start, tmp_path):
    for job in [start(tmp_path / "home") for _ in range(2)]:
        output, errors = job.communicate()
        assert output.startswith(str(tmp_path)) and (job.returncode, errors) == (0, "")
    assert start(tmp_path / "home").communicate()[0].split()[-1] == "loaded"


def test_the_process_that_compiles_a_kernel_gets_the_same_numbers_as_later_ones(tmp_path):
    script = """
from sklearn.svm import SVC
from skewbench.data.sources.generators import checkerboard
from skewbench.reward.fitter import Rows
from skewbench.reward.fast.choose import fast_path
import numpy as np
data, rng = checkerboard(25), np.random.default_rng(0)
X = data.X.to_numpy()
fitter = fast_path(SVC(C=1e4, gamma=0.5), Rows(X, data.y, X, data.y, None))
print([fitter.scores(rng.random(len(X)) < 0.3).sum() for _ in range(20)])
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (subprocess.check_output([sys.executable, "-c", script], env=env) for _ in "12")
    assert first == second


def test_kernels_work_with_nowhere_to_cache_them(start, tmp_path):
    (tmp_path / "file").touch()
    output, errors = start(tmp_path / "file").communicate()
    assert output.split()[-1] == "compiled" and "NUMBA_CACHE_DIR" in errors


@pytest.mark.parametrize(
    "path", ["head", "knn", "knn_cell_kernel", "linear", "svm", "tree", "tree_kernel"]
)
def test_every_kernel_is_cached_and_releases_the_gil(path):
    kernels = list(filter(is_jitted, vars(import_module(f"skewbench.reward.fast.{path}")).values()))
    assert kernels
    assert all(kernel.stats.cache_path and kernel.targetoptions["nogil"] for kernel in kernels)
