import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml

from skewbench.cli.run import snakemake_command


class Project:
    """A user's folder, from which the real workflow is run with an empty home."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "my {results}"
        self.env = os.environ | {"HOME": str(folder), "MPLCONFIGDIR": self._fonts()}

    @staticmethod
    def _fonts():
        import matplotlib

        return matplotlib.get_cachedir()

    def command(self, *arguments, cores=8, **config):
        defaults = {"outdir": str(self.out), "show_selection": False, "runs": 2, "max_fits": 30}
        (self.folder / "mine.yaml").write_text(yaml.safe_dump(defaults | config))
        limit = ["--cores", str(cores)] if cores else []
        return snakemake_command([*arguments, *limit, "--configfile", "mine.yaml"])

    def call(self, command, fails=False):
        # A group of its own: one test's job kills its whole group, which must never hold pytest.
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, text=True, capture_output=True, process_group=0
        )
        self.output = done.stdout + done.stderr
        assert (done.returncode != 0) == fails, self.output
        return set(re.findall(r"(?m)^(\w+ ?\S*): done in", self.output))

    def run(self, *arguments, fails=False, **config):
        """Return the jobs that ran."""
        return self.call(self.command(*arguments, **config), fails)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def write_churn(self, rows=300):
        rng = np.random.default_rng(0)
        left = rng.random(rows) < 0.2
        table = {"calls": rng.normal(2 * left), "plan": rng.choice(["a", "b"], rows), "left": left}
        pd.DataFrame(table).to_csv(self.folder / "churn.csv", index=False)
        entry = {"file": "churn.csv", "target": "left", "classifier": "tree"}
        return {"datasets": "churn", "methods": "org", "define": {"datasets": {"churn": entry}}}

    def table(self, name="results.csv"):
        return pd.read_csv(self.out / name).filter(regex="(?<!seconds)$")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
