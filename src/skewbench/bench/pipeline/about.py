"""The making of provenance.json, and what a base already holds."""

import json
import re
import shutil
import subprocess
from importlib.metadata import distributions
from typing import TYPE_CHECKING, Any

from skewbench.bench.config import Config, halves
from skewbench.bench.layout import Layout
from skewbench.bench.pipeline import code
from skewbench.bench.pipeline.flags import as_keys
from skewbench.bench.settings import Settings
from skewbench.config.catalogue import workflow_root
from skewbench.config.entries import SCALING_KEYS
from skewbench.errors import unknown
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.fingerprint import source_digest
from skewbench.evaluate.methods.registry import describe
from skewbench.evaluate.provenance import (
    check_compatible,
    describe_budget,
    describe_classifier,
    describe_method,
    describe_outcomes,
    describe_software,
    edited_methods,
    package_versions,
    read_provenance,
)

if TYPE_CHECKING:
    import pandas as pd

_LOCAL = {
    "outdir",
    "mirror",
    "rules",
    "base",
    "timeout_minutes",
    "memory_gb",
    "batch_size",
    "worker",
}
_BUILT_IN = {entry.estimator for entry in CLASSIFIERS.values()}


def describe_run(config: Config, layout: Layout) -> dict[str, Any]:
    settings, half_of = config.settings, halves()
    classifiers = {}
    for cell in layout.cells.values():
        entry = cell.classifier_entry
        is_users = entry and entry.estimator not in _BUILT_IN
        source = {"source": code.of_entry(entry)} if entry and is_users else {}
        classifiers[f"{cell.dataset}/{cell.classifier}"] = describe_classifier(cell) | source
    methods = {}
    for name in settings.methods:
        own = settings.define.methods.get(name)
        methods[name] = describe_method(describe(name, own)) | {
            "entry": own and own.model_dump(),
            "source": code.of_entry(own) if own else code.of_scores(),
        }
    about = {
        "packages": package_versions(),
        "config": settings.model_dump(mode="json", exclude=_LOCAL),
        "datasets": {
            name: entry.model_dump(mode="json", include={"credit", *SCALING_KEYS})
            | {"title": entry.title or name, "family": entry.family or name}
            | {"half": half_of.get(entry.family or "")}
            for name, entry in config.datasets.items()
        },
        "classifiers": classifiers,
        "methods": methods,
        "cells": {key: describe_budget(cell) for key, cell in layout.cells.items()},
        "left_out": layout.left_out,
    }
    return without_folders(about)


def completed_provenance(
    planned: dict[str, Any], datasets: dict[str, Any], rows: "pd.DataFrame", has_base: bool = False
) -> dict[str, Any]:
    about = planned | describe_software()
    about |= {"source_hash": source_digest(), "commit": commit()}
    for name, facts in datasets.items():
        if "unavailable" in facts:
            about["unavailable"][name] = facts["unavailable"]
        else:
            about["datasets"][name] |= facts | {"notes": list(map(as_keys, facts["notes"]))}
    cells = describe_outcomes(rows, about["cells"])
    ran = {key.rpartition("/")[2] for key in cells}
    methods = {name: m for name, m in about["methods"].items() if name in ran or not has_base}
    return about | {"cells": cells, "methods": methods}


def commit() -> str:
    """The commit of a checkout, marked if files have changed since, or of an install from git."""
    root = workflow_root()
    if (root / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
    records = (found.read_text("direct_url.json") for found in distributions(name="skewbench"))
    origin = json.loads(next(filter(None, records), "{}"))
    return origin.get("vcs_info", {}).get("commit_id", "")[:12]


def reused_cells(settings: Settings, about: dict[str, Any], layout: Layout) -> set[str]:
    """A user's edited method runs again. Ours stay as they were when the base was made."""
    methods, reused = dict(about["methods"]), set()
    if settings.base is not None:
        earlier = read_provenance(settings.base)
        edited = edited_methods(about, earlier)
        check_compatible(earlier, about | {"methods": {}})
        reused = {
            key
            for key, cell in layout.cells.items()
            if (before := earlier["cells"].get(key, {})).get("complete")
            and set(cell.metrics) <= set(before["metrics"])
            and cell.method not in edited
        }
        methods |= earlier["methods"]
    if settings.focus is not None and settings.focus not in methods:
        raise unknown("method in `focus`", settings.focus, methods)
    return reused


def without_folders(value: Any) -> Any:
    """Results get shared, so they name files but not where they lay."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    return re.sub(r"^/.*/(?=.)", "", value) if isinstance(value, str) else value
