"""Modules of release 0.1 under their old names, for users' imports, configs and pickles."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# The first match counts. A name also matches the modules below it.
_MOVES = {
    "data.tables.words": "data.words",
    "data.tables": "data.files",
    "data.origins": "data.sources",
    "data.readers": "data.files.known",
    "data.generators": "data.sources.generators",
    "sampling.reinforce": "sampling.search.loop",
    "advice.calibration": "models.calibration",
    "analysis.results": "results.stored",
} | {
    f"{old}.{name}": f"{new}.{name}"
    for old, new, names in (
        ("sampling", "classifiers", "balance_cascade cost_sensitive reinforced self_paced"),
        ("sampling", "classifiers", "trainable_bagging under_bagging ensemble differentiable"),
        ("sampling", "classifiers", "auc_surrogate"),
        ("sampling", "sampling.policies", "gru published row_policy member_policy features"),
        ("sampling", "sampling.search", "training objectives probes"),
        ("analysis", "results", "merge provenance summary curves published intervals"),
    )
    for name in names.split()
}


class Moved(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, *_: object, **__: object) -> ModuleSpec | None:
        for old, new in _MOVES.items():
            if f"{fullname}.".startswith(f"skewbench.{old}."):
                return ModuleSpec(fullname, self, loader_state=fullname.replace(old, new, 1))
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
