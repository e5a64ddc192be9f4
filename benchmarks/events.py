"""What history adds to average precision on later rows, on the real sets with an entity and a time.

The target is a gain of 15% in geometric mean, with no set down by over 5%.
`python -m benchmarks.events` reads reports/events. Given a folder, it reads the results there.
"""

import sys
from pathlib import Path

from skewbench.bench.report.events import LOSS, geometric_mean, precision_gains, real_groups
from skewbench.bench.report.heldout.grouping import ByPair
from skewbench.bench.report.view import View
from skewbench.evaluate.results import Results

GAIN = 1.15
REPORT = Path(__file__).parents[1] / "reports/events"


def main(folder: Path) -> None:
    view = View(Results.load(folder))
    models = ByPair(view)
    print("| Model | Data sets | Geometric mean | Worst | Down by over 5% | Target |")
    print("|---|---|--:|---|--:|---|")
    for model, gains in precision_gains(view).groupby("entrant", sort=False):
        for kind, rows in real_groups(gains).items():
            ratios = rows.set_index("dataset").ratio.dropna()
            if ratios.empty:
                continue
            mean = geometric_mean(ratios)
            verdict = "met" if mean >= GAIN and ratios.min() >= LOSS else "missed"
            extent = str(len(rows))
            if len(ratios) < len(rows):
                extent = f"{len(ratios)} of {len(rows)}"
                verdict = "incomplete"
            print(
                f"| {models.title(model)} | {extent} {kind} | {mean - 1:+.1%} "
                f"| {ratios.min() - 1:+.1%} ({ratios.idxmin()}) | {(ratios < LOSS).sum()} "
                f"| {verdict} |"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else REPORT)
