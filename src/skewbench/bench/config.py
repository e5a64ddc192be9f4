"""From the user's raw config and a preset to validated settings."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from skewbench.bench.settings import YOURS, Adjustment, Definitions, Settings
from skewbench.config.catalogue import (
    catalogue,
    field_groups,
    field_names,
    further_suite_names,
    read_workflow_file,
    suite_names,
)
from skewbench.config.entries import ClassifierEntry, DatasetEntry, MethodEntry, plurals
from skewbench.errors import SkewbenchError, unknown
from skewbench.evaluate.spec import Budget

Model = TypeVar("Model", bound=BaseModel)
# With any of these keys, a run is the user's own experiment.
_CHOICES = {"protocol", "datasets", "classifiers", "methods", "metrics", "base"}


@dataclass(frozen=True)
class Config:
    """Settings with absolute paths, and what the user asked for as against the preset.

    `named` holds the keys that the user set, `required` the data sets that must be had. `outdir`
    and each data set's `inputs` are as the user wrote them, since Snakemake matches paths as text.
    """

    settings: Settings
    datasets: dict[str, DatasetEntry]
    named: frozenset[str]
    required: frozenset[str]
    outdir: Path
    inputs: dict[str, list[Path]]


def halves() -> dict[str, str]:
    """`development` or `evaluation` for each family of the suite and the field."""
    listed = read_workflow_file("halves.yaml")
    return {family: half for half, families in listed.items() for family in families}


def load_config(raw: dict[str, Any], launched_in: Path) -> Config:
    """Validate. Relative paths are taken from `launched_in`."""
    raw = {key: value for key, value in plurals(raw).items() if value is not None}
    define = raw.pop("define", {})
    own_datasets = define.get("datasets", {}) if isinstance(define, dict) else {}
    if isinstance(own_datasets, dict) and own_datasets:
        define = {key: value for key, value in define.items() if key != "datasets"}
    user = _validated(Settings, raw | {"define": define})
    preset = read_workflow_file(f"presets/{user.preset}.yaml")
    known = _known_datasets(preset.pop("define", {}).get("datasets", {}), own_datasets)
    defined = {"datasets": {name: known[name] for name in own_datasets}}
    user.define.datasets = _validated(Definitions, defined, "define").datasets

    named = frozenset(key for key in raw if getattr(user, key) != [])
    settings = _validated(Settings, preset)
    for rule in (*settings.adjust, *user.adjust):
        rule.datasets = _expanded(rule.datasets, known)
        rule.only += [*user.define.methods] if YOURS in rule.only else []
        rule.classifiers += [*user.define.classifiers] if YOURS in rule.classifiers else []
    adjust = [_overridden(rule, named) for rule in settings.adjust] + user.adjust
    settings = settings.model_copy(
        update={key: getattr(user, key) for key in {*named, "define"}} | {"adjust": adjust}
    )
    if named & _CHOICES and "leaderboard" not in named:
        settings.leaderboard = False
    if "top" in named and "runs" in named and settings.top > settings.runs:
        raise SkewbenchError(f"top={settings.top} exceeds runs={settings.runs}; lower `top`.")
    settings.datasets = _expanded(settings.datasets, known)
    built_in = catalogue().keys() - {
        n for n in field_names() if _names_own_data(own_datasets.get(n, {}))
    }
    new_datasets = [name for name in own_datasets if name not in built_in]
    if "datasets" not in named:
        settings.datasets = list(dict.fromkeys([*settings.datasets, *own_datasets]))
    if "methods" not in named:
        settings.methods = list(dict.fromkeys([*settings.methods, *settings.define.methods]))
    if settings.classifiers and "classifiers" not in named:
        settings.classifiers = list(
            dict.fromkeys([*settings.classifiers, *user.define.classifiers])
        )
    if not settings.datasets:
        raise SkewbenchError("No data set is named; set `datasets`.")
    for name in [*settings.datasets, *(name for rule in user.adjust for name in rule.datasets)]:
        if name not in known:
            raise unknown("data set", name, known)

    outdir = (settings.outdir or Path("results", settings.preset)).expanduser()
    _resolve_paths(settings, launched_in)
    entries = {name: _validated(DatasetEntry, known[name], name) for name in settings.datasets}
    inputs = {name: [p.expanduser() for p in e.local_files()] for name, e in entries.items()}
    datasets = {name: _located(entry, settings, launched_in) for name, entry in entries.items()}
    required = set(user.datasets) & set(datasets) if "datasets" in named else new_datasets
    return Config(settings, datasets, named, frozenset(required), outdir, inputs)


def _known_datasets(*overlays: Any) -> dict[str, Any]:
    known = catalogue()
    for name in field_groups()["field_multiclass"]:
        known[name]["metrics"] = ["f1_macro", "balanced_accuracy"]
    for overlay in (read_workflow_file("recipes.yaml"), *overlays):
        for name, entry in overlay.items():
            if name in field_names() and isinstance(entry, dict) and _names_own_data(entry):
                known[name] = {}  # the user's own data, under a name that is also built in
            known[name] = known.get(name, {}) | plurals(entry) if isinstance(entry, dict) else entry
    return known


def _names_own_data(entry: dict[str, Any]) -> bool:
    return bool(entry.keys() & {"file", "url", "kaggle", "openml", "images"}) and "target" in entry


def _expanded(names: list[str], known: dict[str, Any]) -> list[str]:
    """Replace groups by their sets, unless a set of the user's has that name."""
    groups = {name: members for name, members in dataset_groups().items() if name not in known}
    return list(dict.fromkeys(member for name in names for member in groups.get(name, [name])))


