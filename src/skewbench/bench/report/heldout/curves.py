"""Precision-recall and calibration curves, averaged over data sets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from skewbench.bench.curves import PROBABILITY_EDGES, RECALLS
from skewbench.bench.report.view import TaskKey, View
from skewbench.render import plots
from skewbench.render.document import Figure
from skewbench.render.words import capital, count

MOST_PANELS = 6
FEWEST_ROWS = 10  # in a bin of probability
Line = tuple[np.ndarray, np.ndarray]
Panels = dict[str, dict[str, Line]]


def curve_figures(
    view: View, tasks: Sequence[TaskKey], families: Mapping[str, str]
) -> list[Figure]:
    """A panel for each classifier, over the data sets on which its usual methods all scored."""
    stored = {
        (TaskKey(*(curve[name] for name in TaskKey._fields)), curve["method"]): curve
        for curve in view.results.details["curves"]
    }
    ranking: Panels = {}
    calibration: Panels = {}
    for classifier in list(dict.fromkeys(task.classifier for task in tasks))[:MOST_PANELS]:
        own = [task for task in tasks if task.classifier == classifier]
        metrics = Counter(task.metric for task in own)
        metric = max(metrics, key=lambda name: (metrics[name], name == "average_precision"))
        had = {
            t: [m for m in view.scores(t) if (t, m) in stored] for t in own if t.metric == metric
        }
        uses = Counter(method for methods in had.values() for method in methods)
        methods = [method for method in view.methods if 2 * uses[method] > len(had)]
        own = [task for task in had if set(methods) <= set(had[task])]
        if len(methods) < 2 or not own:
            continue
        sizes = Counter(families[task.dataset] for task in own)
        weights = np.array([1 / sizes[families[task.dataset]] for task in own])
        where = view.dataset(own[0].dataset) if len(own) == 1 else count(len(own), "data set")
        lines = capital(view.classifier(own[0])), f"tuned for {view.metric(own[0])}", where
        title = "\n".join(map(plots.short, lines))
        for method in methods:
            curves = [stored[task, method] for task in own]
            precision = np.average([c["precision"] for c in curves], axis=0, weights=weights)
            ranking.setdefault(title, {})[method] = RECALLS, precision
            if len((line := _calibration(curves, weights))[0]):
                calibration.setdefault(title, {})[method] = line
    captions = {
        ("precision_recall", "Precision against recall", "Recall", "Precision"): (
            ranking,
            "Held-out precision at the first threshold that reaches each recall, averaged over "
            "folds and then families.",
        ),
        ("calibration", "Calibration", "Predicted probability", "Share of positives"): (
            calibration,
            "Held-out rows in bins of predicted probability, each family counting once. Below the "
            "diagonal a method overstates the chance of a positive, as most resampling does. "
            f"Bins of under {FEWEST_ROWS} rows and models without probabilities are not drawn.",
        ),
    }
    return [
        Figure(
            name, title, text, partial(_draw, view, panels, x, y), plots.grid_size(len(panels), 2.9)
        )
        for (name, title, x, y), (panels, text) in captions.items()
        if panels
    ]


def _calibration(curves: list[dict[str, Any]], weights: np.ndarray) -> Line:
    totals = np.zeros((len(PROBABILITY_EDGES) + 1, 4))
    for curve, weight in zip(curves, weights, strict=True):
        if len(rows := np.array(curve["rows"])):
            share = weight * rows / rows.sum()
            sums = [rows, share, share * curve["predicted"], share * curve["observed"]]
            np.add.at(
                totals, np.digitize(curve["predicted"], PROBABILITY_EDGES), np.transpose(sums)
            )
    _, share, predicted, observed = totals[totals[:, 0] >= FEWEST_ROWS].T
    return predicted / share, observed / share


def _draw(view: View, panels: Panels, x: str, y: str, canvas: Any) -> None:
    styles, lines = plots.line_styles(view.methods), {}
    for axes, (title, own) in zip(plots.grid(canvas, len(panels)), panels.items(), strict=True):
        if x != "Recall":
            axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
        for method, line in own.items():
            # A method that only moves the threshold has the same curve as org, which is wider.
            look = {"linewidth": 2.4 if method == "org" else 1.1, **styles[method]}
            look |= {"marker": "o", "markersize": 2} if x != "Recall" else {}
            (lines[view.method(method)],) = axes.plot(*line, **look)
        axes.set(title=title, xlabel=x, ylabel=y, xlim=(0, 1.02), ylim=(0, 1.02))
    plots.legend(canvas, lines)
