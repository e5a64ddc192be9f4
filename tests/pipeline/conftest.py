import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml

from skewbench.cli.run import snakemake_command


def finished_jobs(output):
    """A job's line may start inside one of Snakemake's, which writes its line breaks apart."""
    steps = "fetch|prepare|split|select|run|aggregate|report|advise"
    return set(re.findall(rf"((?:{steps})(?: \S+)?): done in", output))


class Project:
    """A user's folder, from which the real workflow is run with an empty home."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "my {results}"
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
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, text=True, capture_output=True
        )
        self.output = done.stdout + done.stderr
        assert (done.returncode != 0) == fails, self.output
        return finished_jobs(self.output)

    def run(self, *arguments, fails=False, **config):
        """Return the jobs that ran."""
        return self.call(self.command(*arguments, **config), fails)

    def plan(self, *arguments, **config):
        """The number of jobs of each rule that a dry run lists."""
        self.run(*arguments, "--dry-run", **config)
        counts = dict(re.findall(r"(?m)^(\w+) +(\d+)$", self.output))
        return {rule: int(count) for rule, count in counts.items() if rule not in ("all", "total")}

    def answer(self):
        files = [*self.out.glob("[!.]*.*"), *self.out.glob("tables/*"), *self.out.glob("figures/*")]
        return {file.relative_to(self.out).as_posix(): file.read_bytes() for file in files}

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
        """A result file as `aggregate` wrote it, so that a test need not draw the report."""
        return pd.read_csv(self.out / ".skewbench/gathered" / name).filter(regex="(?<!seconds)$")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
