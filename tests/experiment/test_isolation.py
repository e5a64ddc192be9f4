import os
import signal
import time

import pytest

from skewbench.bench.pipeline.worker import ChildLost, isolated


def hog():
    held = b"x" * 3 * 10**9
    time.sleep(60)
    return held


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("fault", "seconds", "status", "message"),
    [
        (lambda: time.sleep(60), 1, "timeout", "timeout_minutes"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), 60, "failed", "memory"),
        (lambda: os._exit(3), 60, "failed", "exit code 3"),
        (hog, 60, "failed", "more than 2.5 GB"),
    ],
)
def test_results_before_a_fault_survive_it(fault, seconds, status, message):
    results = isolated(lambda item: fault() if item else "first", [0, 1], seconds, 2.5)
    assert next(results) == "first"
    with pytest.raises(ChildLost, match=message) as caught:
        next(results)
    assert caught.value.status == status
