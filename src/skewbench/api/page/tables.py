"""The tables of the page."""

from statistics import fmean

import numpy as np
import pandas as pd

from skewbench.advice.candidates import CandidateScore
from skewbench.advice.counts import Counts
from skewbench.api.page.wording import Wording
from skewbench.evaluate.classifiers import OWN
from skewbench.render.document import Table, TableCell
from skewbench.render.words import BLANK, amount, capital, interval, number, percent, signed

_COUNTS = ("flagged", "caught", "missed", "false_alarms")
_COUNT_TITLES = ("Flagged", "Caught", "Missed", "False alarms")


def gains_table(wording: Wording) -> list[Table]:
    data = pd.DataFrame(
        {"share": share, "recall": counts.recall, "precision": counts.precision}
        | {"lift": counts.recall / share, "caught_per_1000": counts.per_thousand(counts.caught)}
        for share, counts in wording.decision.gains
    )
    rows = [
        [
            f"{100 * row.share:.3g}%",
            percent(row.recall),
            percent(row.precision),
            f"{row.lift:.1f}×",
            amount(row.caught_per_1000),
        ]
        for row in data.itertuples()
    ]
    header = ["Review the top", "Positives caught", "Reviews that find one", "Against chance"]
    caption = "Held-out rows, reviewed from the highest score down, as with predict --top."
    header.append("Caught per 1,000 rows")
    if gains := wording.decision.amount_gains:
        data["amount_caught"] = [own.caught / own.at_stake for own in gains]
        data["amount_by_largest"] = [own.by_largest / own.at_stake for own in gains]
        for row, own in zip(rows, data.itertuples(), strict=True):
            row[1:1] = percent(own.amount_caught), percent(own.amount_by_largest)
        header[1:1] = "Amount caught", "By reviewing the largest amounts"
        caption = caption.replace("score", "probability × amount")
    table = Table("gains", "What a review catches", header, rows, caption, data=data)
    return [table] if rows else []


def thresholds_table(wording: Wording) -> Table:
    decision, costs = wording.decision, wording.metric.parameters("savings")
    rows, data = [], []
    review = wording.metric.review  # its rule is no threshold on the probability
    entries = [
        (None if review else decision.threshold, decision.counts),
        *decision.thresholds,
    ]
    for index, (threshold, counts) in enumerate(entries):
        values = _per_thousand(counts)
        if costs:
            values["cost"] = costs[0] * values["false_alarms"] + costs[1] * values["missed"]
        stored, shares = index == 0, {"precision": counts.precision, "recall": counts.recall}
        texts = [
            ("The model's rule" if threshold is None else f"{threshold:.3g}")
            + (" (recommended)" if stored else ""),
            *map(amount, values.values()),
            *map(percent, shares.values()),
        ]
        rows.append([TableCell(text, strong=stored) for text in texts])
        named = {f"{name}_per_1000": value for name, value in values.items()}
        data.append({"threshold": threshold, "recommended": stored, **named, **shares})
    first = (
        "each fold at the threshold that was tuned inside its training rows"
        if decision.chosen.tuned
        else "each fold at the classifier's default threshold"
    )
    if wording.metric.parameters("recall_at_top") and decision.shares:
        first = "each fold's highest scores, up to the capacity"
    if review:
        first = "the rows that each fold's model chose for review"
    first += ". Those differ from fold to fold"
    if decision.guarantee:
        first = "the stored model on the held-back rows. The others count the folds' models"
    return Table(
        "thresholds",
        "Other thresholds",
        ["Probability", *_COUNT_TITLES, *(["Cost"] if costs else []), "Precision", "Recall"],
        rows,
        "Per 1,000 held-out rows. Give one to predict as --threshold.",
        [
            "No fold's model was calibrated on the rows that are counted.",
            f"The first row counts {first}, so it need not lie exactly between its neighbours in "
            "probability.",
        ],
        data=pd.DataFrame(data),
    )


