"""The stored results of a run, from which every table and figure is drawn."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from skewbench.evaluate.provenance import STORED_FILES, read_provenance
from skewbench.evaluate.records import COLUMNS, COUNTS, CURVE_POINTS
from skewbench.evaluate.summary import summarise
from skewbench.files import (
    escape_formula,
    json_text,
    read_json,
    report_corruption,
)

CELL_KEY = ["dataset", "classifier", "method", "metric"]
_TEXT = (*COLUMNS[:7], "status", "message", "offsets")
_WHOLE = ("run", "n_train", "n_kept", "fits", "n_scored", *COUNTS, *(f"{c}_tuned" for c in COUNTS))


@dataclass(frozen=True)
class Results:
    """The contents of results.csv, provenance.json and details.json.

    `details` has the material for figures: `selection` by "data set/classifier", and the lists
    `traces` and `curves`, whose items name their cell.
    """

    rows: pd.DataFrame
    provenance: dict[str, Any]
    details: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> "Results":
        read_provenance(folder)
        results = cls.read(*(folder / name for name in STORED_FILES))
        with report_corruption(folder / "results.csv"):
            names = results.rows[["dataset", "classifier", "method"]].drop_duplicates()
            described = set(map("/".join, names.to_numpy())) <= set(results.provenance["cells"])
            if results.rows.empty or not described or (results.rows.status == "").any():
                raise ValueError("it does not match provenance.json")
        with report_corruption(folder / "details.json"):
            if not {"selection", "traces", "curves"} <= set(results.details):
                raise ValueError("it is incomplete")
        return results

    @classmethod
    def read(cls, rows: Path, provenance: Path, details: Path) -> "Results":
        with report_corruption(rows):
            types = dict.fromkeys(_TEXT, str)
            table = as_table(pd.read_csv(rows, dtype=types, keep_default_na=False, na_values=[""]))
        return cls(table, read_json(provenance), read_json(details))

    def summary(self) -> pd.DataFrame:
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summarise(self.rows, self.provenance)

    def files(self) -> dict[str, bytes]:
        """The content of each of `RESULT_FILES`."""
        texts = {
            "results.csv": _csv_text(self.rows),
            "summary.csv": _csv_text(self.summary()),
            "provenance.json": json_text(self.provenance),
            "details.json": json_text(self.details, compact=True),
        }
        return {name: text.encode() for name, text in texts.items()}


def read_predictions(paths: Iterable[Path], columns: list[str]) -> pd.DataFrame:
    """Those of the columns that the files have, for each class if there are many."""
    tables = []
    for path in paths:
        with report_corruption(path):
            names = [n for n in pq.read_schema(path).names if re.sub(r"_\d+$", "", n) in columns]
            tables.append(pd.read_parquet(path, columns=names))
    return pd.concat(tables, ignore_index=True)


def as_table(rows: Any) -> pd.DataFrame:
    """Give rows every column and its type, in an order that no job order can change."""
    table = pd.DataFrame(rows).reindex(columns=list(COLUMNS))
    for name in COLUMNS:
        if name in _TEXT:
            table[name] = table[name].astype(object).fillna("").astype(str)
        else:
            kind = "Int64" if name in _WHOLE else "boolean" if name == "shortened" else float
            table[name] = table[name].astype(kind)
    table = table.round(10).round({name: 4 for name in COLUMNS if name.endswith("seconds")})
    table = table.round(dict.fromkeys(CURVE_POINTS, 5))
    order = [*CELL_KEY, "scored_on", "run"]
    return table.sort_values(order, kind="stable", ignore_index=True)


def _csv_text(table: pd.DataFrame) -> str:
    words = {
        name: table[name].map(escape_formula) for name in ("setting", "message") if name in table
    }
    return table.assign(**words).to_csv(index=False, lineterminator="\n")
