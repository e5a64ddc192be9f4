"""Run a simulation over seeds in resumable parts, with a line of JSON for each table."""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd


def simulate(
    description: str | None,
    tables: Callable[[int, bool], Iterable[tuple[str, int]]],
    measure: Callable[[str, int, int, bool], dict[str, Any]],
) -> pd.DataFrame:
    """Measure the command line's seeds that its file lacks, and return all lines of the file.

    `tables` gives the kind and the positives of each table of a seed. Both functions are told
    last whether `--default-pairs` was given.
    """
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--default-pairs", action="store_true")
    given = parser.parse_args()
    given.file.touch()
    lines = [json.loads(line) for line in given.file.read_text().splitlines()]
    done = {(line["seed"], line["kind"], line["positives"]) for line in lines}
    for seed in range(given.first, given.last):
        for kind, positives in tables(seed, given.default_pairs):
            if (seed, kind, positives) not in done:
                line = {"seed": seed, "kind": kind, "positives": positives}
                lines.append(line | measure(kind, positives, seed, given.default_pairs))
                with given.file.open("a") as stream:
                    print(json.dumps(lines[-1]), file=stream)
    return pd.DataFrame(lines)


def mean_in_per_cent(values: pd.Series) -> str:
    """With its standard error, and the number of tables."""
    values = values.dropna().astype(float)
    return f"{100 * values.mean():.1f} ± {100 * values.sem():.1f} ({len(values)})"
