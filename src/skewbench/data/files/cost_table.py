"""Costs: a row for each true class, named in the first column, and a column for each label."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.costs import in_order
from skewbench.data.files.formats import read_raw
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.raw import Expected
from skewbench.data.files.schema import Column
from skewbench.data.labels import known_labels
from skewbench.data.words import MISSING
from skewbench.errors import SkewbenchError


def read_costs(costs: Any, labels: tuple[str, ...]) -> np.ndarray:
    """From a path, a DataFrame or a dict of rows. Classes may be spelt as in any later file."""
    if isinstance(costs, str | PathLike):
        costs = _table(costs)
    elif isinstance(costs, Mapping):
        costs = pd.DataFrame.from_dict(dict(costs), orient="index")
    elif not isinstance(costs, pd.DataFrame):
        raise SkewbenchError("The costs must name the classes. Give a file, a DataFrame or a dict.")
    sides = (known_labels(pd.Series(map(str, side), name="costs"), labels) for side in costs.axes)
    rows, columns = ([labels[place] for place in places] for places in sides)
    return in_order(costs.set_axis(rows).set_axis(columns, axis=1), labels)


def _table(path: Any) -> pd.DataFrame:
    options = TableOptions(header_row=1)
    parser = ColumnParser(read_raw(path, options, Expected(may_have_units=False)), options)
    first, *others = parser.table.columns
    remedy = "The file of costs names the true class in its first column, and has numbers after it."
    numbers = {name: parser.parse(name, Column(kind="numeric"), remedy)[0] for name in others}
    names, places = parser.spellings(parser.table.columns[first], list(MISSING))
    return pd.DataFrame(numbers, index=np.array(names)[places])
