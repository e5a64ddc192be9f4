"""The Snakefile's view of the plan, and all that touches Snakemake's internals."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from skewbench.errors import SkewbenchError
from skewbench.files import read_json, write_json
from skewbench.pipeline import worker
from skewbench.pipeline.paths import PLAN, output, split_file

# A job on a cluster loads the Snakefile again, and finds the plan through this variable.
_OUTDIR = "SKEWBENCH_PLANNED_OUTDIR"
_BASE_MB = 1500
_COPIES = 12  # of a job's input that it may hold at once


class Session:
    def __init__(self, workflow: Any, raw: dict[str, Any]) -> None:
        self._workflow = workflow
        self._is_local = workflow.resource_settings.nodes is None
        self._lock: IO[str] | None = None
        self._worker: subprocess.Popen[bytes] | None = None
        in_conda = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)
        self.command = ["python" if in_conda else sys.executable, "-P", "-m", "skewbench.pipeline"]
        # The rules read it from there: as a parameter, another path would rerun every job.
        os.environ["SKEWBENCH_PYTHON"] = self.command[0]
        if workflow.is_main_process:
            try:
                self._plan_anew(raw, dry=workflow.output_settings.dryrun)
            except SkewbenchError as error:
                sys.exit(f"Error: {error}")
            if self._is_local:
                _limit_to_machine(workflow)
        else:
            self.outdir = Path(os.environ[_OUTDIR])
            self._plan = read_json(self.outdir / PLAN)
        self.rules = self._plan["rules"]
        # Every cell is a target, so that one that was deleted is made again.
        self.targets = [output("report", "all"), *self._plan["jobs"]["aggregate"]["all"]["inputs"]]

    def _plan_anew(self, raw: dict[str, Any], dry: bool) -> None:
        from skewbench.config.load import load_config
        from skewbench.pipeline.plan import Planner

        config = load_config(dict(raw), Path.cwd())
        self.outdir = config.outdir
        self._plan = Planner(config).plan()
        os.environ[_OUTDIR] = str(self.outdir)
        if not dry:
            self._take_lock()

    def _take_lock(self) -> None:
        try:
            self.outdir.mkdir(parents=True, exist_ok=True)
            self._lock = (self.outdir / ".lock").open("w")
        except OSError as error:
            raise SkewbenchError(
                f"Cannot write to {self.outdir} ({error.strerror}); choose another outdir."
            ) from error
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SkewbenchError(
                f"Another run is writing to {self.outdir}. Wait for it, or choose another outdir."
            ) from None

    def inputs(self, step: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: self._job(step, wildcards)["inputs"]

    def digest(self, step: str) -> Callable[[Any], str]:
        return lambda wildcards: self._job(step, wildcards)["digest"]

    def minutes(self, step: str) -> Callable[[Any], int]:
        return lambda wildcards: self._job(step, wildcards)["context"]["minutes"]

    def memory(self, step: str) -> Callable[[Any, Any], int]:
        """Megabytes, by the size of the data. Taking `input` makes Snakemake ask once it exists."""

        def estimate(wildcards: Any, input: Any) -> int:
            files = [Path(name) for name in input]
            if step in ("select", "run"):
                files = [split_file(wildcards.key.partition("/")[0], 0)]
            if step == "advise":
                files = [split_file(self._job(step, wildcards)["spec"]["dataset"], 0)]
            if step == "prepare" and files[0].is_file():
                files = [Path(name) for name in read_json(files[0]).get("files", [])]
            size = sum(file.stat().st_size for file in files if file.is_file())
            return _BASE_MB + min(_COPIES * size // 10**6, 30_000)

        return estimate

    def start(self) -> None:
        write_json(self.outdir / PLAN, self._plan, compact=True)
        if self._is_local:
            # With a rate limit, each finished job leaves the scheduler one more wake-up a second.
            self._workflow.scheduler.job_rate_limiter = None
            self._worker = worker.launch(self.command[:2], self.outdir)

    def finish(self) -> None:
        worker.stop(self._worker)
        for line in _closing_lines(self.outdir):
            print(line, file=sys.stderr)

    def salvage(self) -> None:
        """After a job was lost, report on the others. The next run completes the work."""
        ending = [(step, "all") for step in ("advise", "report") if step in self._plan["jobs"]]
        steps = [("aggregate", "partial"), *ending]
        commands = ([*self.command, step, key, f"logs/partial_{step}.log"] for step, key in steps)
        if all(subprocess.run(c, cwd=self.outdir, check=False).returncode == 0 for c in commands):
            print(
                "Some jobs were lost, so the report is partial. Run again to retry.",
                file=sys.stderr,
            )
            self.finish()
        else:
            worker.stop(self._worker)

    def _job(self, step: str, wildcards: Any) -> dict[str, Any]:
        return self._plan["jobs"][step][wildcards.get("key", "all")]


def _limit_to_machine(workflow: Any) -> None:
    """`--cores 8` must not start more jobs than there are cores and memory for."""
    import psutil
    from joblib import cpu_count  # heeds affinity and container quotas

    memory = psutil.virtual_memory().total
    quota = Path("/sys/fs/cgroup/memory.max")
    if quota.is_file() and (limit := quota.read_text(encoding="ascii").strip()).isdigit():
        memory = min(memory, int(limit))
    if workflow.resource_settings.cores is not None:
        workflow.register_resource("_cores", min(workflow.resource_settings.cores, cpu_count()))
    if "mem_mb" not in workflow.resource_settings.resources:
        workflow.register_resource("mem_mb", int(0.8 * memory) // 10**6)


def _closing_lines(outdir: Path) -> list[str]:
    if not (outdir / "report.html").is_file():
        return []
    provenance = read_json(outdir / "provenance.json")
    by_reason: dict[str, list[str]] = {}
    for name, reason in provenance["unavailable"].items():
        by_reason.setdefault(reason, []).append(name)
    lines = [f"Unavailable: {', '.join(names)}. {why}" for why, names in by_reason.items()]
    for key, cell in provenance["cells"].items():
        if cell.get("failure"):
            lines.append(f"No score for {key}: {cell['failure']} Its log is in {outdir}/logs/run.")
    return [*lines, f"Report: {outdir / 'report.html'}"]
