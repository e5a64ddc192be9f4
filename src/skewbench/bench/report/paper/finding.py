"""The opening sentences, from the numbers. Scores are compared as printed, to three decimals."""

from skewbench.bench.report.paper.agreement import OTHER_DATA, agreement_sentence
from skewbench.bench.report.paper.cells import REAL, SATURATED, published
from skewbench.bench.report.paper.real import real_tasks
from skewbench.bench.report.paper.sentences import say
from skewbench.bench.report.paper.synthetic import SYNTHETIC
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Block, Bullets, Note, Paragraph
from skewbench.render.words import count, listed, number, signed

MOST_TASKS = 10


def finding(view: View) -> list[Block]:
    scored = [task for task in view.tasks if view.scores(task)]
    if not scored:
        return [Paragraph("No cell has a score, so there is nothing to compare.", lead=True)]
    main = real_tasks(view) + [t for t in view.tasks if t.dataset not in (*REAL, *SYNTHETIC)]
    main = [task for task in main if task in scored] or scored
    pairs = [
        ("tu", "org"),
        ("tu", "random_search"),
        ("tu_plus", "tu"),
        ("tu_plus", "random_search"),
    ]
    records = " ".join(filter(None, (_record(view, main, *pair) for pair in pairs)))
    if records:
        records = f"By training-set score, on the {count(len(main), 'task')} below: {records}"
        records += _budget(view, main)
    leads = [records, " ".join(filter(None, [agreement_sentence(view), _reach(view, main)]))]
    lines = [_best(view, task) for task in main[:MOST_TASKS]]
    lines += (
        [f"And {len(main) - MOST_TASKS} more, in the tables."] if len(main) > MOST_TASKS else []
    )
    return [
        *(Paragraph(text, lead=True) for text in leads if text),
        Bullets(lines),
        Note(say("protocol")),
    ]


def _record(view: View, tasks: list[TaskKey], method: str, rival: str) -> str:
    both = {t: s for t in tasks if method in (s := view.scores(t)) and rival in s}
    gains = {task: round(s[method], 3) - round(s[rival], 3) for task, s in both.items()}
    if not gains:
        return ""
    if not any(gains.values()):
        return f"{view.method(method)} and {view.method(rival)} are level."
    wins = [task for task, gain in gains.items() if gain > 0]
    if sum(gain < 0 for gain in gains.values()) > len(wins):
        return _record(view, tasks, rival, method)
    text = f"{view.method(method)} is above {view.method(rival)} on {len(wins)} of {len(gains)}"
    text += f" (mean difference {signed(sum(gains.values()) / len(gains))})"
    # Counting the best runs favours the method whose runs differ more.
    lucky = [view.title(t) for t in wins if _mean(view, t, method) < _mean(view, t, rival)]
    return text + (f", but by the mean of all runs below it on {listed(lucky)}." if lucky else ".")


def _mean(view: View, task: TaskKey, method: str) -> float:
    return round(float(view.training_scores(task, method).mean()), 3)


def _budget(view: View, tasks: list[TaskKey]) -> str:
    fits = {view.budget(t, m)["max_fits"] for t in tasks for m in view.scores(t)} - {0}
    span = " to ".join(f"{n:,}" for n in sorted({min(fits), max(fits)}))
    return " " + say("budget", span=span)


def _reach(view: View, tasks: list[TaskKey]) -> str:
    """Whether our variant reaches the published TU."""
    reached: list[str] = []
    short: list[str] = []
    for task in tasks:
        score, value = view.scores(task).get("tu_plus"), published().get((task, "tu", "train"))
        if score is not None and value is not None and task.dataset not in OTHER_DATA:
            text = f"{view.dataset(task.dataset)} ({number(score)} against {number(value)})"
            (reached if round(score, 3) >= value else short).append(text)
    parts = [f"reaches the published TU on {listed(reached)}"] if reached else []
    parts += (
        [f"falls short of {'it' if reached else 'the published TU'} on {listed(short)}"]
        if short
        else []
    )
    return f"At this budget, {view.method('tu_plus')} {', and '.join(parts)}." if parts else ""


def _best(view: View, task: TaskKey) -> str:
    scores = view.scores(task)
    top = max(scores.values())
    best = [method for method, score in scores.items() if number(score) == number(top)]
    names = listed(map(view.method, best), most=3)
    text = f"{view.title(task)}: " + (
        f"{names} scores {number(top)}"
        if len(scores) == 1
        else f"highest {number(top)}, by {names}"
    )
    text += " (saturated)" if top >= SATURATED else ""
    others = [m for m in ("tu_plus", "tu", "org") if m in scores and m not in best]
    return "; ".join([text, *(f"{view.method(m)} {number(scores[m])}" for m in others)]) + "."
