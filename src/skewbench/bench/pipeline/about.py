"""The making of provenance.json, and what a base already holds."""

import platform
import re
from typing import TYPE_CHECKING, Any

from skewbench import __version__
from skewbench.bench.config import Config, halves
from skewbench.bench.layout import Layout
from skewbench.bench.pipeline import code
from skewbench.bench.pipeline.flags import as_keys
from skewbench.bench.pipeline.machine import cores
from skewbench.bench.settings import Settings
from skewbench.config.entries import SCALING_KEYS
from skewbench.errors import unknown
from skewbench.evaluate.classifiers import CLASSIFIERS, GIVEN
from skewbench.evaluate.methods.registry import describe
from skewbench.evaluate.provenance import (
    FORMAT_VERSION,
    check_compatible,
    commit,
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
    methods, classifiers = {}, {}
    for cell in layout.cells.values():
        entry = cell.classifier_entry
        classifiers[f"{cell.dataset}/{cell.classifier}"] = (
            entry.model_dump() if entry else {"title": f"{cell.classifier} classifier"}
        )
        if (
            entry
            and entry.estimator not in _BUILT_IN
            and not str(entry.estimator).startswith(f"{GIVEN}.")
        ):
            classifiers[f"{cell.dataset}/{cell.classifier}"]["source"] = code.of_entry(entry)
    for name in settings.methods:
        own = settings.define.methods.get(name)
        info = describe(name, own)
        traits = ("title", "ensemble", "search", "deterministic")
        methods[name] = {trait: getattr(info, trait) for trait in traits}
        source = code.of_entry(own) if own else code.of_scores()
        methods[name] |= {"entry": own and own.model_dump(), "source": source}
    about = {
        "format_version": FORMAT_VERSION,
        "skewbench": __version__,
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
        "cells": layout.budgets,
        "left_out": layout.left_out,
    }
    return without_folders(about)


def completed_provenance(
    planned: dict[str, Any], datasets: dict[str, Any], rows: "pd.DataFrame", has_base: bool = False
) -> dict[str, Any]:
    about: dict[str, Any] = planned | {
        "python": platform.python_version(),
        "packages": package_versions(),
        "source_hash": code.of_source(),
        "commit": commit(),
        "machine": f"{platform.system()} {platform.machine()}, {cores()} cores",
    }
    for name, facts in datasets.items():
        if "unavailable" in facts:
            about["unavailable"][name] = facts["unavailable"]
            continue
        if about["config"]["preset"] != "compare":
            facts["notes"] = [as_keys(note) for note in facts["notes"]]
        about["datasets"][name] |= facts
    cells = {}
    for names, cell in rows.groupby(["dataset", "classifier", "method"], sort=False):
        failures = cell.message[cell.status.isin(["failed", "timeout"])]
        cells["/".join(names)] = about["cells"]["/".join(names)] | {
            "complete": bool(cell.status.isin(["ok", "not_applicable"]).all()),
            "metrics": sorted(set(cell.metric)),
            "failure": failures.iloc[0] if len(failures) else None,
        }
    ran = {key.rpartition("/")[2] for key in cells}
    methods = {name: m for name, m in about["methods"].items() if name in ran or not has_base}
    return about | {"cells": cells, "methods": methods}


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
