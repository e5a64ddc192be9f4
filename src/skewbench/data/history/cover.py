"""Whether a history is long and fresh enough to describe some new rows."""

import numpy as np
import pandas as pd

from skewbench.data.history.features import History
from skewbench.data.history.log import Log

_SLACK = 1.5  # times the longest gap of training; below 2, so that one missing period shows


def what_is_lacking(history: History, new: Log, past: Log) -> str | None:
    """A sentence, if `past` starts too late, ends too early, or lacks labels that are read."""
    first = new.time.min()
    start = max(first - history.reach, history.start)
    quiet = _longest_quiet(history, new, past)
    earlier = past.time[past.time < first]
    when = history.when
    if earlier.min(initial=first) > start + quiet:
        found = f"starts at {when(earlier.min())}" if len(earlier) else "has no earlier row"
        return (
            f"The history is too short: it {found}, and the model needs {history.needs}, from "
            f"{when(start)} on."
        )
    if earlier.max(initial=start) < first - quiet:
        return (
            f"The history is stale: it ends at {when(earlier.max())}, and the new rows start at "
            f"{when(first)}. The model needs {history.needs}. Add the rows between or, if there "
            f"were none, one row that has only a {history.time!r} just before the new ones."
        )
    is_old = past.time < first - (history.label_delay or 0)
    if history.uses_labels and is_old.any() and np.isnan(past.events[is_old]).all():
        return f"The history has no labels, and the model needs {history.needs}."
    return None


def doubts(history: History, log: Log, count: int) -> list[str]:
    """Sentences on holes in the past of the first `count` rows, which may also be real."""
    new = log.take(np.arange(count))
    last = new.time.max()
    quiet = _longest_quiet(history, new, log)
    found = []
    times = np.unique(log.time[(new.time.min() - history.reach <= log.time) & (log.time <= last)])
    if len(holes := np.flatnonzero(np.diff(times) > quiet)):
        start, end = map(history.when, times[holes[0] :][:2])
        found.append(
            f"There is no row from {start} to {end}, and training had no gap that long. If rows "
            "are missing there, add them to the history."
        )
    is_due = log.time < last - (history.label_delay or 0)
    labelled = log.time[is_due & ~np.isnan(log.events)]
    if history.uses_labels and len(labelled) and log.time[is_due].max() - labelled.max() > quiet:
        found.append(
            f"Labels end at {history.when(labelled.max())}, but the model expects those up to "
            f"{history.when(log.time[is_due].max())}. Add them, or score a shorter period at once."
        )
    return found


def _longest_quiet(history: History, new: Log, past: Log) -> float:
    """How long a complete history may have no row.

    One that holds only the entities of the new rows is as much thinner as they are fewer.
    """
    quiet = _SLACK * history.longest_gap
    is_theirs = np.zeros(len(past), dtype=bool)
    thinning = 1.0
    for entity in history.entities_read:
        own = pd.Series(new.keys[entity]).drop_duplicates()
        codes, distinct = pd.factorize(past.keys[entity], use_na_sentinel=False)
        is_theirs |= pd.Series(distinct).astype("str").isin(own.astype("str")).to_numpy()[codes]
        thinning = max(thinning, history.entity_counts[entity] / max(own.nunique(), 1))
    return quiet * thinning if is_theirs.all() else quiet
