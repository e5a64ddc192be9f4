"""The decision in sentences, for the page and for the terminal."""

from typing import Any, cast

import numpy as np

from skewbench.advice.candidates import CandidateScore
from skewbench.advice.counts import Counts
from skewbench.advice.decision import Decision
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.results import Results
from skewbench.metrics import get_metric
from skewbench.render.words import listed, number, percent, significant

_REMEDIES = {
    "org": "no resampling",
    "threshold": "a tuned threshold",
    "class_weight": "class weights",
    "rus": "random undersampling",
    "ros": "random oversampling",
}
FEW_POSITIVES = 50
FEW_GROUPS = 20
CAPACITY_LEEWAY = 1.25  # the factor by which the share flagged may miss it without a warning
DOMINANT = 0.5  # of all contributions, among five columns or more


def promised_rows(counts: Counts) -> int:
    """The size of the new batch for which intervals are stated: about half the table's."""
    return int(float(f"{counts.rows / 2:.2g}"))


class Wording:
    def __init__(self, decision: Decision, results: Results) -> None:
        self.decision = decision
        self.results = results
        self.metric = get_metric(decision.metric)
        ((self._dataset, about),) = results.provenance["datasets"].items()
        self.about: dict[str, Any] = about
        self.confusion = np.array(decision.chosen.confusion or [])
        # With many classes, the counts of each against the rest. Empty for two.
        self.classes: dict[str, Counts] = {}
        if self.confusion.size:
            self.classes = dict(zip(about["labels"], Counts.per_class(self.confusion), strict=True))

    def classifier(self, name: str) -> str:
        return str(self.classifier_entry(name).get("title", name))

    def classifier_entry(self, name: str) -> dict[str, Any]:
        return dict(self.results.provenance["classifiers"].get(f"{self._dataset}/{name}", {}))

    def remedy(self, name: str) -> str:
        if name == "threshold" and self.classes:
            return "tuned offsets"
        return _REMEDIES.get(name) or self.results.provenance["methods"][name]["title"]

    def name(self, pair: CandidateScore) -> str:
        if pair.classifier == OWN:
            return self.remedy(pair.method)
        return f"{self.classifier(pair.classifier)} with {self.remedy(pair.method)}"

    def headline(self) -> str:
        decision, chosen = self.decision, self.decision.chosen
        named = self.name(chosen)
        problems = []
        if not any(pair.beats_no_skill for pair in decision.pairs):
            problems.append("Nothing clearly beats no skill.")
        elif not chosen.beats_no_skill:
            problems.append("The pair that suits the request does not clearly beat no skill.")
        if decision.reach == "out":
            problems.append(f"A precision of {self.wanted_precision()} is out of reach.")
        if problems:
            return f"{' '.join(problems)} If you need a model all the same, take {named}."
        if self.classes:
            return f"Use {named}."
        if review := self.metric.review:
            return f"Use {named}, and flag {review.selection(self._threshold())}."
        return f"Use {named}, and flag rows above a probability of {self._threshold()}."

    def rule(self) -> str:
        if self.metric.costs:
            return "It gives each row the label of least expected cost."
        if self.classes:
            return "It gives each row the class whose log-probability plus its offset is highest."
        if review := self.metric.review:
            text = f"It flags {review.selection(self._threshold())}."
            if review.quota:
                text += (
                    f" Given a single row, or only a few of one {review.quota.period}, it also "
                    f"asks that this be above {self._threshold()}, which fills the capacity on "
                    "average."
                )
            return text
        return f"It flags rows whose probability is above {self._threshold()}."

    def _threshold(self) -> str:
        threshold, tied_at = self.decision.threshold, self.decision.tied_at
        if tied_at is None:
            return significant(cast(float, threshold))
        edge = significant(tied_at)
        return f"{edge}, and by lot enough of those that tie there to fill the capacity"

    def shares(self) -> str:
        if self.classes:
            sizes, labels = self.about["classes"], self.about["labels"]
            ends = (
                f"{labels[k]!r} ({sizes[k]:,} rows)" for k in (np.argmax(sizes), np.argmin(sizes))
            )
            return f"{len(sizes)} classes, from {' to '.join(ends)}"
        positives, label = self.about["positives"], self.about["labels"][1]
        return f"{positives:,} rows ({percent(positives / self.about['rows'])}) are {label!r}"

    def history(self) -> list[str]:
        return [self.decision.history.summary()] if self.decision.history else []

    def folds_reason(self) -> list[str]:
        return [self.about["folds_reason"]] if self.about.get("folds_reason") else []

    def warnings(self) -> list[str]:
        """The worst comes first."""
        decision, warnings = self.decision, []
        if not decision.chosen.beats_no_skill:
            few = decision.groups is not None and decision.groups < FEW_GROUPS
            warnings.append(
                "On held-out rows this model did not clearly beat no skill. "
                + (f"With only {decision.groups} groups, that is hard to show. " if few else "")
                + (
                    "It may reach the recall only by flagging about as large a share of all rows."
                    if decision.guarantee
                    else "Its threshold is then mostly chance, so it may flag far more or fewer "
                    "rows than were counted."
                )
            )
        if decision.reach == "out":
            warnings.append("On held-out rows the precision that was asked for was out of reach.")
        if (caught := decision.amount) and caught.reviews and caught.caught <= caught.by_largest:
            warnings.append(
                "On held-out rows it caught no more than reviewing the largest amounts."
            )
        warnings += self._missed_capacity()
        warnings += self.about["details"].get("warnings", [])
        top = decision.drivers[0] if decision.drivers and self.about["features"] >= 5 else None
        if top and top.share >= DOMINANT and not any(repr(top.column) in text for text in warnings):
            warnings.append(
                f"The score rests mostly on {top.column!r} ({top.share:.0%}). Make sure that this "
                "is known before the outcome; if not, leave it out with --drop."
            )
        if off := [item for item in decision.reliability if item.is_off]:
            worst = max(off, key=lambda item: abs(item.predicted - item.observed))
            warnings.append(
                f"Its probabilities are not reliable: of {worst.rows:,} held-out rows that were "
                f"given about {percent(worst.predicted)}, {percent(worst.observed)} were "
                + ("of the class in question." if self.classes else "positive.")
            )
        if decision.holds_rows:
            warnings.append(
                "This kind of model consists of training rows, so storing it stores them."
            )
        return warnings + self._scarce()

    def _missed_capacity(self) -> list[str]:
        capacity = self.metric.parameters("recall_at_top")
        if not capacity or not self.decision.shares:
            return []
        share = self.decision.shares["flagged"].value
        is_near = 1 / CAPACITY_LEEWAY <= share / capacity[0] <= CAPACITY_LEEWAY
        if is_near or abs(share - capacity[0]) * self.about["rows"] <= 1:
            return []
        return [
            f"It flags {percent(share)} of the rows for a capacity of {100 * capacity[0]:.3g}%, "
            "because many rows are alike in every column, and so get the same label. For an exact "
            "count, use predict --top."
        ]

    def _scarce(self) -> list[str]:
        if self.classes:
            sizes = zip(self.about["labels"], self.about["classes"], strict=True)
            names = listed(f"{label!r} ({size})" for label, size in sizes if size < FEW_POSITIVES)
            text = f"These classes have few rows, so their figures are rough: {names}."
            return [text] if names else []
        rarer = min(self.about["positives"], self.about["rows"] - self.about["positives"])
        text = (
            f"The rarer class has only {rarer} rows, so every figure is rough, and real "
            "differences may not show."
        )
        return [text] if rarer < FEW_POSITIVES else []

    def omissions(self) -> list[str]:
        """Each pair that has no score, or whose search was cut short, with the reason."""
        reasons: dict[str, list[str]] = {}

        def add(what: str, classifier: str, method: str, why: str) -> None:
            reasons.setdefault(f"{what}\n{why}", []).append(
                method if classifier == OWN else f"{classifier} with {method}"
            )

        fitted = self.decision.fitted_rows or self.about["rows"]
        if fitted < self.about["rows"] and not self.decision.guarantee:
            reasons["Left out of the final model\nRaise --minutes to fit on all."] = [
                f"{self.about['rows'] - fitted:,} of the {self.about['rows']:,} rows"
            ]
        for cell in self.results.provenance["left_out"]:
            add("Left out", cell["classifier"], cell["method"], cell["reason"])
        rows = self.results.rows
        for row in rows[rows.status != "ok"].drop_duplicates(["classifier", "method"]).itertuples():
            add("No score", row.classifier, row.method, row.message)
        for pair in self.decision.pairs:
            if pair.shortened or (pair == self.decision.chosen and self.decision.shortened):
                add("Shortened search", *pair.key, "Time ran out first; raise --minutes.")
            if not pair.storable:
                add("Compared only", *pair.key, "Such a model cannot be stored.")
        return [
            "{}: {pairs}. {}".format(*reason.split("\n", 1), pairs=listed(pairs))
            for reason, pairs in reasons.items()
        ]

    def wanted_precision(self) -> str:
        return f"{100 * self.metric.parameters('recall_at_precision')[0]:g}%"

    def interval(self, pair: CandidateScore) -> str:
        """No metric exceeds 1, and only MCC, savings and minus the log loss go below 0."""
        low, high = pair.interval
        open_ended = self.metric.name.startswith(("savings", "costs", "amount", "neg_"))
        least = -1 if self.metric.name == "mcc" else low if open_ended else 0
        return f"{number(max(low, least))} to {number(min(high, 1))}"
