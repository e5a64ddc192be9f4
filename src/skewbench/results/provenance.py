"""provenance.json: what made some results, and whether two sets of results belong together."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.files import read_json

FORMAT_VERSION = 1
PACKAGES = ("scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas", "numba", "torch")
_DECISIVE_PACKAGES = ("scikit-learn", "imbalanced-learn")
_SHARED_SETTINGS = ("protocol", "seed", "folds", "repeats", "inner_folds", "members")
_BUDGETS = ("runs", "top", "max_fits", "max_seconds", "grid_size")
_EMPTY_IF_ABSENT = ("standardise", "ratios")


def package_versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES}


def read_provenance(folder: Path) -> dict[str, Any]:
    for name in ("provenance.json", "results.csv", "details.json"):
        if not (folder / name).is_file():
            raise SkewbenchError(f"{folder} has no {name}; name the outdir of a finished run.")
    provenance = read_json(folder / "provenance.json")
    if provenance["format_version"] > FORMAT_VERSION:
        raise SkewbenchError(
            f"A newer skewbench wrote the results in {folder}; upgrade to read them."
        )
    return provenance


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
        ("methods", ("entry", "source")),
        ("cells", _BUDGETS),
    ):
        for name in sorted(first[section].keys() & second[section].keys()):
            one, other = first[section][name], second[section][name]
            for key in keys:
                if key in one and key in other:
                    agree(f"`{key}` of {name}", one[key], other[key])
            for key in _EMPTY_IF_ABSENT:
                agree(f"`{key}` of {name}", one.get(key, []), other.get(key, []))
