"""The statement of runs, top, fits and grids that goes under a table."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from skewbench.bench.report.view import TaskKey, View
from skewbench.render.words import count, listed


def budget_note(view: View, tasks: Sequence[TaskKey], methods: Sequence[str]) -> str:
    """Data sets that share their budgets are named together."""
    groups: dict[str, list[TaskKey]] = defaultdict(list)
    for task in {task[:2]: task for task in reversed(tasks)}.values():
        if text := _of_task(view, task, methods):
            groups[text].insert(0, task)
    if not groups:
        return "No cell here has a score."
    if len(groups) == 1:
        return f"Budget: {next(iter(groups))}."
    parts = [f"{_names(view, group, groups)}: {text}." for text, group in reversed(groups.items())]
    return " ".join(["Budgets.", *parts])


def folds_note(view: View) -> str:
    cells, repeats = view.provenance["cells"], view.config["repeats"]
    return _by_dataset(view, {key: cell["runs"] // repeats for key, cell in cells.items()}, "fold")


def fits_note(view: View, method: str) -> str:
    cells = view.provenance["cells"].items()
    fits = {key: cell["max_fits"] for key, cell in cells if key.endswith(f"/{method}")}
    return _by_dataset(view, fits, "fit")


def time_limits(view: View) -> list[str]:
    """A sentence for each limit that was set on the searches' time."""
    cells = view.provenance["cells"].items()
    limits = {key: c["max_seconds"] for key, c in cells if c["max_fits"] and c.get("max_seconds")}
    return [
        f"Searches on {listed(sorted(names))} may be stopped after {seconds:g} seconds."
        for seconds, names in sorted(_users(view, limits).items())
    ]


def _users(view: View, numbers: dict[str, Any]) -> dict[Any, set[str]]:
    """From a number for each cell to the data sets that have each number."""
    users = defaultdict(set)
    for key, value in numbers.items():
        users[value].add(view.dataset(key.partition("/")[0]))
    return users


def _by_dataset(view: View, counts: dict[str, int], unit: str) -> str:
    """From a number for each cell to a phrase such as "5 folds (3 on Flights)"."""
    users = _users(view, counts)
    usual, *rare = sorted(users, key=lambda value: (-len(users[value]), value))
    exceptions = "; ".join(f"{value:,} on {listed(sorted(users[value]))}" for value in rare)
    return count(usual, unit) + (f" ({exceptions})" if rare else "")


def _names(view: View, group: list[TaskKey], groups: dict[str, list[TaskKey]]) -> str:
    elsewhere = {task.dataset for other in groups.values() if other is not group for task in other}
    names = [
        view.dataset(task.dataset)
        + (f" ({view.classifier(task)})" if task.dataset in elsewhere else "")
        for task in group
    ]
    return listed(names, most=6)


def _of_task(view: View, task: TaskKey, methods: Sequence[str]) -> str:
    budgets = {m: view.budget(task, m) for m in methods if view.status(task, m) == "ok"}
    if not budgets:
        return ""
    random = {m: budget for m, budget in budgets.items() if not view.trait(m, "deterministic")}
    searches = {m: budget for m, budget in budgets.items() if budget["max_fits"]}
    runs = _usual(view, random or budgets, _runs)
    fits = _usual(view, searches, lambda b: f"up to {b['max_fits']:,} fits") if searches else ""
    gridded = {m: budget for m, budget in budgets.items() if budget.get("grid_size")}
    parts = [runs, f"{fits} in a search" if fits else "no search"]
    return ", ".join([*parts, _usual(view, gridded, _grid)] if gridded else parts)


def _runs(budget: dict[str, Any]) -> str:
    runs = count(budget["runs"], "run")
    return f"top {budget['top']} of {runs}"


def _grid(budget: dict[str, Any]) -> str:
    if ratios := [f"{ratio:g}" for ratio in budget.get("ratios", [])]:
        return f"ratio{('s' if len(ratios) > 1 else '')} {listed(ratios)}"
    return f"a grid of {budget['grid_size']}"


def _usual(
    view: View, budgets: dict[str, dict[str, Any]], word: Callable[[dict[str, Any]], str]
) -> str:
    """The commonest wording, then the exceptions."""
    users = defaultdict(list)
    for method, budget in budgets.items():
        users[word(budget)].append(view.method(method))
    usual, *rare = sorted(users, key=lambda text: -len(users[text]))
    exceptions = "; ".join(f"{listed(users[text])}: {text}" for text in rare)
    return f"{usual} ({exceptions})" if rare else usual
