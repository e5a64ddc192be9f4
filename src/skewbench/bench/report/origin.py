"""The data sets, and what produced the results."""

import re
from typing import Any

from skewbench.bench.report.glossary import MEANINGS
from skewbench.bench.report.view import View
from skewbench.config.catalogue import read_workflow_file
from skewbench.evaluate.provenance import origins
from skewbench.render.document import Bullets, Section, Table
from skewbench.render.words import count, listed, number

MOST_SOURCES = 3


def extent(view: View) -> str:
    """What was run. A preset is named only if its protocol was kept."""
    preset = view.config["preset"]
    text = f"{count(len(view.datasets), 'data set')}, {count(len(view.methods), 'method')}."
    if read_workflow_file(f"presets/{preset}.yaml")["protocol"] == view.config["protocol"]:
        text = f"Preset {preset}: {text}"
    words = {word for method in view.methods for word in re.findall(r"\w+", view.method(method))}
    meanings = [f"{word} is {MEANINGS[word]}" for word in ("TU", "ORG") if word in words]
    return f"{text} {', and '.join(meanings)}." if meanings else text


def origin_section(view: View) -> Section:
    about, seconds = view.provenance, _cpu_seconds(view)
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
