"""Cross-validate classifiers inside each split's training rows."""

from pathlib import Path
from typing import Any

from skewbench.bench.pipeline.isolation import Lost, isolated
from skewbench.bench.pipeline.settings import Limits, Selection
from skewbench.errors import SkewbenchError
from skewbench.evaluate.selection import failed
from skewbench.evaluate.selection import select as select_settings
from skewbench.evaluate.split import Split
from skewbench.files import read_json, write_json
from skewbench.seeds import derive_seed


def select(selection: Selection, limits: Limits, splits: Path, table: Path) -> None:
    """Write a table for each split, best first. A failure costs only the cells that it feeds."""
    count, metric = read_json(splits / "about.json").get("n_splits", 0), selection.metric

    def work(index: int) -> list[dict[str, Any]]:
        seed = derive_seed(selection.seed, selection.dataset, "select", index)
        try:
            split = Split.load(splits / f"{index}.npz")
        except SkewbenchError as error:
            return failed(str(error))
        return select_settings(selection.candidates, split, metric, seed, selection.rows)

    tables = []
    try:
        for found in isolated(work, range(count), limits.seconds, limits.memory_gb):
            tables.append(found)
    except Lost as lost:
        tables += [failed(str(lost))] * (count - len(tables))
    retry = any("error" in rows[0] for rows in tables)
    write_json(table, {"metric": metric, "splits": tables, "retry": retry})
