"""Which data sets shaped which of our methods, and how often the others have been run."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from skewbench.bench.config import dataset_groups
from skewbench.bench.report.view import View
from skewbench.config.catalogue import read_workflow_file
from skewbench.evaluate.methods.registry import METHODS
from skewbench.render.document import Bullets, Note, Section
from skewbench.render.words import listed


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
            f"Runs of {record['title']} before our methods were last revised: {record['before']}. "
            f"{record.get('remark', '')}".strip()
            for record, names in _records("runs")
            if names & families.keys()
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


def _times(record: dict[str, Any]) -> str:
    before = record["before"]
    return {1: "once", 2: "twice"}.get(before, f"{before} times")


def _records(kind: str) -> Iterator[tuple[dict[str, Any], set[str]]]:
    """Each with the names of its data sets."""
    groups = dataset_groups()
    for record in _history()[kind]:
        yield record, {name for key in record["datasets"] for name in groups.get(key, [key])}


@cache
def _history() -> dict[str, Any]:
    return read_workflow_file("design.yaml")
