import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["SKEWBENCH_OFFLINE"] = "1"
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

# Only tests that ask for the `mirror` fixture see the mirror.
MIRROR = os.environ.pop("SKEWBENCH_MIRROR", None)
if MIRROR:
    os.environ["SKEWBENCH_TEST_MIRROR"] = str(Path(MIRROR).resolve())

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_collection_finish():
    """The imported libraries stay, so the garbage collector need not search them again."""
    gc.freeze()


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("SKEWBENCH_TEST_MIRROR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set SKEWBENCH_MIRROR to a folder that holds it")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SKEWBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a report's time, so tests of the words skip it."""
    monkeypatch.setattr("skewbench.render.files.images", lambda figure: {"png": b"", "pdf": b""})
