import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("skewbench", "numpy"),
        ("skewbench.cli.app", "numpy"),
        ("skewbench.bench.pipeline.worker", "numpy"),
        ("skewbench.bench.pipeline.hooks", "sklearn torch pandas numba kaggle"),
        ("skewbench.sampling.trainable", "torch"),
    ],
)
def test_light_modules_stay_light(module, absent):
    code = f"import sys, {module}; print(*(m for m in {absent.split()} if m in sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the worker")
def test_the_worker_has_no_threads_when_it_forks():
    code = (
        "import psutil; from skewbench.bench.pipeline import worker\n"
        "for step in worker.STEP_MODULES: worker.find_step(step)\n"
        "import skewbench.evaluate.methods.searches, torch, torch._dynamo, numba\n"
        "numba.njit(lambda: 0)()\n"
        "print(psutil.Process().num_threads())"
    )
    plain = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    assert subprocess.check_output([sys.executable, "-c", code], env=plain).strip() == b"1"
