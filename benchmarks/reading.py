"""CPU seconds to read a table of 30 columns, to train on and to score.

    python -m benchmarks.reading [ROWS] [OTHER_SRC]

With the `src` folder of another checkout, it also gives this one's time over that one's.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

_TIMED = """
import json, sys, time
from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_new_rows, load_table

started = time.process_time()
schema = load_table(sys.argv[1], TableOptions(target="y")).details["schema"]
trained = time.process_time()
load_new_rows(sys.argv[1], schema)
print(json.dumps({"to train on": trained - started, "to score": time.process_time() - trained}))
"""


def table(rows: int) -> pa.Table:
    """Decimals, whole numbers, categories, prices, dates, times and an identifier."""
    rng = np.random.default_rng(0)
    columns: dict[str, np.ndarray] = {}
    columns |= {f"x{n}": rng.normal(100, 20, rows).round(2 + n % 3) for n in range(14)}
    columns |= {f"n{n}": rng.integers(10 ** (1 + n % 4), size=rows) for n in range(6)}
    for n in range(6):
        columns[f"c{n}"] = rng.choice([f"level-{k}" for k in range(4 ** (n + 1))], rows)
    columns["price"] = rng.choice([f"${cents / 100:,.2f}" for cents in range(200_000)], rows)
    columns["day"] = rng.choice([f"{1 + k % 28}/{1 + k % 12}/2023" for k in range(84)], rows)
    columns["at"] = np.datetime64("2024-01-01", "s") + rng.integers(10**7, size=rows)
    columns["row_id"] = rng.permutation(rows)
    return pa.table(columns | {"y": rng.random(rows) < 0.01})


def seconds(file: Path, source: Path) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(source)}
    output = subprocess.check_output([sys.executable, "-c", _TIMED, file], env=environment)
    return dict(json.loads(output))


def main(rows: str = "1000000", other: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        csv.write_csv(table(int(rows)), file)
        ours = seconds(file, Path(__file__).parents[1] / "src")
        theirs = seconds(file, Path(other)) if other else {}
    for work, spent in ours.items():
        ratio = (
            f", {spent / theirs[work]:.2f} times the other's {theirs[work]:.1f}" if theirs else ""
        )
        print(f"{work}: {spent:.1f} CPU seconds{ratio}")


if __name__ == "__main__":
    main(*sys.argv[1:])
