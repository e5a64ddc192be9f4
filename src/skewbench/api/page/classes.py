"""What the page and the terminal say where there are many classes."""

from typing import Any

import numpy as np
import pandas as pd

from skewbench.advice.counts import Counts
from skewbench.api.page.wording import Wording, amount, percent
from skewbench.render.document import Table, TableCell
from skewbench.render.words import listed

NAMED = 3  # classes, in one sentence


class ClassWording(Wording):
    @property
    def confusion(self) -> np.ndarray:
        return np.array(self.decision.chosen.confusion)

    @property
    def classes(self) -> dict[str, Counts]:
        return dict(zip(self.about["labels"], Counts.of_each(self.confusion), strict=True))

    def instruction(self) -> str:
        return ""

    def rule(self) -> str:
        if self.metric.costs:
            return "It gives each row the label of least expected cost."
        return "It gives each row the class whose log-probability plus its offset is highest."

    def shares(self) -> str:
        sizes, labels = self.about["classes"], self.about["labels"]
        ends = (f"{labels[k]!r} ({sizes[k]:,} rows)" for k in (np.argmax(sizes), np.argmin(sizes)))
        return f"{len(sizes)} classes, from {' to '.join(ends)}"

    def scarce(self, fewest: int) -> list[str]:
        sizes = zip(self.about["labels"], self.about["classes"], strict=True)
        names = listed(f"{label!r} ({size})" for label, size in sizes if size < fewest)
        return [f"These classes have few rows, so their figures are rough: {names}."] * bool(names)

    def findings(self) -> list[str]:
        hardest = sorted(self.classes.items(), key=lambda item: item[1].recall)[:NAMED]
        found = listed(f"{percent(counts.recall)} of {label!r}" for label, counts in hardest)
        right = percent(self.confusion.trace() / self.confusion.sum())
        outcome = f"It labels {right} of held-out rows rightly. Hardest first, it finds {found}."
        return [outcome, *self._cost(), self._standing()]

    def _cost(self) -> list[str]:
        if not self.metric.costs:
            return []
        costs, shares = np.array(self.metric.costs), 1000 * self.confusion / self.confusion.sum()
        blind = shares.sum(axis=1) @ costs
        return [
            f"At your costs that comes to {amount((shares * costs).sum())} per 1,000 rows, against "
            f"{amount(blind.min())} for calling every row {self.about['labels'][blind.argmin()]!r}."
        ]


def wording_of(decision: Any, results: Any) -> Wording:
    return (ClassWording if decision.chosen.confusion else Wording)(decision, results)


def classes_table(wording: ClassWording) -> Table:
    data = pd.DataFrame(
        {"class": label, "rows": own.positives, "recall": own.recall, "precision": own.precision}
        for label, own in wording.classes.items()
    ).assign(offset=wording.decision.threshold)
    rows = [
        [
            label,
            f"{size:,}",
            percent(recall),
            percent(None if pd.isna(sure) else sure),
            f"{offset:.2f}",
        ]
        for label, size, recall, sure, offset in data.itertuples(index=False)
    ]
    shown = 4 if wording.metric.costs else 5
    caption = (
        "Held-out rows. Recall is the share of a class that is found, and precision the share of "
        "the rows given its label that are of it."
    )
    return Table(
        "classes",
        "Each class",
        ["Class", "Rows", "Recall", "Precision", "Offset"][:shown],
        [row[:shown] for row in rows],
        caption,
        data=data.iloc[:, :shown],
    )


def confusion_table(wording: ClassWording) -> Table:
    labels = wording.about["labels"]
    rows = [
        [
            TableCell(label),
            *(TableCell(f"{n:,}", strong=given == true) for given, n in enumerate(counts)),
        ]
        for true, (label, counts) in enumerate(zip(labels, wording.confusion.tolist(), strict=True))
    ]
    caption = "Held-out rows, by their true class and by the label that they were given."
    return Table("confusion", "Confusion matrix", ["True class", *labels], rows, caption)
