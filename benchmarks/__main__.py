"""`make bench`: print the table of docs/performance.md. Arguments pick parts by name."""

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