@cache
def dataset_groups() -> dict[str, list[str]]:
    entries = catalogue()
    half_of = halves()
    groups = {"suite": suite_names(), "further_suite": further_suite_names()} | field_groups()
    for half in ("development", "evaluation"):
        parts = {
            half: "suite",
            f"field_{half}": "field_binary",
            f"multiclass_{half}": "field_multiclass",
            f"events_{half}": "events",
            f"rare_{half}": "field_rare",
        }
        for name, whole in parts.items():
            groups[name] = [n for n in groups[whole] if half_of[entries[n]["family"]] == half]
    return groups


def _overridden(rule: Adjustment, named: frozenset[str]) -> Adjustment:
    """A preset's adjustment gives way to the user's budgets, and to cells that they named."""
    changes: dict[str, Any] = dict.fromkeys(named & {*Budget.model_fields, "folds"})
    if "grid_size" in named:
        changes["ratios"] = None
    selectors = {key for key in ("datasets", "classifiers", "metrics") if getattr(rule, key)}
    if selectors | {"methods"} <= named:
        changes |= {"only": [], "skip": None}
    return rule.model_copy(update=changes)


def _absolute(path: Path, base: Path) -> Path:
    return (base / path.expanduser()).resolve()


def _resolve_paths(settings: Settings, base: Path) -> None:
    mirror = settings.mirror or os.environ.get("SKEWBENCH_MIRROR")
    settings.mirror = _absolute(Path(mirror), base) if mirror else None
    settings.base = settings.base and _absolute(settings.base, base)
    settings.rules = [_absolute(path, base) for path in settings.rules]
    for path in settings.rules:
        if not path.is_file():
            raise SkewbenchError(f"`rules` names {path}, which does not exist; correct the path.")
    define = settings.define
    define.methods = {name: entry.resolved(base) for name, entry in define.methods.items()}
    define.classifiers = {name: entry.resolved(base) for name, entry in define.classifiers.items()}


def _located(entry: DatasetEntry, settings: Settings, base: Path) -> DatasetEntry:
    located = entry.resolved(base)
    located.classifiers = {name: pin.resolved(base) for name, pin in entry.classifiers.items()}
    located.scaling = settings.scaling or entry.scaling
    return located


def _validated(model: type[Model], raw: Any, where: str = "") -> Model:
    try:
        return model.model_validate(raw)
    except ValidationError as failure:
        error = failure.errors()[0]
    path = [str(part) for part in (where, *error["loc"]) if part != ""]
    if error["type"] == "extra_forbidden":
        owners: dict[str, type[BaseModel]] = {
            "adjust": Adjustment,
            "datasets": DatasetEntry,
            "methods": MethodEntry,
            "classifiers": ClassifierEntry,
        }
        owner = owners.get(path[-3], model) if len(path) > 2 else model
        keys = (Definitions if path[:-1] == ["define"] else owner).model_fields
        inside = f" (in {'.'.join(path[:-1])})" if path[:-1] else ""
        raise unknown(f"config key{inside}", path[-1], keys)
    given = "" if isinstance(error["input"], dict) else f" Got {error['input']!r}."
    message = error["msg"].removeprefix("Value error, ")
    raise SkewbenchError(f"Config `{'.'.join(path)}`: {message}.{given}")
