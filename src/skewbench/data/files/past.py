"""New rows with the features that their history gives them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.files.calendar import require_times
from skewbench.data.files.new_rows import NewRows, open_new_rows
from skewbench.data.files.schema import Schema
from skewbench.data.history.cover import doubts, what_is_lacking
from skewbench.data.history.describe import describe
from skewbench.data.history.features import History
from skewbench.data.history.log import Log
from skewbench.data.labels import known_labels
from skewbench.data.words import listing
from skewbench.errors import SkewbenchError


@contextmanager
def open_with_history(
    source: Any,
    schema: Schema,
    options: TableOptions | None = None,
    past: Any = None,
    part_bytes: int | None = None,
) -> Iterator["DescribedRows"]:
    """As `open_new_rows`. `past` is a table or a path; earlier ones among the new rows count too.

    Rows may come in any order, so the columns that history reads, and gives, are held for all.
    """
    with open_new_rows(source, schema, options, part_bytes) as parts:
        history = schema.history
        if history is None:
            notes = [] if past is None else ["The model does not use a history."]
            yield DescribedRows(parts, {}, notes, {})
            return
        if past is None:
            raise SkewbenchError(
                "This model describes each row by the past of its "
                f"{listing(history.entities_read)}. "
                f"Give --history (in Python, history=) with {history.needs}."
            )
        new = _log(parts, history)
        try:
            earlier = _read_past(past, schema, options, part_bytes) or new.take(np.arange(0))
        except SkewbenchError as error:
            raise SkewbenchError(f"In the history: {error}") from None
        if lack := what_is_lacking(history, new, earlier):
            raise SkewbenchError(lack)
        log = new.followed_by(earlier)
        found = doubts(history, log, len(new))
        far = {history.time: " ".join(found)} if found else {}
        yield DescribedRows(parts, describe(history, log, len(new)), [], far)


def load_with_history(
    source: Any, schema: Schema, options: TableOptions | None = None, past: Any = None
) -> NewRows:
    with open_with_history(source, schema, options, past) as parts:
        (rows,) = parts
    return rows


@dataclass
class DescribedRows:
    """Parts with their share of more `columns`, and with more notes and warnings.

    Once they have been gone through, the `last` has the notes and the warnings of all.
    """

    parts: Iterable[NewRows]
    columns: pd.DataFrame | dict[str, pd.Series]
    notes: list[str]
    far: dict[str, str]
    last: NewRows = field(init=False)

    def __iter__(self) -> Iterator[NewRows]:
        for rows in self.parts:
            own = slice(rows.start, rows.start + len(rows.lines))
            for name, values in self.columns.items():
                rows.columns[name] = values.iloc[own].to_numpy(float)
            rows.notes.extend(note for note in self.notes if note not in rows.notes)
            rows.far.update(self.far)
            self.last = rows
            yield rows


def _read_past(
    past: Any, schema: Schema, options: TableOptions | None, part_bytes: int | None
) -> Log | None:
    """None for a table without rows, as of a new customer."""
    if not isinstance(past, str) and hasattr(past, "__len__") and not len(past):
        return None
    history = schema.history
    assert history is not None and schema.time is not None
    read = {name: about for name, about in schema.columns.items() if name in history.columns}
    time = schema.time.model_copy(update={"parts": {}})
    narrow = schema.model_copy(update={"columns": read, "time": time})
    if options:  # they name a place in the new rows' file
        options = options.model_copy(update={"sheet": None, "header_row": None})
    with open_new_rows(past, narrow, options, part_bytes) as parts:
        return _log(parts, history)


def _log(parts: Iterable[NewRows], history: History) -> Log:
    pieces = []
    for rows in parts:
        trained = rows.schema.columns
        kinds = {name: own.kind for name, own in trained.items() if name in history.columns}
        pieces.append(_log_columns(rows, history, kinds))
    time, columns, y = zip(*pieces, strict=True)
    joined = {name: pd.concat([own[name] for own in columns]) for name in columns[0]}
    return Log.of(history, np.concatenate(time), joined, kinds, np.concatenate(y))


def _log_columns(
    rows: NewRows, history: History, names: Iterable[str]
) -> tuple[np.ndarray, dict[str, pd.Series], np.ndarray]:
    """The times, the entities and the named columns, and the labels."""
    table = rows.parser.table
    entities = history.entities_read
    if lacking := [name for name in (history.time, *entities) if name not in table.columns]:
        raise SkewbenchError(f"The rows lack {listing(lacking)}, by which their past is found.")
    assert rows.time is not None
    require_times(rows.time, history.time, rows.parser)
    y = np.full(len(rows.time), -1)
    if history.uses_labels and rows.target is not None:
        y = known_labels(rows.target, rows.schema.labels)
    columns = {
        name: pd.Series(rows.columns[name], dtype=rows.columns[name].dtype) for name in names
    }
    columns |= {name: rows.parser.identities(name) for name in entities}
    return rows.time, columns, y
