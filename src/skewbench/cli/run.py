"""`skewbench run`: the workflow, from any folder."""

import os
import sys

import typer

from skewbench.errors import needed, unknown


def snakemake_command(arguments: list[str], profile: str = "default") -> list[str]:
    from skewbench.config.catalogue import workflow_root

    root = workflow_root()
    shipped = [folder.name for folder in (root / "profiles").iterdir()]
    if profile not in shipped:
        raise unknown("profile", profile, shipped)
    # Later arguments win, so a user's own --workflow-profile still counts.
    ours = [
        "--snakefile",
        str(root / "Snakefile"),
        "--workflow-profile",
        str(root / "profiles" / profile),
    ]
    return [sys.executable, "-P", "-m", "snakemake", *ours, *arguments]


def run(
    slurm: bool = typer.Option(False, "--slurm", help="Submit the jobs to SLURM."),
) -> None:
    """Run the benchmark. Other arguments go to Snakemake: --cores 8 --config preset=paper."""
    needed("snakemake")
    if slurm:
        needed("snakemake_executor_plugin_slurm")
    # The parsed arguments have lost `--`, which sets targets apart from a list of settings.
    arguments = [word for word in sys.argv[sys.argv.index("run") + 1 :] if word != "--slurm"]
    command = snakemake_command(arguments, "slurm" if slurm else "default")
    os.execv(command[0], command)
