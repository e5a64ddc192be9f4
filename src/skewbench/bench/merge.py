"""Join results that were made in parts."""

from typing import Any

import pandas as pd

from skewbench.evaluate.provenance import BETWEEN_ORIGINS, check_compatible, origins
from skewbench.evaluate.results import CELL_KEY, Results, as_table


def merge(earlier: Results, later: Results) -> Results:
    """Where both have a cell, the later one's counts, unless only the earlier has scores."""
    check_compatible(earlier.provenance, later.provenance)
    scored_before, scored_now = (_cells(r.rows[r.rows.status == "ok"]) for r in (earlier, later))
    replaced = _cells(later.rows) - (scored_before - scored_now)

    def pick(side: Results, wanted: bool) -> pd.DataFrame:
        return side.rows[pd.MultiIndex.from_frame(side.rows[CELL_KEY]).isin(replaced) == wanted]

    def items(kind: str) -> list[dict[str, Any]]:
        kept = [i for i in earlier.details[kind] if tuple(i[k] for k in CELL_KEY) not in replaced]
        return kept + later.details[kind]

    rows = as_table(pd.concat([pick(earlier, False), pick(later, True)]))
    details = {kind: items(kind) for kind in ("traces", "curves")}
    details["selection"] = earlier.details["selection"] | later.details["selection"]
    return Results(rows, _joined(earlier.provenance, later.provenance, rows), details)


def restricted(results: Results, datasets: list[str]) -> Results:
    """The part of some results that concerns these data sets."""

    def kept(part: Any) -> Any:
        if isinstance(part, list):
            return [item for item in part if item["dataset"] in datasets]
        return {key: item for key, item in part.items() if key.partition("/")[0] in datasets}

    sections = ("datasets", "classifiers", "cells", "unavailable", "left_out")
    provenance = results.provenance | {name: kept(results.provenance[name]) for name in sections}
    details = {name: kept(part) for name, part in results.details.items()}
    return Results(results.rows[results.rows.dataset.isin(datasets)], provenance, details)


def _cells(rows: pd.DataFrame) -> set[tuple[str, ...]]:
    return set(rows[CELL_KEY].itertuples(index=False, name=None))


def _joined(first: dict[str, Any], second: dict[str, Any], rows: pd.DataFrame) -> dict[str, Any]:
    joined = first | second
    for key in ("source_hash", "commit", "machine"):
        values = origins(first, key) + origins(second, key)
        joined[key] = BETWEEN_ORIGINS.join(dict.fromkeys(values))
    versions = first["packages"], second["packages"]
    joined["packages"] = {
        name: BETWEEN_ORIGINS.join(
            dict.fromkeys(v for side in versions if name in side for v in origins(side, name))
        )
        for name in versions[0] | versions[1]
    }
    for section in ("datasets", "classifiers", "methods", "cells"):
        one = first[section]
        other = second[section]
        joined[section] = {name: one.get(name, {}) | other.get(name, {}) for name in one | other}
    for name in first["methods"].keys() & second["methods"].keys():
        one = first["methods"][name]
        other = second["methods"][name]
        sources = [*one.get("base_sources", []), *other.get("base_sources", [])]
        if "source" in one and one["source"] != joined["methods"][name]["source"]:
            sources.append(one["source"])
        if sources:
            joined["methods"][name]["base_sources"] = list(dict.fromkeys(sources))
    joined["unavailable"] = {
        name: reason
        for name, reason in (first["unavailable"] | second["unavailable"]).items()
        if name in set(rows.dataset[rows.status == "unavailable"])
    }
    present = _cells(rows)
    left_out = {
        tuple(cell[k] for k in CELL_KEY): cell for cell in first["left_out"] + second["left_out"]
    }
    joined["left_out"] = [cell for key, cell in left_out.items() if key not in present]
    joined["config"] = _joined_config(first["config"], second["config"])
    joined["config"] |= {key: list(joined[key]) for key in ("datasets", "methods")}
    return joined


def _joined_config(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The later settings, with the classifiers, metrics and definitions of both."""
    lists = ("classifiers", "metrics", "default_classifiers", "default_metrics")
    named = {key: list(dict.fromkeys(second[key] + first[key])) for key in lists}
    define = {kind: first["define"][kind] | entries for kind, entries in second["define"].items()}
    return second | named | {"define": define}
