"""Whether a stored model still meets the rows, and keeps the promises, that it was made for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, computed_field

from skewbench.advice.by_group import GroupFigures, break_down, each_class
from skewbench.advice.clusters import typical_size
from skewbench.advice.counts import AmountCaught, Counts
from skewbench.advice.labelled import UsableLabels, usable_labels
from skewbench.advice.observed import NO_LABEL, Observed
from skewbench.advice.ranges import Share, effective_count
from skewbench.advice.ranking import ScoredRows
from skewbench.advice.recipe import Recipe
from skewbench.advice.shift import Shift
from skewbench.data.files.schema import TimeColumn
from skewbench.data.words import counted, listing

CHANCE = 0.01  # of a false alarm, for all columns together and for all promises together
# Among very many rows even a trifling change is beyond chance.
FLAG_LEEWAY = 1.25  # the factor by which a share of rows may leave its range
LEEWAY = 0.9  # the share of its range's lower end that recall or precision must reach
_DOUBT = 0.05  # the chance below which labels are doubted; that withholds a figure, and no more


class Promise(BaseModel):
    """`low` and `high` are what chance allows for this many rows."""

    promised: float
    achieved: float
    low: float
    high: float
    kept: bool


class Check(BaseModel):
    """`promises` has `flagged` and, as far as the labels allow, `positives`, `recall` and
    `precision`. With many classes it has these for each, as in `recall:<class>`. A model that
    decides by amounts adds `amount`, the share of it that was caught, with the sums in `amount`.

    `too_recent` counts the labels that are younger than the label delay, and `labelled` the others.

    `label_notes` are those of the `notes` that say what the labels did not allow, and why.
    `new_classes` counts the rows of each label that training lacked.

    `by` has the figures by group for each column that was asked for. They have no part in `ok`.
    """

    rows: int
    labelled: int
    too_recent: int
    shifted: list[str]
    columns: dict[str, Shift]
    promises: dict[str, Promise]
    amount: AmountCaught | None
    new_classes: dict[str, int]
    notes: list[str]
    label_notes: list[str]
    by: dict[str, list[GroupFigures]]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        are_kept = all(promise.kept for promise in self.promises.values())
        return are_kept and not self.shifted and not self.new_classes


def check(recipe: Recipe, parts: Iterable[ScoredRows], by: Sequence[str]) -> Check:
    seen = Observed(recipe, parts, by)
    chance = CHANCE / max(len(recipe.spreads), 1)
    columns = {
        name: histogram.shift(seen.tallies[name], seen.units, chance)
        for name, histogram in recipe.spreads.items()
    }
    shifted = [name for name, column in columns.items() if column.is_notable(chance)]
    notes = seen.notes
    y = seen.y
    new_classes = seen.new_classes
    promises: dict[str, Promise] = {}
    label_notes = []
    if new_classes:
        label_notes.append(
            f"{recipe.reading.target!r} has labels that training lacked, in "
            f"{counted(sum(new_classes.values()), 'row')}: {listing(new_classes)}. The model can "
            "never give those, and their rows count as unlabelled. Correct them, or train again."
        )
    has_label = y != NO_LABEL
    too_recent = np.zeros(len(y), dtype=bool)
    if has_label.any() and (time := recipe.reading.time) and time.label_delay:
        if seen.time_error:
            raise seen.time_error
        too_recent, note = _too_recent(time, seen.time, has_label)
        label_notes += note
        y = np.where(too_recent, NO_LABEL, y)
    amount = None
    nothing = np.zeros(len(y), dtype=bool)
    usable = UsableLabels(nothing, nothing, [])
    if recipe.promised or recipe.confusion:
        judge = _Promises(recipe, seen, y)
        usable = judge.usable(too_recent)
        promises, withheld = judge.judged(usable)
        label_notes += usable.notes + withheld
        if "amount" in promises:
            amount = judge.amount_caught(usable.for_recall)
    else:
        notes.append("This model was stored without its promises; only the columns are checked.")
    return Check(
        rows=len(y),
        labelled=int((y != NO_LABEL).sum()),
        too_recent=int((has_label & too_recent).sum()),
        shifted=sorted(shifted, key=lambda name: -columns[name].shift),
        columns=columns,
        promises=promises,
        amount=amount,
        new_classes=new_classes,
        notes=notes + label_notes,
        label_notes=label_notes,
        by=_by_group(recipe, seen, usable, promises) if by else {},
    )


def _by_group(
    recipe: Recipe, seen: Observed, usable: UsableLabels, promises: dict[str, Promise]
) -> dict[str, list[GroupFigures]]:
    """No group gets a figure that is withheld for all rows together."""
    classes = each_class(recipe.reading.labels, seen.y, seen.given, seen.probabilities)
    for label, own in classes.items():
        ending = "" if label is None else f":{label}"
        is_withheld = f"precision{ending}" not in promises and own.flagged.any()
        for_precision = usable.for_precision & (not is_withheld)
        classes[label] = replace(own, for_recall=usable.for_recall, for_precision=for_precision)
    return {name: break_down(own, classes, seen.units) for name, own in seen.groupings.items()}


class _Promises:
    """Sets the new rows' shares against those of the held-out rows."""

    def __init__(self, recipe: Recipe, seen: Observed, y: np.ndarray) -> None:
        self._recipe = recipe
        self._seen = seen
        self._y = y
        self._given = seen.given
        # The place of each class that has promises, by the ending of their names.
        self._classes = {"": 1}
        self._usual = seen.usual
        counts = [recipe.promised] if recipe.promised else []
        if recipe.confusion:
            self._classes = {f":{name}": place for place, name in enumerate(recipe.reading.labels)}
            counts = Counts.per_class(np.array(recipe.confusion))
        self._shares = recipe.shares or {
            name + ending: share
            for ending, own in zip(self._classes, counts, strict=True)
            for name, share in Share.from_counts(own).items()
        }
        size = max((histogram.unit_size for histogram in recipe.spreads.values()), default=1)
        # Larger groups than in training say less for each row.
        self._growth = 1 if seen.units is None else max(typical_size(seen.units) / size, 1)

    def usable(self, too_recent: np.ndarray) -> UsableLabels:
        labelled = self._y != NO_LABEL
        positive = labelled & (self._y != self._usual)
        flagged = self._given != self._usual
        effect = max(
            self._effect(share) for name, share in self._shares.items() if "positives" in name
        )
        notes = []
        seen = self._seen
        if seen.time_error and labelled.any():  # nothing else needs the column
            notes.append(f"Late labels were not looked for. {seen.time_error}")
        usable = usable_labels(
            labelled, positive, flagged, seen.risk, seen.orders, effect, too_recent
        )
        if self._misses_are_absent(usable.for_recall, positive, flagged, effect):
            note = (
                "Far fewer unflagged rows are positive than in training, as when only reviewed "
                "rows were labelled and the rest were taken as negative. So recall is not judged. "
                "Label a random sample of all rows for that."
            )
            nothing = np.zeros_like(labelled)
            usable = UsableLabels(nothing, usable.for_precision & flagged, [*usable.notes, note])
        return replace(usable, notes=notes + usable.notes)

    def judged(self, usable: UsableLabels) -> tuple[dict[str, Promise], list[str]]:
        """The promises that the labels allow to be judged, and notes on those that are withheld."""
        promises: dict[str, Promise] = {}
        for ending, place in self._classes.items():
            promises |= self._for_class(ending, self._y == place, self._given == place, usable)
        return promises, self._withhold_precision(promises)

    def amount_caught(self, used: np.ndarray) -> AmountCaught:
        review, rows = self._recipe.review, self._seen
        assert review is not None and rows.amounts is not None
        periods = np.zeros(len(used), dtype=int)
        if review.quota and rows.time is not None:
            periods = review.quota.periods(rows.time)
        columns = (self._y == 1, self._given == 1, rows.amounts, periods)
        y, flagged, amounts, periods = (column[used] for column in columns)
        return AmountCaught.tally(y, flagged, amounts, periods, review.cost)

    def _for_class(
        self, ending: str, positive: np.ndarray, flagged: np.ndarray, usable: UsableLabels
    ) -> dict[str, Promise]:
        outcomes = {
            "flagged": flagged,
            "positives": positive[usable.for_recall],
            "recall": flagged[positive & usable.for_recall],
            "precision": positive[flagged & usable.for_precision],
        }
        shares: dict[str, tuple[float, float]] = {
            name: (hits.mean(), len(hits)) for name, hits in outcomes.items() if len(hits)
        }
        if self._seen.amounts is not None:
            at_stake = self._seen.amounts[positive & usable.for_recall]
            if at_stake.any():
                caught = np.average(outcomes["recall"], weights=at_stake)
                shares["amount"] = caught, effective_count(at_stake)
        promises: dict[str, Promise] = {}
        for name, (achieved, tries) in shares.items():
            if share := self._shares.get(name + ending):
                low, high = share.limits(tries / self._effect(share), CHANCE / len(self._shares))
                kept = achieved >= LEEWAY * low
                if name == "recall" and self._recipe.least_recall:  # that was meant exactly
                    kept = achieved >= min(low, self._recipe.least_recall)
                if name in ("flagged", "positives"):
                    kept = low / FLAG_LEEWAY <= achieved <= high * FLAG_LEEWAY
                promises[name + ending] = Promise(
                    promised=share.value, achieved=achieved, low=low, high=high, kept=bool(kept)
                )
        return promises

    def _effect(self, share: Share) -> float:
        return 1 + (share.design_effect - 1) * self._growth

    def _misses_are_absent(
        self, rows: np.ndarray, positive: np.ndarray, flagged: np.ndarray, effect: float
    ) -> bool:
        """Whether less than half of the usual share of positives is unflagged, beyond chance."""
        then = self._recipe.promised or _against_usual(self._recipe.confusion, self._usual)
        recall = self._shares.get("recall") or Share.from_counts(then)["recall"]
        found = flagged[rows & positive]
        if not len(found):
            return False
        high = recall.limits(len(found) / effect, 2 * _DOUBT)[1]
        return bool(found.mean() > max(high, (1 + recall.value) / 2))

    def _withhold_precision(self, promises: dict[str, Promise]) -> list[str]:
        """Positives that are not labelled yet lower the precision, and leave recall as it is."""
        notes = []
        for ending in self._classes:
            positives, recall = (promises.get(name + ending) for name in ("positives", "recall"))
            are_few = positives and not positives.kept and positives.achieved < positives.low
            if not are_few or (recall and not recall.kept):
                continue
            if precision := promises.pop("precision" + ending, None):
                which = f"rows of {ending[1:]!r}" if ending else "positives"
                notes.append(
                    f"There are too few {which}, flagged or not, as when labels arrive late. So "
                    f"precision is not judged: it is {precision.achieved:.1%} only if these labels "
                    "are final. Check rows that are old enough for that."
                )
        return notes


def _too_recent(
    column: TimeColumn, times: np.ndarray | None, has_label: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The rows that are not known to be older than the label delay, by the latest row's time."""
    if times is None or np.isnan(times).all():
        note = f"The rows lack {column.name!r}, so labels younger than the label delay count too."
        return np.zeros(len(has_label), dtype=bool), [note]
    too_recent = ~(np.nanmax(times) - times >= column.label_delay)
    if not (count := int((too_recent & has_label).sum())):
        return too_recent, []
    undated = ", or without a time" if np.isnan(times[has_label]).any() else ""
    note = (
        f"Left out: {counted(count, 'label')} younger than the label delay, counted back from the "
        f"latest row{undated}."
    )
    return too_recent, [note]


def _against_usual(confusion: list[list[int]] | None, usual: int) -> Counts:
    """Every other class as one, against the `usual` one."""
    own = Counts.per_class(np.array(confusion))[usual]
    return Counts(
        caught=own.cleared, false_alarms=own.missed, missed=own.false_alarms, cleared=own.caught
    )
