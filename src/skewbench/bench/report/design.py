"""Which data sets shaped which of our methods, and how often the others have been run."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from skewbench.bench.config import dataset_groups
from skewbench.bench.report.view import View
from skewbench.config.catalogue import read_workflow_file
from skewbench.evaluate.methods.registry import METHODS
from skewbench.render.document import Bullets, Note, Section
from skewbench.render.words import capital, listed

# What a report calls the sets of each half of halves.yaml.
HALF_NAMES = {"evaluation": "evaluation", "development": "design"}


def design_section(views: Sequence[View]) -> Section:
    """For those of our methods and data sets that these results have."""
    methods = {method for view in views for method in view.methods}
    families = {name: facts["family"] for view in views for name, facts in view.datasets.items()}
    items = []
    for record, names in _records("shaped"):
        if ours := listed(METHODS[m].title for m in record["methods"] if m in methods):
            here = listed(family for name, family in families.items() if name in names)
            items.append(
                f"{ours}: designed on {record['title']}. Their families here: {here or 'none'}."
            )
    if items:
        items += [
            _runs_sentence(record) for record, names in _records("runs") if names & families.keys()
        ]
    return Section("Which data sets shaped our methods", [Bullets(items)] if items else [])


def reuse_note(datasets: Collection[str]) -> list[Note]:
    """A caveat for a leaderboard whose evaluation sets had been run before."""
    reused = listed(
        f"{record['title']} ({len(shared)} of the {len(datasets)} here) {_times(record)}"
        for record, names in _records("runs")
        if record["before"] and (shared := names.intersection(datasets))
    )
    text = f"Before our methods were last revised we had run {reused}, which may flatter them."
    return [Note(text)] if reused else []


def history_note(view: View) -> list[Note]:
    """Which of these data sets shaped the features of an entity's past."""
    shaped = [name for name in _design()["history"] if name in view.datasets]
    halves = {name: facts["half"] for name, facts in view.datasets.items()}
    others = [name for name in halves if halves[name] == "development" and name not in shaped]
    sentences = []
    if shaped:
        sentences.append(
            f"The history features were designed on {listed(map(view.dataset, shaped))}."
        )
    if others:
        sentences.append(f"The design sets also include {listed(map(view.dataset, others))}.")
    if "evaluation" in halves.values():
        sentences.append("The evaluation sets played no part in any design, and are the fair test.")
    return [Note(" ".join(sentences))] if sentences else []


def _runs_sentence(record: dict[str, Any]) -> str:
    when = f"run {_times(record)} before" if record["before"] else "first run after"
    sentence = f"{capital(record['title'])} were {when} our methods were last revised."
    return f"{sentence} {record.get('remark', '')}".strip()


def _times(record: dict[str, Any]) -> str:
    before = record["before"]
    return {1: "once", 2: "twice"}.get(before, f"{before} times")


def _records(kind: str) -> Iterator[tuple[dict[str, Any], set[str]]]:
    """Each with the names of its data sets."""
    groups = dataset_groups()
    for record in _design()[kind]:
        yield record, {name for key in record["datasets"] for name in groups.get(key, [key])}


@cache
def _design() -> dict[str, Any]:
    return read_workflow_file("design.yaml")
