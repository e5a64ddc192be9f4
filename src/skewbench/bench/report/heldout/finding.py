"""The opening sentences, from the numbers."""

from collections.abc import Sequence

from skewbench.bench.analysis.ranks import Ranking
from skewbench.bench.analysis.significance import ALPHA, FEWEST_UNITS
from skewbench.bench.report.heldout.planned import planned_sentences
from skewbench.bench.report.heldout.ranks import KINDS, reference_means
from skewbench.bench.report.heldout.suite import THRESHOLDS, Scope, Suite, columns_of
from skewbench.bench.report.heldout.tasks import baseline, difference
from skewbench.bench.report.heldout.versus import by_threshold, sentence, versus_sentences
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Block, Bullets, Note, Paragraph
from skewbench.render.words import capital, count, interval, listed, number, p_is, signed

OURS = ("tu_plus", "tu_bagging")
MOST_TASKS = 8


def suite_finding(suite: Suite) -> list[Block]:
    scope = suite.scopes[0]
    single, ensembles = suite.kinds(scope)
    blocks: list[Block] = []
    for kind, methods in zip(KINDS.values(), (single, ensembles), strict=True):
        texts = {
            part.threshold: _ranks(suite.view, ranking)
            for part in suite.pooled
            if (ranking := suite.ranking(scope, part, methods))
        }
        if texts:
            opening = f"Among {len(methods)} {kind}, "
            first, *rest = by_threshold(texts)
            text = " ".join([opening + first, *map(capital, rest)])
            blocks.append(Paragraph(text, lead=True))
    if len(single) == len(ensembles) == 1:  # neither kind can be ranked on its own
        pair = versus_sentences(suite, scope, ensembles[0], single)
        blocks.append(Paragraph(" ".join(pair), lead=True))
    basis = (
        f"These are held-out scores on {suite.covered(scope, scope.methods).described}, with "
        f"{suite.pooled_over}. Ahead and beats mean significant at 5%, after correcting for every "
        "pair of methods."
    )
    blocks.append(Paragraph(basis))
    if further := [*planned_sentences(suite, scope), *_reference(suite, scope)]:
        blocks.append(Bullets(further))
    seen = any(suite.view.datasets[name]["half"] == "development" for name in scope.datasets)
    if seen and (ours := [suite.view.method(m) for m in OURS if m in suite.view.methods]):
        text = f"The design of {listed(ours)} drew on development data sets that are counted here."
        blocks.append(Note(f"{text} Only the evaluation half is a fair test."))
    return blocks


def _ranks(view: View, ranking: Ranking) -> str:
    ranks, title = ranking.ranks, view.method
    leaders = list(ranks.index[ranks == ranks.min()])
    best = f"{listed(map(title, leaders))} {'has' if len(leaders) == 1 else 'share'} the best mean "
    best += f"rank ({number(ranks.min(), 2)})"
    if ranking.p >= ALPHA:
        text = f"there is no clear difference among them ({p_is(ranking.p)}), though {best}."
    else:
        verdicts = {title(rival): ranking.verdict(leaders[0], rival) for rival in ranks.index[1:]}
        if not any(verdicts.values()):
            text = f"{best}, but no clear difference from any one rival."
        else:
            name = "it" if len(leaders) == 1 else title(leaders[0])
            text = f"{best}: {sentence(name, list(verdicts.items()))}."
    for ours in (method for method in OURS if method in ranks and method not in leaders):
        above = listed(map(title, ranks.index[ranks < ranks[ours]]))
        text += f" {title(ours)} ({number(ranks[ours], 2)}) ranks below {above}"
        beaten = [(title(m), -1) for m in ranks.index if ranking.verdict(ours, m) < 0]
        text += f", and {sentence(title(ours), beaten)}." if beaten else ", but not significantly."
    return text


def _reference(suite: Suite, scope: Scope) -> list[str]:
    part, title = suite.pooled[-1], suite.view.method
    means = reference_means(suite, scope, part)
    ranked = suite.panel(scope, part).means(scope.methods).mean().dropna()
    if not means or ranked.empty:
        return []
    learner, best = max(means, key=means.__getitem__)
    return [
        f"For reference, {learner} with {title(best)} has a mean score of "
        f"{number(means[learner, best])}. Averaged over the ranked classifiers, the highest is "
        f"{number(ranked.max())}, by {title(ranked.idxmax())} ({part.threshold})."
    ]


def task_finding(view: View, tasks: Sequence[TaskKey], families: int) -> list[Block]:
    """For too few families to rank: each task speaks for itself."""
    if not tasks:
        return [Paragraph("No cell has a score, so there is nothing to compare.", lead=True)]
    compared = [task for task in tasks if len(view.scores(task)) > 1]
    clear = [task for task in compared if _clear_gain(view, task)]
    if not compared:
        lead = "Only one method has a score on each task, so there is nothing to compare."
    elif clear:
        lead = (
            f"On {len(clear)} of {count(len(compared), 'task')}, a method is clearly ahead of the "
            "baseline when both have the same kind of threshold."
        )
    else:
        lead = "There is no clear difference in favour of any method over the baseline."
    first = sorted(tasks, key=lambda task: task not in clear)[:MOST_TASKS]
    lines = [_task(view, task) for task in tasks if task in first]
    lines += (
        [f"And {len(tasks) - MOST_TASKS} more, in the tables."] if len(tasks) > MOST_TASKS else []
    )
    note = (
        f"Ranks cannot be tested: that takes {FEWEST_UNITS} unrelated data sets with the same "
        f"classifiers and metrics, not counting the paper's own, and this run has {families}. "
        "Differences are paired over folds, with 95% intervals. Among many comparisons, some "
        "will look clear by chance."
    )
    return [
        Paragraph(lead, lead=True),
        Bullets(lines),
        *([Note(note)] if families < FEWEST_UNITS else []),
    ]


def _clear_gain(view: View, task: TaskKey) -> bool:
    base = baseline(view, task)
    return any(
        difference(view, task, method, base, column).side > 0
        for method in view.scores(task)
        for column in columns_of([task.metric])
        if method != base
    )


def _task(view: View, task: TaskKey) -> str:
    columns = columns_of([task.metric])
    parts = [
        (f"At the {THRESHOLDS[column]}, " if len(columns) > 1 else "") + _best(view, task, column)
        for column in columns
    ]
    return " ".join([f"{view.title(task)}.", *parts])


def _best(view: View, task: TaskKey, column: str) -> str:
    scores, base, title = view.scores(task, column), baseline(view, task), view.method
    if len(scores) == 1:
        return f"{title(base)} scores {number(scores[base])}."
    best = max(scores, key=lambda method: (scores[method], method == base))
    if best == base:
        text = f"{title(base)} is highest ({number(scores[base])})."
    else:
        gap = difference(view, task, best, base, column)
        verdict = "clearly ahead of" if gap.side > 0 else "with no clear difference from"
        text = (
            f"{title(best)} is highest ({number(scores[best])}), {verdict} {title(base)} "
            f"({signed(gap.mean)}, {interval(gap.low, gap.high)})."
        )
    for ours in (method for method in OURS if method in scores):
        rivals = [
            m for m in scores if m != ours and difference(view, task, ours, m, column).side < 0
        ]
        if rivals:
            text += f" {sentence(title(ours), [(title(m), -1) for m in rivals])}."
    return text
