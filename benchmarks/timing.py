"""One row of the benchmark's table, and the timer behind it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

HEADER = "| Work | Plain | Fast | Ratio | Target | Check |\n|---|--:|--:|--:|--:|---|"


@dataclass(frozen=True)
class Row:
    """Two measurements, whose ratio `plain / fast` should reach `target`.

    In a row about growth (`at_most`), `plain` is the larger problem's measurement, `fast` the
    smaller's, and the ratio should stay under the target. `skipped` gives the reason why a row
    was not measured.
    """

    work: str
    target: float
    plain: float = float("nan")
    fast: float = float("nan")
    unit: str = "s"
    at_most: bool = False
    skipped: str | None = None
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.plain / self.fast

    @property
    def met(self) -> bool:
        return self.ratio <= self.target if self.at_most else self.ratio >= self.target

    def __str__(self) -> str:
        target = f"{'at most ' * self.at_most}{self.target:g}×"
        if self.skipped:
            return f"| {self.work} | | | skipped | {target} | {self.skipped} |"
        scale, unit = (1000, "ms") if self.unit == "s" else (1, self.unit)
        ratio = f"{self.ratio:.{2 if self.ratio < 10 else 1}f}×{'' if self.met else ', missed'}"
        sides = (f"{scale * value:,.2f} {unit}" for value in (self.plain, self.fast))
        return f"| {' | '.join([self.work, *sides, ratio, target, self.note])} |"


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
