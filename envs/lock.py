"""Pin the running environment as requirements.txt and environment.yaml (`make lock`)."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

HEADER = "# Written by `make lock`.\n"
CONDA = """\
name: skewbench
channels: [conda-forge]
variables:
  SKEWBENCH_PYTHON: python # under --sdm conda, the rules run this environment's Python
dependencies:
  - python=3.11
  - pip
  - pip:
"""


def pin(requirements: list[str], extras: set[str], pins: dict[str, str], seen: set[str]) -> None:
    """Add the installed version of each requirement that applies, and of all that it needs."""
    for line in requirements:
        wanted = Requirement(line)
        applies = not wanted.marker or any(
            wanted.marker.evaluate({"extra": extra}) for extra in {"", *extras}
        )
        key = f"{canonicalize_name(wanted.name)}{sorted(wanted.extras)}"
        # Which GPU libraries torch needs depends on its build, so pip is left to choose them.
        if applies and key not in seen and not key.startswith(("nvidia-", "cuda-", "triton")):
            seen.add(key)
            installed = distribution(wanted.name)
            pins[canonicalize_name(wanted.name)] = installed.version.partition("+")[0]
            pin(installed.requires or [], wanted.extras, pins, seen)


def main() -> None:
    folder = Path(__file__).parent
    project = tomllib.loads((folder.parent / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    del extras["rivals"]  # only one run of the benchmark needs them
    optional = [line for extra in extras.values() for line in extra]
    pins: dict[str, str] = {}
    pin(project["dependencies"] + optional, set(), pins, set())
    lines = [f"{name}=={version}" for name, version in sorted(pins.items())]
    (folder / "requirements.txt").write_text(HEADER + "".join(f"{line}\n" for line in lines))
    (folder / "environment.yaml").write_text(
        HEADER + CONDA + "".join(f"      - {line}\n" for line in lines)
    )


if __name__ == "__main__":
    main()
