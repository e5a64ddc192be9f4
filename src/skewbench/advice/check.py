"""Whether a stored model still meets the rows, and keeps the promises, that it was made for."""

from typing import Any

import numpy as np
from pydantic import BaseModel, computed_field

from skewbench.advice.counts import Counts, share_range
from skewbench.advice.recipe import Recipe
from skewbench.data.files.load import NewRows
from skewbench.data.labels import known_labels

CHANCE = 0.01  # of a false alarm, for all columns together and for each promise
LEAST_SHIFT = 0.1  # the usual level for the population stability index
# The promises were counted on the folds' models, from which the stored one differs a little.
FLAG_LEEWAY = 1.25  # the factor by which a share of rows may leave its range
LEEWAY = 0.9  # the share of its range's lower end that recall or precision must reach


class Shift(BaseModel):
    shift: float
    p: float
    change: str


class Promise(BaseModel):
    """`low` and `high` are what chance allows for this many rows."""

    promised: float
    achieved: float
    low: float
    high: float
    kept: bool


class Check(BaseModel):
    """`promises` has `flagged`, and with labels `positives`, `recall` and `precision`.

    With many classes it has these for each, as in `recall:<class>`.
    """

    rows: int
    labelled: int
    shifted: list[str]
    columns: dict[str, Shift]
    promises: dict[str, Promise]
    notes: list[str]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not self.shifted and all(promise.kept for promise in self.promises.values())


def check(recipe: Recipe, rows: NewRows, flagged: np.ndarray) -> Check:
    columns = {
        name: Shift(**dict(zip(Shift.model_fields, spread.shift(rows.X[name]), strict=True)))
        for name, spread in recipe.spreads.items()
    }
    shifted = [
        n for n, c in columns.items() if c.shift >= LEAST_SHIFT and c.p < CHANCE / len(columns)
    ]
    schema = recipe.reading
    notes = [*rows.notes, *rows.far.values()]
    y = np.full(len(flagged), -1)  # for no label
    if rows.target is not None:
        y = known_labels(rows.target, schema.labels)
    promises = _promises(recipe.promised, y, flagged, CHANCE) if recipe.promised else {}
    classes = Counts.per_class(np.array(recipe.confusion)) if recipe.confusion else []
    for place, then in enumerate(classes):
        own = _promises(
            then, np.where(y < 0, y, y == place), flagged == place, CHANCE / len(schema.labels)
        )
        promises |= {f"{name}:{schema.labels[place]}": promise for name, promise in own.items()}
    if not (recipe.promised or recipe.confusion):
        notes.append("This model was stored without its promises; only the columns are checked.")
    return Check(
        rows=len(flagged),
        labelled=int((y >= 0).sum()),
        shifted=sorted(shifted, key=lambda name: -columns[name].shift),
        columns=columns,
        promises=promises,
        notes=notes,
    )


def _promises(
    then: Counts, y: np.ndarray, flagged: np.ndarray, chance: float
) -> dict[str, Promise]:
    now = Counts.of(y[y >= 0], flagged[y >= 0])
    tallies: dict[str, Any] = {
        "flagged": (then.flagged, then.rows, int(flagged.sum()), len(flagged)),
        "positives": (then.positives, then.rows, now.positives, now.rows),
        "recall": (then.caught, then.positives, now.caught, now.positives),
        "precision": (then.caught, then.flagged, now.caught, now.flagged),
    }
    promises = {}
    for name, (hits, tries, new_hits, new_tries) in tallies.items():
        if tries and new_tries:
            low, high = share_range(hits, tries, new_tries, 1 - chance)
            achieved, is_rate = new_hits / new_tries, name in ("flagged", "positives")
            kept = (
                low / FLAG_LEEWAY <= achieved <= high * FLAG_LEEWAY
                if is_rate
                else achieved >= LEEWAY * low
            )
            promises[name] = Promise(
                promised=hits / tries, achieved=achieved, low=low, high=high, kept=kept
            )
    return promises
