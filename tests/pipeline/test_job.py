import subprocess
import sys

from skewbench.bench.pipeline import job

STEP = """
import logging, sys, warnings
from skewbench.bench.pipeline import job

def step():
    warnings.warn("It did not converge.\\nRaise max_iter.")
    logging.getLogger("another").info("chatter")

job.find_step = lambda name: step
sys.exit(job.run_step("step", [], sys.argv[1]))
"""


def test_progress_shows_a_whole_warning_and_no_chatter(tmp_path):
    (script := tmp_path / "step.py").write_text(STEP, encoding="utf-8")
    subprocess.run([sys.executable, script, log := tmp_path / "log"], check=True)
    assert job.last_line(log) == "UserWarning: It did not converge. Raise max_iter."
