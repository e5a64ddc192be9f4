"""The part of provenance.json that the config alone decides."""

import platform
import re
from typing import Any

from skewbench import __version__
from skewbench.config.entries import SCALING_KEYS, MethodEntry
from skewbench.config.load import Config, halves
from skewbench.experiment.layout import Layout
from skewbench.methods.registry import describe
from skewbench.pipeline.hashing import class_hash, source_hash
from skewbench.results.provenance import FORMAT_VERSION, package_versions

_LOCAL = {"outdir", "mirror", "rules", "base", "timeout_minutes", "memory_gb"}


def method_hash(name: str, entry: MethodEntry | None) -> str:
    own = class_hash(str(entry.estimator)) if entry else ""
    return source_hash(describe(name, entry).module) + own


def describe_run(config: Config, layout: Layout) -> dict[str, Any]:
    settings, half_of = config.settings, halves()
    methods, classifiers = {}, {}
    for cell in layout.cells.values():
        entry = cell.classifier_entry
        classifiers[f"{cell.dataset}/{cell.classifier}"] = (
            entry.model_dump() if entry else {"title": "selected classifier"}
        )
    for name in settings.methods:
        own = settings.define.methods.get(name)
        info = describe(name, own)
        traits = ("title", "ensemble", "search", "deterministic")
        methods[name] = {trait: getattr(info, trait) for trait in traits}
        methods[name] |= {"entry": own and own.model_dump(), "source": method_hash(name, own)}
    about = {
        "format_version": FORMAT_VERSION,
        "skewbench": __version__,
        "python": platform.python_version(),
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


def without_folders(value: Any) -> Any:
    """Results get shared, so they name files but not where they lay."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    return re.sub(r"^/.*/(?=.)", "", value) if isinstance(value, str) else value
