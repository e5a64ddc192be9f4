"""`make bench`: print the table of docs/performance.md. Arguments pick parts by name.

- The plain way to an episode is `clone(classifier).fit(X[keep], y[keep])`, a prediction for all
  rows, and scikit-learn's metric (imbalanced-learn's for G-mean). Set-up is left out.
- Subsets keep 90% of the positives. Fraud keeps the stated share of negatives; the other rows
  average three shares, from the published starting rate to 70% or 90%.
- The head is warm-started and takes 10 steps; its plain way is torch.
- A policy update is 10 episodes over 3,000 rows with 50 units: rollout, gradient and RMSprop step.
  Its plain way is torch's own GRU or, when gated, a loop over rows, batched over episodes.
- The `n_jobs` rows use the wall clock on batches of ten episodes, and need two idle cores.
- The growth rows use generated data at 1:50. Memory is the peak of set-up and one episode.
"""

import os
import sys
from pathlib import Path

from benchmarks import episodes, footprint, policy
from benchmarks.timing import HEADER


def main(wanted: list[str]) -> None:
    mirror = Path(folder) if (folder := os.environ.get("SKEWBENCH_MIRROR")) else None
    parts = {
        "episodes": episodes.episode_rows(mirror),
        "policy": policy.rows(),
        "parallel": episodes.parallel_rows(),
        "growth": episodes.growth_rows(),
        "footprint": footprint.lines(),
    }
    if set(wanted) - set(parts):
        sys.exit(f"Choose from: {', '.join(parts)}.")
    print(HEADER)
    for name in wanted or parts:
        for row in parts[name]:
            print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