def pairs_table(wording: Wording) -> Table:
    decision, metric = wording.decision, wording.metric
    has_default = not metric.ranks
    rankings = {"average_precision": "Average precision", "roc_auc": "ROC AUC"}
    if decision.chosen.roc_auc is None:  # in an older folder
        del rankings["roc_auc"]
    beside = [name for name in rankings if name != metric.name]
    rows, data, many = [], [], len(decision.chosen.confusion or [])
    for pair in decision.pairs:
        strong, values = pair == decision.chosen, {} if many else _per_thousand(pair.counts)
        values.pop("flagged", None)
        rows.append(
            [
                TableCell(capital(wording.name(pair)), _detail(pair), strong),
                TableCell(_verdict(wording, pair), strong=strong),
                TableCell(number(pair.score), wording.interval(pair), strong),
                TableCell(*_behind(decision.best, pair)),
                *([TableCell(number(pair.default_score))] if has_default else []),
                *(TableCell(number(getattr(pair, name))) for name in beside),
                *(TableCell(amount(value)) for value in values.values()),
            ]
        )
        data.append(
            pair.model_dump(include={"classifier", "method", "tuned", "shortened"})
            | {"recommended": strong, **_recall_and_precision(pair)}
            | {"verdict": _verdict(wording, pair), "metric": metric.name, "score": pair.score}
            | dict(zip(("ci_low", "ci_high"), pair.interval, strict=True))
            | pair.model_dump(include={"default_score", *rankings})
            | {f"{name}_per_1000": value for name, value in values.items()}
        )
    counts = decision.chosen.counts
    share = 1 / many if many else counts.positives / counts.rows
    no_skill = {"average_precision": share, "roc_auc": 0.5}
    counted = [] if many else _COUNT_TITLES[1:]
    baseline = [
        "No skill",
        "Goes by the amount alone" if decision.amount else "Ignores the columns",
        number(decision.no_skill),
    ]
    baseline += [
        BLANK,
        *([BLANK] if has_default else []),
        *(number(no_skill[name]) for name in beside),
        *[BLANK] * len(counted),
    ]
    data.append({"method": "no_skill", "score": decision.no_skill} | no_skill)
    header = ["Model", "Verdict", capital(metric.title), "Less the best"]
    header += [
        *(["Without offsets" if many else "At default threshold"] if has_default else []),
        *(rankings[name] for name in beside),
    ]
    notes = [
        "Thresholds are tuned inside each training fold, except where a row says otherwise. "
        "Caught, missed and false alarms are per 1,000 held-out rows."
    ]
    if many:
        notes = [
            "Decisions are tuned inside each training fold, except where a row says otherwise. "
            "Average precision and ROC AUC are means over the classes."
        ]
    if metric.cut is not None:
        notes.append(
            f"{capital(metric.title)} picks its point on each held-out curve. A threshold must be "
            "set beforehand, so plan by the counts."
        )
    if wording.results.provenance["left_out"]:
        notes.append("Other pairs were left out, and the validation record says why.")
    return Table(
        "pairs",
        "Every pair",
        [*header, *counted],
        [*rows, [TableCell(text) for text in baseline]],
        "Means over the held-out folds, with 95% intervals.",
        notes,
        labels=2,
        data=pd.DataFrame(data),
    )


def _recall_and_precision(pair: CandidateScore) -> dict[str, float | None]:
    """With many classes, the means over them."""
    if pair.confusion is None:
        return {"recall": pair.counts.recall, "precision": pair.counts.precision}
    each = Counts.per_class(np.array(pair.confusion))
    recalls, precisions = [own.recall for own in each], [own.precision or 0 for own in each]
    return {"recall": fmean(recalls), "precision": fmean(precisions)}


def _per_thousand(counts: Counts) -> dict[str, float]:
    return {name: counts.per_thousand(getattr(counts, name)) for name in _COUNTS}


def _behind(best: CandidateScore, pair: CandidateScore) -> tuple[str, str]:
    loss, least, most = pair.behind(best)
    return (BLANK, "") if pair == best else (signed(-loss), interval(-most, -least))


def _detail(pair: CandidateScore) -> str:
    return (
        (pair.method if pair.classifier == OWN else f"{pair.classifier}:{pair.method}")
        + (", default threshold" if not pair.tuned else "")
        + (", shortened" if pair.shortened else "")
    )


def _verdict(wording: Wording, pair: CandidateScore) -> str:
    decision = wording.decision
    wanted = wording.metric.parameters("recall_at_precision")
    if wanted and pair.counts.reach(wanted[0]) == "out":
        verdict = "Misses the precision"
    elif pair == decision.chosen and pair.beats_no_skill:
        return "Your pick" if decision.picked else "Recommended"
    elif not pair.beats_no_skill:
        verdict = "No clear skill"
    elif not pair.storable:
        verdict = "Cannot be stored"
    else:
        verdict = "Best" if pair == decision.best else ""
    return verdict + ("; the fallback" if pair == decision.chosen else "")


def classes_table(wording: Wording) -> Table:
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


def confusion_table(wording: Wording) -> Table:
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
