"""What every report ends with: cells without a score, data sets, provenance and a glossary."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from importlib.resources import files
from typing import Any

import yaml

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
    "unavailable": "The next run tries again.",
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
        if cell.scored_on == view.side and (cell.status != "ok" or cell.message):
            groups[cell.status, cell.message].append((task_key(cell), cell.method))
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
    return Section(GAPS_TITLE, [table] if rows else [])


def gaps_note(view: View) -> list[Block]:
    """A line for the top of the page."""
    cells = view.summary[view.summary.scored_on == view.side]
    tally = Counter(cells.status) + Counter(left_out=len(view.provenance["left_out"]))
    parts = [f"{tally[status]:,} {_WORDS[status]}" for status in STATUS if tally[status]]
    if not parts:
        return []
    absent = listed(map(view.dataset, cells.dataset[cells.status == "unavailable"]), most=4)
    text = f"Without a score, of {count(tally.total(), 'cell')}: {listed(parts)}. "
    text += f"Unavailable: {absent}. " if absent else ""
    text += "A cell is one method with one classifier, data set and metric. "
    return [Note(f'{text}The reasons and remedies are under "{GAPS_TITLE}".')]


def subtitle(view: View) -> str:
    """What was run. A preset is named only if its protocol was kept."""
    preset = view.config["preset"]
    text = f"{count(len(view.datasets), 'data set')}, {count(len(view.methods), 'method')}."
    if read_workflow_file(f"presets/{preset}.yaml")["protocol"] == view.config["protocol"]:
        text = f"Preset {preset}: {text}"
    words = {word for method in view.methods for word in re.findall(r"\w+", view.method(method))}
    meanings = [f"{word} is {MEANINGS[word]}" for word in ("TU", "ORG") if word in words]
    return f"{text} {', and '.join(meanings)}." if meanings else text


def origin_section(view: View) -> Section:
    about = view.provenance
    seconds = _cpu_seconds(view)
    packages = listed(f"{name} {version}" for name, version in about["packages"].items())
    spent = f"{seconds / 3600:.1f} hours" if seconds > 7200 else f"{seconds:,.0f} seconds"
    commit = f", commit {about['commit']}" if about.get("commit") else ""
    code = f"source {about['source_hash']}{commit}"
    if (states := len(origins(about, "source_hash"))) > MOST_SOURCES:
        code = f"in parts, at {states} states of its code that provenance.json lists"
    facts = [
        f"skewbench {about['skewbench']} ({code}), root seed {view.config['seed']}, "
        f"on {about['machine']}.",
        f"Python {about['python']}, {packages}.",
        f"The seconds in results.csv add up to {spent} of CPU time. Work that is shared, such "
        "as a fit for two metrics or a booster's tuning, counts each time that it is used.",
        "results.csv has every run, summary.csv every cell, and provenance.json the whole config "
        "and the data's checksums. The command skewbench report rebuilds this page from them.",
    ]
    return Section("Data and provenance", [_datasets(view), Bullets(facts)])


def _cpu_seconds(view: View) -> float:
    rows = view.results.rows
    return float(rows.seconds[rows.scored_on == view.side].sum())


def _classes(facts: dict[str, Any]) -> list[str]:
    sizes = facts.get("classes")
    return [f"{len(sizes)} classes; the rarest counts as the positives."] if sizes else []


def _datasets(view: View) -> Table:
    rows = [
        [
            facts["title"],
            facts["family"] + (f" ({facts['half']})" if facts["half"] else ""),
            facts["credit"] or "",
            " ".join([*_classes(facts), *facts.get("notes", [])]),
            *(number(facts.get(name), 0) for name in ("rows", "positives", "features")),
        ]
        for facts in view.datasets.values()
    ]
    header = ["Data set", "Family (half)", "Credit", "Notes", "Rows", "Positives", "Columns"]
    return Table("datasets", "Data sets", header, rows, labels=4, folded=len(rows) > 12)
