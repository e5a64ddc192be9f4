"""Which cells a config asks for, and with what budgets."""

from dataclasses import dataclass, field
from itertools import product

from skewbench.bench.config import Config
from skewbench.bench.settings import YOURS, Adjustment, Settings
from skewbench.config.entries import ClassifierEntry
from skewbench.errors import SkewbenchError, unknown
from skewbench.evaluate.classifiers import CLASSIFIERS, OWN, SELECTED, completed
from skewbench.evaluate.methods.registry import METHODS, describe
from skewbench.evaluate.spec import NO_HISTORY, Budget, RunSpec
from skewbench.metrics import get_metric


@dataclass
class Layout:
    """Each cell by "data set/classifier/method", and what is left out."""

    cells: dict[str, RunSpec] = field(default_factory=dict)
    left_out: list[dict[str, str]] = field(default_factory=list)


def dataset_metrics(config: Config, dataset: str) -> list[str]:
    """A data set without an amount goes without the default metrics that need one."""
    settings = config.settings
    entry = config.datasets[dataset]
    defaults = settings.default_metrics
    suitable = [name for name in defaults if entry.amount or not get_metric(name).needs_amount]
    names = settings.metrics or entry.metrics or suitable or defaults
    for name in names:
        if name.startswith("brier") or ".py:" in name:
            raise SkewbenchError(
                f"No method can be tuned for {name}. Run without it, and then rank the fits by it: "
                f"skewbench report OUTDIR --metric {name} --out FOLDER"
            )
    return [get_metric(name).name for name in names]


def dataset_classifiers(config: Config, dataset: str) -> dict[str, ClassifierEntry | None]:
    """None stands for the choice of selection. A data set's pin wins over a definition."""
    settings = config.settings
    pinned = config.datasets[dataset].classifiers
    defined = settings.define.classifiers
    names = settings.classifiers or [*(pinned or settings.default_classifiers), *defined]
    entries: dict[str, ClassifierEntry | None] = {}
    for name in names:
        entry = pinned.get(name, ClassifierEntry())
        if entry == ClassifierEntry():
            entry = defined.get(name, entry)
        entries[name] = None if name == SELECTED else completed(name, entry)
        if entry.warm and completed(name, entry).estimator != CLASSIFIERS["mlp"].estimator:
            raise SkewbenchError(f"Only `mlp` can be `warm`; remove that key from {name}.")
    return entries


def lay_out(config: Config) -> Layout:
    settings = config.settings
    layout = Layout()
    known = [*METHODS, *settings.define.methods]
    for name in [
        *settings.methods,
        *(n for rule in settings.adjust for n in rule.methods + rule.only if n != YOURS),
    ]:
        if name not in known:
            raise unknown("method", name, known)
    alone = [method for method in settings.methods if _has_own_model(settings, method)]
    for dataset in config.datasets:
        pairs = product(dataset_classifiers(config, dataset).items(), settings.methods)
        cells = [(name, entry, method) for (name, entry), method in pairs if method not in alone]
        for classifier, entry, method in [*cells, *((OWN, None, method) for method in alone)]:
            names = {"dataset": dataset, "classifier": classifier, "method": method}
            _add_cell(layout, config, names, entry)
            if settings.history_ablation and config.datasets[dataset].entity:
                _add_cell(layout, config, names | {"classifier": classifier + NO_HISTORY}, entry)
    if not layout.cells:
        raise SkewbenchError(
            "The preset runs none of these methods on these data sets. Name `datasets`, "
            "`classifiers` and `methods` together to run them all the same."
        )
    return layout


def _has_own_model(settings: Settings, method: str) -> bool:
    """A leaderboard runs a user's whole model as given, and under no classifier's name."""
    entry = settings.define.methods.get(method)
    if entry and settings.preset in ("rare", "field", "events"):
        from skewbench.evaluate.methods.custom import takes_classifier

        return not takes_classifier(str(entry.estimator))
    return bool(describe(method, entry).own_model)


def _add_cell(
    layout: Layout, config: Config, names: dict[str, str], entry: ClassifierEntry | None
) -> None:
    settings = config.settings
    method = names["method"]
    matched = names | {"classifier": names["classifier"].removesuffix(NO_HISTORY)}
    rules = [rule for rule in settings.adjust if _matches(rule, matched)]
    metrics = []
    for metric in dataset_metrics(config, names["dataset"]):
        own = [rule for rule in rules if not rule.metrics or metric in rule.metrics]
        if any(rule.only and method not in rule.only for rule in own):
            continue
        if reasons := [rule.skip for rule in own if rule.skip]:
            layout.left_out.append(names | {"metric": metric, "reason": reasons[-1]})
        else:
            metrics.append(metric)
    if not metrics:
        return
    budget = settings.model_dump(include=set(Budget.model_fields))
    for rule in rules:
        budget |= rule.model_dump(include={*Budget.model_fields, "ratios"}, exclude_none=True)
    ratios = budget.pop("ratios", None)
    method_entry = settings.define.methods.get(method)
    info = describe(method, method_entry)
    if settings.protocol == "heldout":
        budget["runs"] = budget["top"] = settings.dataset_folds(names["dataset"]) * settings.repeats
    elif info.deterministic:
        budget["runs"] = 1
    budget["top"] = min(budget["top"], budget["runs"])
    spec = RunSpec(
        **names,
        **settings.model_dump(include={"protocol", "seed", "inner_folds"}),
        metrics=metrics,
        budget=Budget(**budget),
        ratios=ratios if info.grid and settings.protocol == "paper" else None,
        classifier_entry=entry,
        method_entry=method_entry,
    )
    layout.cells[spec.key] = spec


def _matches(rule: Adjustment, names: dict[str, str]) -> bool:
    selectors = {kind: getattr(rule, f"{kind}s") for kind in names}
    return all(not listed or names[kind] in listed for kind, listed in selectors.items())
