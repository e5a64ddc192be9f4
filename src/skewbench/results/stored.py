"""The stored results of a run, from which every table and figure is drawn."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from skewbench.experiment.records import COLUMNS, COUNTS
from skewbench.files import as_text, read_json, write_json, write_text
from skewbench.results.provenance import read_provenance
from skewbench.results.summary import summarise

CELL_KEY = ["dataset", "classifier", "method", "metric"]
_TEXT = (*COLUMNS[:7], "status", "message")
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
        provenance = read_provenance(folder)
        rows = pd.read_csv(
            folder / "results.csv",
            dtype=dict.fromkeys(_TEXT, str),
            keep_default_na=False,
            na_values=[""],
        )
        return cls(as_table(rows), provenance, read_json(folder / "details.json"))

    def summary(self) -> pd.DataFrame:
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summarise(self.rows, self.provenance)

    def save(self, folder: Path) -> None:
        write_csv(folder / "results.csv", self.rows)
        write_csv(folder / "summary.csv", self.summary())
        write_json(folder / "provenance.json", self.provenance)
        write_json(folder / "details.json", self.details, compact=True)


def as_table(rows: Any) -> pd.DataFrame:
    """Give rows every column and its type, in an order that no job order can change."""
    table = pd.DataFrame(rows).reindex(columns=list(COLUMNS))
    for name in COLUMNS:
        if name in _TEXT:
            table[name] = table[name].astype(object).fillna("").astype(str)
        else:
            kind = "Int64" if name in _WHOLE else "boolean" if name == "shortened" else float
            table[name] = table[name].astype(kind)
    table = table.round(10).round({"seconds": 4})
    order = [*CELL_KEY, "scored_on", "run"]
    return table.sort_values(order, kind="stable", ignore_index=True)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    words = {name: table[name].map(as_text) for name in ("setting", "message") if name in table}
    write_text(path, table.assign(**words).to_csv(index=False, lineterminator="\n"))
