"""The built-in data sets, as raw entries for :class:`~skewbench.config.sources.Source`."""

import csv
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml


def workflow_root() -> Path:
    """Find the folder that holds the Snakefile, config.yaml and workflow/."""
    package = Path(__file__).resolve().parents[1]
    bundle = package / "bundle"
    return bundle if bundle.is_dir() else package.parents[1]


def read_workflow_file(name: str) -> Any:
    return yaml.safe_load((workflow_root() / "workflow" / name).read_text(encoding="utf-8"))


def catalogue() -> dict[str, dict[str, Any]]:
    """Return each built-in data set's entry by name. The caller may change the result."""
    listed = _listed()
    entries = dict(listed["datasets"])
    for row in _suite():
        own = {"family": row["family"], "member": row["member"], "sha256": row["sha256"]}
        entries[row["name"]] = listed["collections"][row["collection"]] | own
    entries |= listed["further_suite"]
    for name, entry in _field().items():
        entries[name] = {"family": name, "format": "csv", "mirror_folder": "field/source"} | entry
    return {name: {"title": name} | deepcopy(entry) for name, entry in entries.items()}


def suite_names() -> list[str]:
    return [row["name"] for row in _suite()]


def further_suite_names() -> list[str]:
    """Name the sets of imbalanced-learn's benchmark that lie outside the suite."""
    return list(_listed()["further_suite"])


def field_names() -> list[str]:
    return list(_field())


def multiclass_names() -> list[str]:
    return [name for name, entry in _field().items() if "positive" not in entry]


@cache
def _field() -> dict[str, Any]:
    return read_workflow_file("field.yaml") | read_workflow_file("field_multiclass.yaml")


@cache
def _listed() -> dict[str, Any]:
    return read_workflow_file("datasets.yaml")


@cache
def _suite() -> list[dict[str, str]]:
    with (workflow_root() / "workflow/suite.csv").open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))
