"""Drop the pairs that are clearly behind, before most of the work is spent on them."""

from collections.abc import Collection

import numpy as np

from skewbench.advice.candidates import Candidate, Pair, Standing, standing
from skewbench.api.runner import Runner
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.spec import RunSpec
from skewbench.metrics import get_metric
from skewbench.render.words import number


def race(
    runner: Runner,
    specs: list[RunSpec],
    units: np.ndarray,
    amounts: np.ndarray | None,
    kept: Collection[Pair | None],
) -> dict[Pair, str]:
    """The pairs to drop, each with the reason. Those in `kept` always stay.

    The pairs run on one fold after another, the last first, because a forward fold has more
    training rows the later it is. The search for a booster's settings costs more than all the
    rest, so here it has only its first setting.
    """
    folds = range(len(runner.splits))[::-1]
    costly = {spec.pair for spec in specs if spec.is_tuned}
    running = [_with_first_setting(spec) for spec in specs]
    dropped: dict[Pair, str] = {}
    outcomes: dict[Pair, list[Outcome]] = {spec.pair: [] for spec in specs}
    for count, fold in enumerate(folds, start=1):
        for each in runner.run(running, [fold], f"Round {count} of {len(folds)}"):
            outcomes[each.spec.pair] += each.outcomes
        candidates = {spec.pair: Candidate(spec, outcomes[spec.pair]) for spec in running}
        if failed := [pair for pair, each in candidates.items() if each.failure is not None]:
            # A pair that will have no score must not have pushed out one that would.
            sound = [spec for spec in specs if spec.pair not in failed]
            return race(runner, sound, units, amounts, kept)
        standings = {pair: standing(each, units, amounts) for pair, each in candidates.items()}
        for pair, own in standings.items():
            has_work_left = count < len(folds) or pair in costly
            ahead = [other for other in standings if standings[other].clearly_beats(own)]
            if ahead and has_work_left and pair not in kept:
                leader = max(ahead, key=lambda other: standings[other].score)
                dropped[pair] = _reason(
                    candidates[pair], own, leader, standings[leader], len(folds)
                )
        running = [spec for spec in running if spec.pair not in dropped]
    return dropped


def _with_first_setting(spec: RunSpec) -> RunSpec:
    if spec.classifier_entry is None or not spec.is_tuned:
        return spec
    entry = spec.classifier_entry.model_copy(update={"trials": 1})
    return spec.model_copy(update={"classifier_entry": entry})


def _reason(loser: Candidate, own: Standing, leader: Pair, best: Standing, folds: int) -> str:
    name = leader[1] if leader[0] == OWN else " with ".join(leader)
    untuned = ", before its settings were tuned" if loser.spec.is_tuned else ""
    title = get_metric(loser.spec.metrics[0]).title
    return (
        f"Clearly behind {name} on {len(loser.outcomes)} of {folds} folds{untuned}: "
        f"{title} {number(own.score)} against {number(best.score)}, and a higher log loss."
    )
