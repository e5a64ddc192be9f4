"""What every report has: budgets, cells without a score, data sets, provenance and a glossary."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any

import yaml

from skewbench.bench.report.design import HALF_NAMES
from skewbench.bench.report.view import STATUS, TaskKey, View, task_key
from skewbench.config.catalogue import read_workflow_file
from skewbench.evaluate.provenance import origins
from skewbench.render.document import Block, Bullets, Document, Note, Section, Table
from skewbench.render.words import capital, count, listed, number

MEANINGS: dict[str, str] = yaml.safe_load(
    files(__package__).joinpath("glossary.yaml").read_text("utf-8")
)
_NAME = re.compile(
    rf"\b({'|'.join(map(re.escape, sorted(MEANINGS, key=len, reverse=True)))})(?!\w)", re.IGNORECASE
)
GAPS_TITLE = "Cells without a full score"
_WORDS = STATUS | {"not_applicable": "not applicable", "ok": "scored, with a remark"}
_REMEDIES = {
    "failed": "The job's log is under logs/. Running the command again retries it.",
    "timeout": "Running the command again retries it.",
    "left_out": "To run it, change the config's adjust list.",
}
MOST_SOURCES = 3


def with_glossary(document: Document) -> Document:
    """The document, ending with the meaning of each name in its tables."""
    tables = [block for block in document.blocks() if isinstance(block, Table)]
    texts = [text for table in tables for text in (table.title, *table.header)]
    texts += [row[0].text for table in tables for row in table.entries]
    used = {name.lower() for name in _NAME.findall("\n".join(texts))}
    items = [f"{name} is {meaning}." for name, meaning in MEANINGS.items() if name.lower() in used]
    section = Section("What the names mean", [Bullets(items)] if items else [])
    return replace(document, sections=[*document.sections, section])


def gaps_section(view: View) -> Section:
    """One row for each reason, however many data sets share it."""
    groups: dict[tuple[str, str], list[tuple[TaskKey, str]]] = defaultdict(list)
    for cell in view.summary.itertuples():
        has_remark = cell.status != "ok" or cell.message
        if cell.scored_on == view.side and has_remark and cell.status != "unavailable":
            groups[cell.status, cell.message].append((task_key(cell), cell.method))
    for key, reason in view.left_out.items():
        groups["left_out", reason].append(key)
    rows = []
    for status, reason in sorted(groups, key=lambda key: list(_WORDS).index(key[0])):
        tasks, methods = zip(*groups[status, reason], strict=True)
        rows.append(
            [
                capital(_WORDS[status]),
                listed(view.dataset(task.dataset) for task in tasks),
                listed(map(view.classifier, tasks)),
                listed(map(view.method, methods)),
                f"{reason} {_REMEDIES.get(status, '')}".strip(),
                f"{len(tasks):,}",
            ]
        )
    header = ["Status", "Data sets", "Classifiers", "Methods", "Reason and remedy", "Cells"]
    caption = (
        "If any run of a cell fails, the cell has no score: the rest would be a biased sample."
    )
    table = Table("gaps", "Reasons", header, rows, caption, labels=5)
    return Section(GAPS_TITLE, [table] if rows else [])


def gaps_note(view: View) -> list[Block]:
    """For the top of the page: a line on unavailable data sets, and one on other gaps."""
    cells = view.summary[view.summary.scored_on == view.side]
    tally = Counter(cells.status) + Counter(left_out=len(view.left_out))
    del tally["unavailable"]
    parts = [f"{tally[status]:,} {_WORDS[status]}" for status in STATUS if tally[status]]
    notes: list[Block] = []
    if absent := listed(map(view.dataset, view.unavailable), most=4):
        notes.append(Note(f"Unavailable: {absent}. The table of data sets gives the remedy."))
    if parts:
        text = f"Without a score, of {count(tally.total(), 'cell')}: {listed(parts)}. "
        text += "A cell is one method with one classifier, data set and metric. "
        notes.append(Note(f'{text}The reasons and remedies are under "{GAPS_TITLE}".'))
    return notes


def additions_note(view: View) -> list[Note]:
    """What the user defined, for the top of the page."""
    classifiers = {task.classifier: view.classifier(task) for task in view.tasks}
    added = [
        *(f"the method {view.method(name)}" for name in view.added("methods")),
        *(f"the classifier {classifiers[name]}" for name in view.added("classifiers")),
        *(f"the data set {view.dataset(name)}" for name in view.added("datasets")),
    ]
    return [Note(f"Your config defines {listed(added)}.")] if added else []


def subtitle(view: View) -> str:
    """What was run. A preset is named only if its protocol was kept."""
    preset = view.config["preset"]
    text = f"{count(len(view.datasets), 'data set')}, {count(len(view.methods), 'method')}."
    if read_workflow_file(f"presets/{preset}.yaml")["protocol"] == view.config["protocol"]:
        text = f"Preset {preset}: {text}"
    words = {word for method in view.methods for word in re.findall(r"\w+", view.method(method))}
    meanings = [f"{word} is {MEANINGS[word]}." for word in ("TU", "ORG") if word in words]
    return " ".join([text, *meanings])


def with_exceptions(values: Iterable[tuple[str, str]]) -> str:
    """From pairs of a place and its value: the commonest value, and then where it is otherwise.

    >>> with_exceptions([("a", "5 folds"), ("b", "3 folds"), ("c", "5 folds")])
    '5 folds (3 folds on b)'
    """
    places = defaultdict(list)
    for place, value in dict.fromkeys(values):
        places[value].append(place)
    usual, *rare = sorted(places, key=lambda value: -len(places[value]))
    exceptions = "; ".join(f"{value} on {listed(places[value])}" for value in rare)
    return f"{usual} ({exceptions})" if rare else usual


def search_budgets(
    view: View, tasks: Sequence[TaskKey], methods: Sequence[str], place: Callable[[TaskKey], str]
) -> list[str]:
    """The limits of the searches among these methods, in one sentence for those that share them."""
    users = defaultdict(list)
    for method in (method for method in methods if view.trait(method, "search")):
        budgets = [(t, view.budget(t, method)) for t in tasks if view.status(t, method) == "ok"]
        if limits := [(place(t), _limit(budget)) for t, budget in budgets if budget["max_fits"]]:
            users[with_exceptions(limits)].append(view.method(method))
    return [f"{listed(names)} may use {limit}." for limit, names in users.items()]


def _limit(budget: dict[str, Any]) -> str:
    fits = count(budget["max_fits"], "fit")
    return f"{fits} within {budget['max_seconds']:g} seconds" if budget.get("max_seconds") else fits


def origin_section(view: View) -> Section:
    about = view.provenance
    seconds = view.results.rows.groupby("scored_on").seconds.sum().get(view.side, 0)
    spent = f"{seconds / 3600:.1f} hours" if seconds > 7200 else f"{seconds:,.0f} seconds"
    commit = f", commit {about['commit']}" if about.get("commit") else ""
    code = f"source {about['source_hash']}{commit}"
    if (states := len(origins(about, "source_hash"))) > MOST_SOURCES:
        code = f"in parts, at {states} states of its code that provenance.json lists"
    facts = [
        f"skewbench {about['skewbench']} ({code}), root seed {view.config['seed']}, "
        f"on {about['machine']}.",
        f"Python {about['python']}, {_versions(about['packages'])}.",
        *(
            f"{view.method(method)} ran in an environment of its own: {_versions(packages)}."
            for method in view.methods
            if (packages := view.trait(method, "packages"))
        ),
        f"The seconds in results.csv add up to {spent} of CPU time. Work that is shared, such "
        "as a fit for two metrics or a booster's tuning, counts each time that it is used.",
        "results.csv has every run, and provenance.json the whole config and the data's checksums. "
        "The command skewbench report rebuilds this page from them, with summary.csv and each "
        "table as CSV and LaTeX.",
    ]
    return Section("Data and provenance", [_datasets(view), Bullets(facts)])


def _versions(packages: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in packages.items())


def _classes(facts: dict[str, Any]) -> list[str]:
    sizes = facts.get("classes")
    return [f"{len(sizes)} classes; the rarest counts as the positives."] if sizes else []


def _absence(view: View, dataset: str) -> list[str]:
    return [f"Unavailable. {view.unavailable[dataset]}"] if dataset in view.unavailable else []


def _datasets(view: View) -> Table:
    rows = [
        [
            facts["title"],
            facts["family"] + (f" ({HALF_NAMES[facts['half']]} set)" if facts["half"] else ""),
            facts["credit"] or "",
            " ".join([*_classes(facts), *facts.get("notes", []), *_absence(view, dataset)]),
            *(number(facts.get(name), 0) for name in ("rows", "positives", "features")),
        ]
        for dataset, facts in view.datasets.items()
    ]
    header = ["Data set", "Family", "Credit", "Notes", "Rows", "Positives", "Columns"]
    return Table("datasets", "Data sets", header, rows, labels=4, folded=len(rows) > 12)
