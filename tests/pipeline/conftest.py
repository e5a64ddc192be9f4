import os
import re
import subprocess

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
        return snakemake_command([*arguments, "--cores", str(cores), "--configfile", "mine.yaml"])

    def call(self, command, fails=False):
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, text=True, capture_output=True
        )
        self.output = done.stdout + done.stderr
        assert (done.returncode != 0) == fails, self.output
        return set(re.findall(r"(\w+ \S+): done in", self.output))

    def run(self, *arguments, fails=False, **config):
        """Return the jobs that ran."""
        return self.call(self.command(*arguments, **config), fails)

    def table(self, name="results.csv"):
        return pd.read_csv(self.out / name).drop(columns="seconds")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
