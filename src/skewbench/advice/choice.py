"""The simplest pair that is not clearly worse than the best."""

from skewbench.advice.counts import levels
from skewbench.advice.pairs import Pair
from skewbench.config.classifiers import OWN, SPECS
from skewbench.errors import SkewbenchError
from skewbench.methods.registry import METHODS
from skewbench.metrics import Metric

# `org` and `threshold` end as the same thing: one model of all rows, and one number.
_METHODS = {"org": 0, "threshold": 0, "class_weight": 1, "rus": 2, "ros": 2}
_OTHER_SAMPLERS = 3


def complexity(pair: Pair) -> tuple[bool, int, int]:
    """Searches and ensembles come last; otherwise the classifier counts before the method."""
    info = METHODS[pair.method]
    method = _METHODS.get(pair.method, _OTHER_SAMPLERS) + info.ensemble
    return info.search or info.ensemble, [*SPECS, OWN].index(pair.classifier), method


def choose(pairs: list[Pair], metric: Metric) -> tuple[Pair, Pair]:
    """The pair to recommend, and the best of those that it was chosen from.

    A pair that misses the wanted precision, or may have no skill, counts only if all do.
    """
    field = [pair for pair in pairs if pair.storable]
    if not field:
        raise SkewbenchError("No pair that has a score can be stored; add the method `org`.")
    for precision in levels(metric, "recall_at_precision"):
        field = [pair for pair in field if pair.counts.reach(precision) != "out"] or field
    field = [pair for pair in field if pair.beats_no_skill] or field
    field.sort(key=lambda pair: (complexity(pair), -pair.score, pair.method))
    best = max(field, key=lambda pair: pair.score)
    return next(pair for pair in field if not pair.clearly_worse_than(best)), best
