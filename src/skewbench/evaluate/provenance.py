"""provenance.json: what made some results, and whether two sets of results belong together."""

import json
import shutil
import subprocess
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any

from skewbench.config.catalogue import workflow_root
from skewbench.errors import SkewbenchError
from skewbench.files import read_json

FORMAT_VERSION = 1
RESULT_FILES = ("results.csv", "summary.csv", "provenance.json", "details.json")
STORED_FILES = ("results.csv", "provenance.json", "details.json")  # the summary follows from them
PACKAGES = ("scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas", "numba", "torch")
BETWEEN_ORIGINS = " and "
_DECISIVE_PACKAGES = ("scikit-learn", "imbalanced-learn")
_SHARED_SETTINGS = ("protocol", "seed", "folds", "repeats", "inner_folds", "members")
_BUDGETS = ("runs", "top", "max_fits", "max_seconds", "grid_size")
_EMPTY_IF_ABSENT = ("standardise", "ratios", "members")


def package_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES}


def commit() -> str:
    """The commit of a checkout, marked if files have changed since, or of an install from git."""
    root = workflow_root()
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    records = (found.read_text("direct_url.json") for found in distributions(name="skewbench"))
    origin = json.loads(next(filter(None, records), "{}"))
    return origin.get("vcs_info", {}).get("commit_id", "")[:12]


def read_provenance(folder: Path) -> dict[str, Any]:
    for name in STORED_FILES:
        if not (folder / name).is_file():
            raise SkewbenchError(f"{folder} has no {name}; name the outdir of a finished run.")
    provenance = read_json(folder / "provenance.json")
    if provenance["format_version"] > FORMAT_VERSION:
        raise SkewbenchError(
            f"A newer skewbench wrote the results in {folder}; upgrade to read them."
        )
    return provenance


def origins(provenance: dict[str, Any], key: str) -> list[str]:
    """The `source_hash`, `commit` or `machine` of each part that was merged into some results."""
    return (provenance.get(key) or "unknown").split(BETWEEN_ORIGINS)


def edited_methods(now: dict[str, Any], base: dict[str, Any]) -> set[str]:
    """The user's own methods that the base lacks, or has in another form."""
    return {
        name
        for name, method in now["methods"].items()
        if method["entry"] and method != base["methods"].get(name)
    }


def check_compatible(first: dict[str, Any], second: dict[str, Any]) -> None:
    """Refuse two provenances whose scores would not be comparable in one table."""

    def agree(what: str, one: Any, other: Any) -> None:
        if one != other:
            raise SkewbenchError(
                f"These results cannot be combined: {what} is {one} in one and {other} in the "
                "other. Run them again with the same value."
            )

    for key in (*_SHARED_SETTINGS, *_BUDGETS):
        agree(f"`{key}`", first["config"][key], second["config"][key])
    for name in _DECISIVE_PACKAGES:
        releases = (side["packages"][name].rsplit(".", 1)[0] for side in (first, second))
        agree(f"the version of {name}", *releases)
    for section, keys in (
        ("datasets", ("checksums", "splits", "scaling", "limits")),
        ("classifiers", ("estimator", "params", "grid", "warm")),
        ("methods", ("entry",)),
        ("cells", _BUDGETS),
    ):
        for name in sorted(first[section].keys() & second[section].keys()):
            one, other = first[section][name], second[section][name]
            for key in keys:
                if key in one and key in other:
                    agree(f"`{key}` of {name}", one[key], other[key])
            is_users = one.get("entry") or section == "classifiers"
            if is_users and "source" in one and other.get("source", one["source"]) != one["source"]:
                raise SkewbenchError(
                    f"These results cannot be combined: the code of {name} was edited between "
                    "them. Run the older part again, or give the new code another name."
                )
            for key in _EMPTY_IF_ABSENT:
                agree(f"`{key}` of {name}", one.get(key, []), other.get(key, []))
