"""The arguments `increasing` and `decreasing`, and which pairs can keep to them."""

from dataclasses import replace
from typing import Any

from skewbench.data.dataset import Dataset
from skewbench.data.words import column_names, listing, require_name, split_at_commas
from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.spec import RunSpec
from skewbench.models.monotone import (
    constrained,
    require_number,
    require_rising_saving,
    require_two_classes,
)

_CHANGE_THE_MODEL = ("rl", "logistic_average")


def with_directions(dataset: Dataset, increasing: Any, decreasing: Any) -> Dataset:
    """`details` gain `directions`, and the notes a sentence for each way."""
    rising = _columns(dataset, increasing)
    falling = _columns(dataset, decreasing)
    if not rising and not falling:
        return dataset
    require_two_classes(len(dataset.labels))
    if both := [name for name in rising if name in falling]:
        raise SkewbenchError(
            f"{listing(both)} cannot be both increasing and decreasing. Give one direction."
        )
    directions = dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)
    if amount := dataset.details["schema"]["amount"]:
        require_rising_saving(amount["name"], directions.get(amount["name"], 0))
    notes = [
        f"As asked, the probability of {dataset.labels[1]!r} never {moves} when a row has more "
        f"of {listing(names, len(names))}."
        for moves, names in (("falls", rising), ("rises", falling))
        if names
    ]
    details = dataset.details | {"directions": directions}
    return replace(dataset, details=details, notes=[*dataset.notes, *notes])


def keeps_directions(spec: RunSpec, given: Any = None) -> bool:
    """`given` is the user's estimator, if the pair has one.

    Most remedies only choose, weigh or make rows for the classifier, and average its fits.
    """
    entry = spec.classifier_entry
    if entry is None or spec.method in _CHANGE_THE_MODEL:
        return spec.method == "rare_event"
    try:
        constrained(build(str(entry.estimator), entry.params) if given is None else given, [1], 1)
    except NotApplicable:
        return False
    return True


def _columns(dataset: Dataset, given: Any) -> list[str]:
    """From a name, from names with commas between, or from a list of those."""
    ignored = dataset.details["ignored"]
    known = [*dataset.kinds, *ignored]
    columns = [require_name(name, known) for name in split_at_commas(column_names(given), known)]
    for name in columns:
        if name in ignored:
            raise SkewbenchError(
                f"Column {name!r} is not a feature ({ignored[name]}), so it cannot have a "
                "direction. Leave it out of --increasing and --decreasing."
            )
        require_number(name, dataset.kinds[name])
    return list(dict.fromkeys(columns))
