"""The built-in data sets, as raw entries for :class:`~skewbench.config.sources.Source`."""

import csv
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_FIELD_FILES = ("field", "field_multiclass", "further_field", "events")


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
        defaults = {"family": name, "format": "csv", "mirror_folder": "field/source"}
        # An entry that names another set as its family is a variant of that set.
        entries[name] = defaults | _field().get(entry.get("family"), {}) | entry
    return {name: {"title": name} | deepcopy(entry) for name, entry in entries.items()}


def suite_names() -> list[str]:
    return [row["name"] for row in _suite()]


def further_suite_names() -> list[str]:
    """Name the sets of imbalanced-learn's benchmark that lie outside the suite."""
    return list(_listed()["further_suite"])


def field_names() -> list[str]:
    return list(_field())


def field_groups() -> dict[str, list[str]]:
    """Name the sets in each group of field data."""
    groups = {file: list(entries) for file, entries in _field_files().items()}
    groups["field_binary"] = [*groups.pop("field"), "credit_fraud"]
    return groups | {"field_rare": list(_listed()["field_rare"])}


@cache
def _field() -> dict[str, Any]:
    return {name: entry for entries in _field_files().values() for name, entry in entries.items()}


@cache
def _field_files() -> dict[str, dict[str, Any]]:
    return {file: read_workflow_file(f"{file}.yaml") for file in _FIELD_FILES}


@cache
def _listed() -> dict[str, Any]:
    return read_workflow_file("datasets.yaml")


@cache
def _suite() -> list[dict[str, str]]:
    with (workflow_root() / "workflow/suite.csv").open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))
