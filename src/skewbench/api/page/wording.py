"""The decision in sentences, for the page and for the terminal."""

from typing import Any, cast

import numpy as np

from skewbench.advice.candidates import DEFAULT, CandidateScore
from skewbench.advice.counts import Counts
from skewbench.advice.decision import Decision
from skewbench.advice.ranges import Share
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.results import Results
from skewbench.metrics import get_metric
from skewbench.render.words import amount, capital, listed, number, percent, significant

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
NAMED_CLASSES = 3  # in one sentence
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
        titled = self.results.provenance["classifiers"].get(f"{self._dataset}/{name}")
        return titled["title"] if titled else name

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
            problems.append(f"A precision of {self._wanted()} is out of reach.")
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
                    f"asks for more than {self._threshold()}, which fills the capacity on average."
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

    def findings(self) -> list[str]:
        if self.classes:
            outcome = [self._class_outcome(), *self._class_cost()]
        else:
            outcome = [*self._amount(), self._outcome(), *self._promise(), *self._goal()]
        folds = [self.about["folds_reason"]] if self.about.get("folds_reason") else []
        history = [self.decision.history.summary()] if self.decision.history else []
        return [*outcome, self._standing(), *history, *folds]

    def warnings(self) -> list[str]:
        """The worst comes first."""
        decision, warnings = self.decision, []
        if not decision.chosen.beats_no_skill:
            few = decision.groups is not None and decision.groups < FEW_GROUPS
            warnings.append(
                "On held-out rows this model did not clearly beat no skill. "
                + (f"With only {decision.groups} groups, that is hard to show. " if few else "")
                + "Its threshold is then mostly chance, so it may flag far more or fewer rows than "
                "were counted."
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

        if (fitted := self.decision.fitted_rows or self.about["rows"]) < self.about["rows"]:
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

    def _wanted(self) -> str:
        return f"{100 * self.metric.parameters('recall_at_precision')[0]:g}%"

    def _outcome(self) -> str:
        counts = self.decision.chosen.counts
        positives, caught, missed, false = (
            amount(counts.per_thousand(count))
            for count in (counts.positives, counts.caught, counts.missed, counts.false_alarms)
        )
        return (
            f"Of every 1,000 rows, {positives} are {self.about['labels'][1]!r}. On held-out rows "
            f"it catches {caught} of them, misses {missed}, and falsely flags {false} others"
            + (
                f": a recall of {percent(counts.recall)} at a precision of "
                f"{percent(counts.precision)}."
                if counts.flagged
                else "."
            )
        )

    def _amount(self) -> list[str]:
        caught, review = self.decision.amount, self.metric.review
        if caught is None or review is None:
            return []
        rows = promised_rows(self.decision.chosen.counts)
        expected = " to ".join(map(percent, self.decision.shares["amount"].range(rows)))
        text = (
            f"On held-out rows, {caught.sentences()} On another {rows:,} rows like these, expect "
            f"to catch {expected} of the amount. That 95% range allows for a few large amounts "
            "deciding the total."
        )
        if review.is_unlimited:
            text += (
                " With no limit and no cost, reviewing every row would save the most. So as many "
                "rows are reviewed as are positive; say what you can afford with --capacity or "
                "--cost-false-alarm."
            )
        return [text]

    def _class_outcome(self) -> str:
        hardest = sorted(self.classes.items(), key=lambda item: item[1].recall)[:NAMED_CLASSES]
        found = listed(f"{percent(counts.recall)} of {label!r}" for label, counts in hardest)
        right = percent(self.confusion.trace() / self.confusion.sum())
        return f"It labels {right} of held-out rows rightly. Hardest first, it finds {found}."

    def _class_cost(self) -> list[str]:
        if not self.metric.costs:
            return []
        costs, shares = np.array(self.metric.costs), 1000 * self.confusion / self.confusion.sum()
        blind = shares.sum(axis=1) @ costs
        return [
            f"At your costs that comes to {amount((shares * costs).sum())} per 1,000 rows, against "
            f"{amount(blind.min())} for calling every row {self.about['labels'][blind.argmin()]!r}."
        ]

    def _promise(self) -> list[str]:
        counts = self.decision.chosen.counts
        shares = self.decision.shares or Share.from_counts(counts)
        if not counts.flagged or "precision" not in shares:
            return []
        rows = promised_rows(counts)
        recall, precision = (
            " to ".join(map(percent, shares[name].range(rows))) for name in ("recall", "precision")
        )
        allowed = "chance among independent rows only"
        if self.decision.shares:
            allowed = "chance, related rows, the choice among pairs and the final fit"
        text = (
            f"On another {rows:,} rows like these, expect a recall of {recall} and a precision of "
            f"{precision}. These are 95% ranges, and allow for {allowed}."
        )
        if self.about["split_by"] == "time":
            text += " Later rows may differ by more than the periods tested did."
        return [text]

    def _goal(self) -> list[str]:
        counts, reach = self.decision.chosen.counts, self.decision.reach
        if costs := self.metric.parameters("savings"):
            alarm, miss, *capacity = costs
            ours, none, every = (
                amount(counts.per_thousand(cost))
                for cost in (
                    alarm * counts.false_alarms + miss * counts.missed,
                    miss * counts.positives,
                    alarm * (counts.rows - counts.positives),
                )
            )
            return [
                f"At your costs that comes to {ours} per 1,000 rows, against {none} for flagging "
                f"nothing and {every} for flagging everything."
                + "".join(
                    f" It flagged {percent(counts.flagged / counts.rows)} of the rows, for a "
                    f"capacity of {100 * share:.3g}%."
                    for share in capacity
                )
            ]
        if shares := self.metric.parameters("recall_at_top"):
            return [
                f"It flagged {percent(counts.flagged / counts.rows)} of the rows, for a capacity "
                f"of {100 * shares[0]:.3g}%. The threshold is fixed, so the share varies from file "
                "to file; for an exact count, use predict --top."
            ]
        if self.metric.parameters("amount_saved")[1:]:
            return [
                f"It flagged {percent(counts.flagged / counts.rows)} of the rows. The threshold is "
                "fixed, so the share varies from file to file; for an exact count, use predict "
                "--top."
            ]
        if reach is None:
            return []
        tally = f"{counts.caught:,} of the {counts.flagged:,} rows that it flagged were positive"
        verdict = {
            "met": f"That meets the {self._wanted()} that you asked for: {tally}.",
            "short": f"That is short of the {self._wanted()} that you asked for, by no more than "
            f"chance explains: {tally}. To be safer, ask for more.",
            "out": f"Tuned for a precision of {self._wanted()}, no pair held it on enough "
            "held-out rows. Ask for less, or choose from the report's table of thresholds.",
        }
        return [verdict[reach]]

    def _standing(self) -> str:
        decision, chosen, best = self.decision, self.decision.chosen, self.decision.best
        beside = ""
        if self.metric.name != "average_precision":
            kind = "macro average" if self.classes else "average"
            beside = f" Its {kind} precision is {number(chosen.average_precision)}."
        if self.metric.cut is not None:
            beside = f" That is read off each fold's own curve, not at the threshold.{beside}"
        blind = "for no skill"
        if decision.amount:
            blind += ", which goes by the amount alone"
        own = (
            f"{capital(self.metric.title)} is {number(chosen.score)} (95% interval "
            f"{self.interval(chosen)}), against {number(decision.no_skill)} {blind}.{beside}"
        )
        if chosen == best:
            if chosen.score < decision.pairs[0].score:
                return f"{own} The pairs that scored higher do not qualify; the table says why."
            return own + (" No other pair scored higher." if len(decision.pairs) > 1 else "")
        why = "this one is simpler and loses little"
        if decision.picked:
            why = "you picked this one"
        elif chosen.key == DEFAULT:
            why = "it is not clearly better, and such a lead is often luck"
        return f"{own} {capital(self.name(best))} scored {number(best.score)}, but {why}."

    def interval(self, pair: CandidateScore) -> str:
        """No metric exceeds 1, and only MCC, savings and minus the log loss go below 0."""
        low, high = pair.interval
        open_ended = self.metric.name.startswith(("savings", "costs", "amount", "neg_"))
        least = -1 if self.metric.name == "mcc" else low if open_ended else 0
        return f"{number(max(low, least))} to {number(min(high, 1))}"
