"""`make bench`: time each fast path against scikit-learn or torch. Arguments pick parts by name.

- The plain way to an episode is `clone(classifier).fit(X[keep], y[keep])`, a prediction for all
  rows, and scikit-learn's metric (imbalanced-learn's for G-mean). Set-up is left out.
- Subsets keep 90% of the positives. Fraud keeps the stated share of negatives; the other rows
  average three shares, from the published starting rate to 70% or 90%.
- The head is warm-started and takes 10 steps; its plain way is torch.
- A policy update is 10 episodes over 3,000 rows with 50 units: rollout, gradient and RMSprop step.
  Its plain way is torch's own GRU or, when gated, a loop over rows, batched over episodes.
- The `n_jobs` rows use the wall clock on batches of ten episodes, and need two idle cores.
- The growth rows use generated data at 1:50. Memory is the peak of set-up and one episode.

On two virtual cores of an AMD EPYC, as median CPU times of three turns. Between runs a ratio moves
by up to 30%, and those of `n_jobs` from 1.1 to 1.9. The scores agree to four decimals.

    Fit and score                            Plain     Fast     Ratio
    Tree of depth 4, credit fraud, 70% kept  4,521 ms  11.3 ms  401
    The same, 1% kept                        80.1 ms   2.99 ms  26.8
    Logistic regression, SMS                 36.4 ms   1.11 ms  32.8
    Logistic regression, Two Gaussians       15.8 ms   0.28 ms  56.8
    kNN, Two Gaussians                       144 ms    4.77 ms  30.2
    RBF SVM, Vehicle                         36.7 ms   2.48 ms  14.8
    RBF SVM, Page blocks                     116 ms    5.18 ms  22.5
    mlp, retinopathy                         20.7 ms   6.10 ms  3.4

    Other work                        Plain     Fast      Ratio
    Updating the GRU of tu            397 ms    7.09 ms   56.0
    The same, gated, 5% kept          1,089 ms  10.5 ms   103
    The same, 70% kept                1,080 ms  30.5 ms   35.4
    One core against two, in threads  72.6 ms   44.6 ms   1.63
    The same, in processes            1,659 ms  1,106 ms  1.50

Ten times the rows take 10 times the memory, and 10 to 11 times as long; the tree takes 17 times,
once its bins outgrow the processor's cache. `tu` on all of credit fraud peaks at 1.1 GB. `import
skewbench` takes 0.03 s, and `skewbench --help` 0.11 s.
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
