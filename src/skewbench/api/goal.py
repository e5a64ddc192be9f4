"""The arguments that say what a good model is, as one metric name."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewbench.data.files.cost_table import read_costs
from skewbench.errors import SkewbenchError
from skewbench.metrics import cost_metric, get_metric

_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
_COUNT = re.compile(rf"([1-9]\d*)(?: ?(?:/|a|per|of) ?([1-9]\d*|{'|'.join(_DAYS)}))?")


@dataclass(frozen=True)
class Goal:
    """`capacity` is a share of the rows, or a count: of the table's rows, of so many, or a day.

    >>> Goal(cost_false_alarm=5, cost_miss=200).name(50), Goal(capacity="200/4000").name(50)
    ('savings:5:200', 'recall_at_top:0.05')
    """

    metric: str | None = None
    cost_false_alarm: float | None = None
    cost_miss: float | None = None
    precision: str | float | None = None
    capacity: str | float | None = None
    costs: Any = None

    def name(
        self, rows: float = math.inf, days: float | None = 1, labels: tuple[str, ...] = ()
    ) -> str:
        """For a table of so many rows, days and classes. Without them, it only checks."""
        names = {} if self.metric is None else {"--metric": get_metric(self.metric).name}
        share = None if self.capacity is None else f"{self.share(rows, days)[0]:.12g}"
        if self.costs is not None:
            matrix = cost_metric(read_costs(self.costs, labels)).name if labels else "mcc"
            names["--costs"] = matrix + (f":{share}" if share and len(labels) == 2 else "")
        if self.cost_false_alarm is not None or self.cost_miss is not None:
            costs = [cost or 0 for cost in (self.cost_false_alarm, self.cost_miss)]
            if not all(0 < cost < math.inf for cost in costs):
                raise SkewbenchError("Give both --cost-false-alarm and --cost-miss, each above 0.")
            names["the costs"] = "savings:{:.12g}:{:.12g}".format(*costs) + (
                f":{share}" if share else ""
            )
        elif share and (self.costs is None or len(labels) > 2):
            names["--capacity"] = f"recall_at_top:{share}"
        if self.precision is not None:
            names["--precision"] = (
                f"recall_at_precision:{_share('--precision', self.precision):.12g}"
            )
        if len(labels) > 2 and (flags := [f for f in names if f not in ("--metric", "--costs")]):
            raise SkewbenchError(
                f"With {len(labels)} classes there is no one positive class for {flags[0]}. Name "
                "one with --positive, or give a cost for each mistake with --costs."
            )
        if len(names) > 1:
            raise SkewbenchError(f"Only one goal can decide. Give either {' or '.join(names)}.")
        name = next(iter(names.values()), "f1_macro" if len(labels) > 2 else "mcc")
        if labels:
            get_metric(name).require(len(labels))
        return name

    def share(self, rows: float, days: float | None) -> tuple[float, str]:
        """The capacity as a share, and for a count a sentence that says how it was taken."""
        text = f"{self.capacity:.12g}" if isinstance(self.capacity, float) else str(self.capacity)
        if not (match := _COUNT.fullmatch(text.strip())):
            return _share("--capacity", text), ""
        count, per = int(match[1]), match[2]
        if per in _DAYS and not days:
            raise SkewbenchError(
                f"--capacity {text} needs --time with a column of dates. Or say of how many "
                f"rows, as in {count}/{20 * count}."
            )
        of = rows * _DAYS[per] / (days or 1) if per in _DAYS else float(per or rows)
        if count >= of:
            raise SkewbenchError(f"--capacity {text} covers all {of:,.0f} rows. Give fewer.")
        whose = f"the {of:,.0f} rows of an average {per}" if per in _DAYS else f"{of:,.0f} rows"
        other = (
            ""
            if per
            else f" For another batch size, write {count}/ROWS, or {count}/day with --time."
        )
        note = f"The capacity is {count:,} of {whose}, or {100 * count / of:.3g}%.{other}"
        return float(np.clip(count / of, 1e-12, 1)), note


def _share(flag: str, value: str | float) -> float:
    text = str(value).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not (0 < share < 1 or (share == 1 and flag == "--precision")):
        count = ", or a count, as in 200" if flag == "--capacity" else ""
        raise SkewbenchError(f"{flag} cannot be {text!r}. Write a share, as in 0.25 or 25%{count}.")
    return share
