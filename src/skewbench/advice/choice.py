"""The best pair, unless a simpler one is shown to lose little."""

from skewbench.advice.counts import levels
from skewbench.advice.pairs import CandidateScore
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import OWN, SPECS
from skewbench.evaluate.methods.registry import METHODS
from skewbench.metrics import Metric

LITTLE = 0.02  # of the best pair's lead over no skill
# `org` and `threshold` end as the same thing: one model of all rows, and one number.
_METHODS = {"org": 0, "threshold": 0, "class_weight": 1, "rus": 2, "ros": 2}
_OTHER_SAMPLERS = 3
_OF_ROWS = ("knn", "svm_rbf")  # their models consist of training rows


def complexity(pair: CandidateScore) -> tuple[bool, int, int]:
    """Searches and ensembles come last; otherwise the classifier counts before the method."""
    info, names = METHODS.get(pair.method), [*SPECS, pair.classifier]
    several = bool(info and (info.search or info.ensemble))
    return several, names.index(pair.classifier), _METHODS.get(pair.method, _OTHER_SAMPLERS)


def picked(text: str, keys: list[tuple[str, str]]) -> tuple[str, str]:
    """The pair that `CLASSIFIER:METHOD` names. A method with its own model needs no classifier."""
    classifier, _, method = text.strip().rpartition(":")
    for key in ((classifier, method), (OWN, method), (classifier or method, "org")):
        if key in keys and (key[1] == method or not classifier):
            return key
    known = ", ".join(key[1] if key[0] == OWN else ":".join(key) for key in keys)
    raise SkewbenchError(f"--pick cannot be {text!r}. Choose from {known}, or add it to the run.")


def choose(
    pairs: list[CandidateScore], metric: Metric, no_skill: float = 0.0
) -> tuple[CandidateScore, CandidateScore]:
    """The pair to recommend, and the best of those that it was chosen from.

    A pair that holds training rows, misses the wanted precision, or may have no skill, counts
    only if all do.
    """
    field = [pair for pair in pairs if pair.storable]
    if not field:
        raise SkewbenchError("No pair that has a score can be stored; add a built-in classifier.")
    field = [pair for pair in field if pair.classifier not in _OF_ROWS] or field
    for precision in levels(metric, "recall_at_precision"):
        field = [pair for pair in field if pair.counts.reach(precision) != "out"] or field
    field = [pair for pair in field if pair.beats_no_skill] or field
    field.sort(key=lambda pair: (complexity(pair), -pair.score, pair.method))
    best = max(field, key=lambda pair: pair.score)
    little = LITTLE * abs(best.score - no_skill)
    return next(pair for pair in field if pair.behind(best)[2] <= little), best
