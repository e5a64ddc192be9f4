"""The cells that have no score, or a qualified one, with the reason and the remedy."""

from collections import Counter, defaultdict

from skewbench.bench.report.view import STATUS, TaskKey, View, task_of
from skewbench.render.document import Block, Note, Section, Table
from skewbench.render.words import capital, count, listed

TITLE = "Cells without a full score"
_WORDS = STATUS | {"not_applicable": "not applicable", "ok": "scored, with a remark"}
_REMEDIES = {
    "failed": "The job's log is under logs/. Running the command again retries it.",
    "timeout": "Running the command again retries it.",
    "unavailable": "The next run tries again.",
    "left_out": "To run it, change the config's adjust list.",
}


def gaps_section(view: View) -> Section:
    """One row for each reason, however many data sets share it."""
    groups: dict[tuple[str, str], list[tuple[TaskKey, str]]] = defaultdict(list)
    for cell in view.summary.itertuples():
        if cell.scored_on == view.side and (cell.status != "ok" or cell.message):
            groups[cell.status, cell.message].append((task_of(cell), cell.method))
    for cell in view.provenance["left_out"]:
        task = TaskKey(*(cell[name] for name in TaskKey._fields))
        groups["left_out", cell["reason"]].append((task, cell["method"]))
    rows = []
    for status, reason in sorted(groups, key=lambda key: list(_WORDS).index(key[0])):
        tasks, methods = zip(*groups[status, reason], strict=True)
        everything = status == "unavailable" and len(set(methods)) > 1
        rows.append(
            [
                capital(_WORDS[status]),
                listed(view.dataset(task.dataset) for task in tasks),
                "all" if everything else listed(map(view.classifier, tasks)),
                "all" if everything else listed(map(view.method, methods)),
                f"{reason} {_REMEDIES.get(status, '')}".strip(),
                f"{len(tasks):,}",
            ]
        )
    header = ["Status", "Data sets", "Classifiers", "Methods", "Reason and remedy", "Cells"]
    caption = (
        "If any run of a cell fails, the cell has no score: the rest would be a biased sample."
    )
    table = Table("gaps", "Reasons", header, rows, caption, labels=5)
    return Section(TITLE, [table] if rows else [])


def gaps_note(view: View) -> list[Block]:
    """A line for the top of the page."""
    cells = view.summary[view.summary.scored_on == view.side]
    tally = Counter(cells.status) + Counter(left_out=len(view.provenance["left_out"]))
    parts = [f"{tally[status]:,} {_WORDS[status]}" for status in STATUS if tally[status]]
    if not parts:
        return []
    absent = listed(map(view.dataset, cells.dataset[cells.status == "unavailable"]), most=4)
    text = f"Without a score, of {count(tally.total(), 'cell')}: {listed(parts)}. "
    text += f"Could not be had: {absent}. " if absent else ""
    text += "A cell is one method with one classifier, data set and metric. "
    return [Note(f'{text}The reasons and remedies are under "{TITLE}".')]
