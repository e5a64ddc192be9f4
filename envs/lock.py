"""Pin the running environment as requirements.txt and environment.yaml (`make lock`)."""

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


def needed(name: str, extras: set[str], pins: dict[str, str], seen: set[str]) -> None:
    """Add the installed version of all that `name` needs with these extras."""
    for line in distribution(name).requires or []:
        wanted = Requirement(line)
        applies = not wanted.marker or any(
            wanted.marker.evaluate({"extra": extra}) for extra in {"", *extras}
        )
        key = f"{canonicalize_name(wanted.name)}{sorted(wanted.extras)}"
        # Which GPU libraries torch needs depends on its build, so pip is left to choose them.
        if applies and key not in seen and not key.startswith(("nvidia-", "cuda-", "triton")):
            seen.add(key)
            version = distribution(wanted.name).version.partition("+")[0]
            pins[canonicalize_name(wanted.name)] = version
            needed(wanted.name, wanted.extras, pins, seen)


def main() -> None:
    pins: dict[str, str] = {}
    needed("skewbench", {"dev", "field", "images", "slurm"}, pins, set())
    lines = [f"{name}=={version}" for name, version in sorted(pins.items())]
    folder = Path(__file__).parent
    (folder / "requirements.txt").write_text(HEADER + "".join(f"{line}\n" for line in lines))
    (folder / "environment.yaml").write_text(
        HEADER + CONDA + "".join(f"      - {line}\n" for line in lines)
    )


if __name__ == "__main__":
    main()
