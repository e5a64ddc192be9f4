"""One row of the benchmark's table, and the timer behind it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

HEADER = "| Work | Plain | Fast | Ratio | Check |\n|---|--:|--:|--:|---|"
GROWTH = "\n| Growth | Ten times the rows | As given | Ratio | Check |\n|---|--:|--:|--:|---|"


@dataclass(frozen=True)
class Row:
    """Two measurements and their ratio. `skipped` gives the reason why there are none."""

    work: str
    first: float = float("nan")
    second: float = float("nan")
    unit: str = "s"
    skipped: str | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.skipped:
            return f"| {self.work} | | | skipped | {self.skipped} |"
        scale, unit = (1000, "ms") if self.unit == "s" else (1, self.unit)
        ratio = self.first / self.second
        sides = (f"{scale * value:,.2f} {unit}" for value in (self.first, self.second))
        cells = [self.work, *sides, f"{ratio:.{2 if ratio < 10 else 1}f}×", self.note]
        return f"| {' | '.join(cells)} |"


def compare(
    plain: Callable[[], object],
    fast: Callable[[], object],
    *,
    rounds: int = 3,
    seconds: float = 0.2,
    clock: Callable[[], float] = time.process_time,
) -> tuple[float, float]:
    """The median time of a call of each. Call both beforehand, to leave out compilation.

    They take turns, so that a change in the machine's speed falls on both. In each turn a
    function is repeated until `seconds` have passed.
    """

    def turn(function: Callable[[], object]) -> float:
        start, calls = clock(), 0
        while calls == 0 or clock() - start < seconds:
            function()
            calls += 1
        return (clock() - start) / calls

    turns = [(turn(plain), turn(fast)) for _ in range(rounds)]
    return median(pair[0] for pair in turns), median(pair[1] for pair in turns)
