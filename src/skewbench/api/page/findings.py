"""What the recommended model achieves, in sentences for the page and for the terminal."""

import numpy as np

from skewbench.advice.candidates import DEFAULT
from skewbench.advice.ranges import Share
from skewbench.api.page.wording import Wording, promised_rows
from skewbench.render.words import amount, capital, listed, number, percent

NAMED_CLASSES = 3  # in one sentence


def findings(words: Wording) -> list[str]:
    if words.classes:
        outcome = [_class_outcome(words), *_class_cost(words)]
    else:
        outcome = [
            *_amount(words),
            *_guarantee(words),
            _outcome(words),
            *_promise(words),
            *_goal(words),
        ]
    return [*outcome, _standing(words)]


def _outcome(words: Wording) -> str:
    counts = words.decision.counts
    rows = "held-back" if words.decision.guarantee else "held-out"
    positives, caught, missed, false = (
        amount(counts.per_thousand(count))
        for count in (counts.positives, counts.caught, counts.missed, counts.false_alarms)
    )
    return (
        f"Of every 1,000 rows, {positives} are {words.about['labels'][1]!r}. On {rows} rows "
        f"it catches {caught} of them, misses {missed}, and falsely flags {false} others"
        + (
            f": a recall of {percent(counts.recall)} at a precision of {percent(counts.precision)}."
            if counts.flagged
            else "."
        )
    )


def _amount(words: Wording) -> list[str]:
    caught, review = words.decision.amount, words.metric.review
    if caught is None or review is None:
        return []
    rows = promised_rows(words.decision.counts)
    expected = " to ".join(map(percent, words.decision.shares["amount"].range(rows)))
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


def _class_outcome(words: Wording) -> str:
    hardest = sorted(words.classes.items(), key=lambda item: item[1].recall)[:NAMED_CLASSES]
    found = listed(f"{percent(counts.recall)} of {label!r}" for label, counts in hardest)
    right = percent(words.confusion.trace() / words.confusion.sum())
    return f"It labels {right} of held-out rows rightly. Hardest first, it finds {found}."


def _class_cost(words: Wording) -> list[str]:
    if not words.metric.costs:
        return []
    costs, shares = np.array(words.metric.costs), 1000 * words.confusion / words.confusion.sum()
    blind = shares.sum(axis=1) @ costs
    return [
        f"At your costs that comes to {amount((shares * costs).sum())} per 1,000 rows, against "
        f"{amount(blind.min())} for calling every row {words.about['labels'][blind.argmin()]!r}."
    ]


def _promise(words: Wording) -> list[str]:
    counts = words.decision.counts
    shares = words.decision.shares or Share.from_counts(counts)
    if not counts.flagged or "precision" not in shares:
        return []
    rows = promised_rows(counts)
    recall, precision = (
        " to ".join(map(percent, shares[name].range(rows))) for name in ("recall", "precision")
    )
    allowed = "chance among independent rows only"
    if words.decision.guarantee:
        allowed = "chance and related rows"
    elif words.decision.shares:
        allowed = "chance, related rows, the choice among pairs and the final fit"
    text = (
        f"On another {rows:,} rows like these, expect a recall of {recall} and a precision of "
        f"{precision}. These are 95% ranges, and allow for {allowed}."
    )
    if words.about["split_by"] == "time":
        text += " Later rows may differ by more than the periods tested did."
    return [text]


def _goal(words: Wording) -> list[str]:
    counts, reach = words.decision.counts, words.decision.reach
    if costs := words.metric.parameters("savings"):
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
    if shares := words.metric.parameters("recall_at_top"):
        return [
            f"It flagged {percent(counts.flagged / counts.rows)} of the rows, for a capacity "
            f"of {100 * shares[0]:.3g}%. The threshold is fixed, so the share varies from file "
            "to file; for an exact count, use predict --top."
        ]
    if words.metric.parameters("amount_saved")[1:]:
        return [
            f"It flagged {percent(counts.flagged / counts.rows)} of the rows. The threshold is "
            "fixed, so the share varies from file to file; for an exact count, use predict "
            "--top."
        ]
    if reach is None:
        return []
    tally = f"{counts.caught:,} of the {counts.flagged:,} rows that it flagged were positive"
    verdict = {
        "met": f"That meets the {words.wanted_precision()} that you asked for: {tally}.",
        "short": f"That is short of the {words.wanted_precision()} that you asked for, by no "
        f"more than chance explains: {tally}. To be safer, ask for more.",
        "out": f"Tuned for a precision of {words.wanted_precision()}, no pair held it on enough "
        "held-out rows. Ask for less, or choose from the report's table of thresholds.",
    }
    return [verdict[reach]]


def _standing(words: Wording) -> str:
    decision, chosen, best = words.decision, words.decision.chosen, words.decision.best
    macro = "macro " if words.classes else ""
    rankings = {"average_precision": "average precision", "roc_auc": "ROC AUC"}
    others = [
        f"{macro}{title} is {number(value)}"
        for name, title in rankings.items()
        if name != words.metric.name and (value := getattr(chosen, name)) is not None
    ]
    beside = f" Its {', and its '.join(others)}." if others else ""
    if words.metric.cut is not None:
        beside = f" That is read off each fold's own curve, not at the threshold.{beside}"
    blind = "for no skill"
    if decision.amount:
        blind += ", which goes by the amount alone"
    own = (
        f"{capital(words.metric.title)} is {number(chosen.score)} (95% interval "
        f"{words.interval(chosen)}) as a mean over the folds, against {number(decision.no_skill)} "
        f"{blind}.{beside}"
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
    return f"{own} {capital(words.name(best))} scored {number(best.score)}, but {why}."


def _guarantee(words: Wording) -> list[str]:
    if (guarantee := words.decision.guarantee) is None:
        return []
    counts = guarantee.counts
    claim = f"catches at least {100 * guarantee.recall:g}% of new positives, in the long run"
    is_forward = words.about["split_by"] == "time"
    text = (
        f"{'If nothing changes over time, then with' if is_forward else 'With'} 95% confidence it "
        f"{claim}. Its threshold was set on {counts.rows:,} held-back rows, which had no part in "
        f"choosing or fitting it. There it flags {percent(counts.flagged / counts.rows)} of the "
        f"rows and catches {counts.caught:,} of the {counts.positives:,} positives."
    )
    if guarantee.independent < counts.positives:
        text += (
            f" Some are related, so they count as {guarantee.independent:,}, and the 95% is "
            "approximate."
        )
    if is_forward:
        text += (
            " These are the latest rows, but later ones can drift and positives can come in "
            "bursts, so this is no guarantee: run check on new rows."
        )
    return [text]
