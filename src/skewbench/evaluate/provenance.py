"""provenance.json: what made some results, and whether two sets of results belong together."""

import platform
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skewbench import __version__
from skewbench.errors import SkewbenchError
from skewbench.evaluate.methods.registry import MethodInfo
from skewbench.evaluate.spec import Budget, RunSpec
from skewbench.files import read_json, report_corruption

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
RESULT_FILES = ("results.csv", "summary.csv", "provenance.json", "details.json")
STORED_FILES = ("results.csv", "provenance.json", "details.json")  # the summary follows from them
BETWEEN_ORIGINS = " and "
# The libraries whose version can move a score.
LIBRARIES = (
    *("scikit-learn", "imbalanced-learn", "numpy", "scipy", "pandas", "numba", "llvmlite", "torch"),
    *("lightgbm", "xgboost", "xgboost-cpu", "catboost"),
    *("flaml", "autogluon.tabular", "interpret-core", "chimeraboost"),
    *("pyarrow", "openpyxl", "xlrd", "chardet", "pillow", "transformers", "rdata"),
)
# Results that differ in a release of these do not merge. Of the others, each version is listed.
_DECISIVE_PACKAGES = {"scikit-learn", "imbalanced-learn", "lightgbm"}
_SHARED_SETTINGS = ("protocol", "seed", "folds", "repeats", "inner_folds", "train_rows")


def package_versions() -> dict[str, str]:
    """Those of `LIBRARIES` that are installed."""
    return {name: found.version for name in LIBRARIES for found in distributions(name=name)}


def describe_software() -> dict[str, Any]:
    from joblib import cpu_count

    return {
        "format_version": FORMAT_VERSION,
        "skewbench": __version__,
        "packages": package_versions(),
        "python": platform.python_version(),
        "machine": f"{platform.system()} {platform.machine()}, {cpu_count()} cores",
    }


def describe_method(info: MethodInfo) -> dict[str, Any]:
    return {
        trait: getattr(info, trait) for trait in ("title", "ensemble", "search", "deterministic")
    }


def describe_classifier(spec: RunSpec) -> dict[str, Any]:
    entry = spec.classifier_entry
    return entry.model_dump() if entry else {"title": f"{spec.classifier} classifier"}


def describe_budget(spec: RunSpec) -> dict[str, Any]:
    """A limit that the method never reads is recorded as 0, and its `members` not at all."""
    unread = spec.unread_budget()
    blanks = {"max_fits": 0, "max_seconds": None, "grid_size": 0}
    record = spec.budget.model_dump(exclude=unread & {"members"})
    record |= {key: blank for key, blank in blanks.items() if key in unread}
    return record | ({"ratios": spec.ratios} if spec.ratios else {})


def describe_outcomes(rows: "pd.DataFrame", budgets: dict[str, Any]) -> dict[str, Any]:
    """For each "data set/classifier/method" that has rows: its budget, and how it ended."""
    cells = {}
    for names, cell in rows.groupby(["dataset", "classifier", "method"], sort=False):
        failures = cell.message[cell.status.isin(["failed", "timeout"])]
        cells["/".join(names)] = budgets["/".join(names)] | {
            "complete": bool(cell.status.isin(["ok", "not_applicable"]).all()),
            "metrics": sorted(set(cell.metric)),
            "failure": failures.iloc[0] if len(failures) else None,
        }
    return cells


def read_provenance(folder: Path) -> dict[str, Any]:
    for name in STORED_FILES:
        if not (folder / name).is_file():
            raise SkewbenchError(f"{folder} has no {name}; name the outdir of a finished run.")
    provenance = read_json(folder / "provenance.json")
    with report_corruption(folder / "provenance.json"):
        is_newer = provenance["format_version"] > FORMAT_VERSION
    if is_newer:
        raise SkewbenchError(
            f"A newer skewbench wrote the results in {folder}; upgrade to read them."
        )
    return provenance


def origins(provenance: dict[str, Any], key: str) -> list[str]:
    """The `source_hash`, `commit` or `machine` of each part that was merged into some results.

    Given their `packages`, the versions of one.
    """
    return (provenance.get(key) or "unknown").split(BETWEEN_ORIGINS)


def edited_methods(now: dict[str, Any], base: dict[str, Any]) -> set[str]:
    """The user's own methods that the base lacks, or has in another form."""
    edited = set()
    for name, method in now["methods"].items():
        earlier = base["methods"].get(name, {})
        if method["entry"] and (
            method["entry"] != earlier.get("entry") or _differ(method, earlier)
        ):
            edited.add(name)
    return edited


def _differ(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two records of a user's class show other code: no digest that both have is equal."""
    shared = {"source", "code"} & one.keys() & other.keys()
    return bool(shared) and all(one[key] != other[key] for key in shared)


def check_compatible(first: dict[str, Any], second: dict[str, Any]) -> None:
    """Refuse two provenances whose scores would not be comparable in one table."""

    def agree(what: str, one: Any, other: Any) -> None:
        if one != other:
            raise SkewbenchError(
                f"These results cannot be combined: {what} is {one} in one and {other} in the "
                "other. Run them again with the same value."
            )

    for key in (*_SHARED_SETTINGS, *Budget.model_fields):
        agree(f"`{key}`", first["config"].get(key), second["config"].get(key))
    for name in sorted(_DECISIVE_PACKAGES.intersection(first["packages"], second["packages"])):
        releases = (".".join(side["packages"][name].split(".")[:2]) for side in (first, second))
        agree(f"the version of {name}", *releases)
    for section, keys in (
        ("datasets", ("checksums", "splits", "scaling", "limits", "text_terms")),
        ("classifiers", ("estimator", "params", "grid", "warm")),
        ("methods", ("entry",)),
        ("cells", tuple(Budget.model_fields)),
    ):
        for name in sorted(first[section].keys() & second[section].keys()):
            one, other = first[section][name], second[section][name]
            for key in keys:
                if key in one and key in other:
                    agree(f"`{key}` of {name}", one[key], other[key])
            is_users = one.get("entry") or section == "classifiers"
            if is_users and _differ(one, other):
                raise SkewbenchError(
                    f"These results cannot be combined: the code of {name} was edited between "
                    "them. Run the older part again, or give the new code another name."
                )
            for key in ("standardise", "ratios"):  # recorded only where they are set
                agree(f"`{key}` of {name}", one.get(key, []), other.get(key, []))
    for key in sorted(first["cells"].keys() & second["cells"].keys()):
        method = key.rpartition("/")[2]
        if first["methods"].get(method, {}).get("ensemble"):
            members = (
                side["cells"][key].get("members", side["config"]["members"])
                for side in (first, second)
            )
            agree(f"`members` of {key}", *members)
