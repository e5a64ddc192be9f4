"""New rows with the features that their history gives them."""

from dataclasses import replace
from typing import Any

import numpy as np

from skewbench.config.tables import TableOptions
from skewbench.data.files.load import NewRows, load_new_rows
from skewbench.data.files.schema import Schema
from skewbench.data.history.cover import doubts, needs, what_is_lacking
from skewbench.data.history.describe import describe
from skewbench.data.history.features import History
from skewbench.data.history.log import Log
from skewbench.data.labels import known_labels
from skewbench.data.words import counted, listing
from skewbench.errors import SkewbenchError


def load_with_history(
    source: Any, schema: Schema, options: TableOptions | None = None, past: Any = None
) -> NewRows:
    """`source` and `past` are tables or paths. Earlier ones among the new rows count too."""
    rows = load_new_rows(source, schema, options)
    history = schema.history
    if history is None:
        if past is not None:
            rows.notes.append("The model does not use a history.")
        return rows
    if past is None:
        raise SkewbenchError(
            f"This model describes each row by the past of its {listing(history.entities_read)}. "
            f"Give --history (in Python, history=) with {needs(history)}."
        )
    new = _log(rows, history)
    try:
        earlier = _read_past(past, rows, history, options) or new.take(np.arange(0))
    except SkewbenchError as error:
        raise SkewbenchError(f"In the history: {error}") from None
    if lack := what_is_lacking(history, new, earlier):
        raise SkewbenchError(lack)
    log = new.followed_by(earlier)
    if found := doubts(history, log, len(new)):
        rows.far[history.time] = " ".join(found)
    described = {
        name: own.to_numpy(float) for name, own in describe(history, log, len(new)).items()
    }
    return replace(rows, columns=rows.columns | described)


def _read_past(
    past: Any, rows: NewRows, history: History, options: TableOptions | None
) -> Log | None:
    """None for a table without rows, as of a new customer."""
    if not isinstance(past, str) and hasattr(past, "__len__") and not len(past):
        return None
    schema = rows.schema
    assert schema.time is not None
    read = {name: about for name, about in schema.columns.items() if name in history.columns}
    time = schema.time.model_copy(update={"parts": {}})
    narrow = schema.model_copy(update={"columns": read, "time": time})
    if options:  # they name a place in the new rows' file
        options = options.model_copy(update={"sheet": None, "header_row": None})
    return _log(load_new_rows(past, narrow, options), history)


def _log(rows: NewRows, history: History) -> Log:
    table = rows.parser.table
    entities = history.entities_read
    if lacking := [name for name in (history.time, *entities) if name not in table.columns]:
        raise SkewbenchError(f"The rows lack {listing(lacking)}, by which their past is found.")
    assert rows.time is not None
    if (gaps := np.isnan(rows.time)).any():
        raise SkewbenchError(
            f"{table.where(gaps.argmax())} has no time in column {history.time!r}. "
            f"Fill in or remove the {counted(int(gaps.sum()), 'row')} without one."
        )
    y = np.full(len(rows.time), -1)
    if history.uses_labels and rows.target is not None:
        y = known_labels(rows.target, rows.schema.labels)
    kinds = {name: own.kind for name, own in rows.schema.columns.items() if name in history.columns}
    columns = rows.columns | {name: rows.parser.identities(name) for name in entities}
    return Log.of(history, rows.time, columns, kinds, y)
