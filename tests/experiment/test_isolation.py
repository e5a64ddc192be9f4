import os
import signal
import time

import psutil
import pytest

from skewbench.bench.pipeline.worker import ChildLost, isolated


def hog():
    held = b"x" * 10**9
    time.sleep(60)
    return held


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("fault", "seconds", "status", "message"),
    [
        (lambda: time.sleep(60), 1, "timeout", "timeout_minutes"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), 60, "failed", "memory"),
        (lambda: os._exit(3), 60, "failed", "exit code 3"),
        (hog, 60, "failed", "raise `memory_gb`"),
    ],
)
def test_results_before_a_fault_survive_it(fault, seconds, status, message):
    used = psutil.Process().memory_info()
    memory_gb = (used.rss - getattr(used, "shared", 0)) / 1e9 + 0.5
    results = isolated(lambda item: fault() if item else "first", [0, 1], seconds, memory_gb)
    assert next(results) == "first"
    with pytest.raises(ChildLost, match=message) as caught:
        next(results)
    assert caught.value.status == status
