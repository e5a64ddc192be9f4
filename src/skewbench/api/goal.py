"""The arguments that say what a good model is, as one metric name."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewbench.data.dataset import Dataset
from skewbench.data.files.cost_table import read_costs
from skewbench.errors import SkewbenchError
from skewbench.metrics import cost_metric, get_metric
from skewbench.review import Quota

_COUNT = re.compile(r"([1-9]\d*)(?: ?(?:/|a|per|of) ?([1-9]\d*))?")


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
    recall: str | float | None = None

    def name_for(self, table: Dataset) -> str:
        name = self.name(len(table.y), table.labels, by_amount=table.amounts is not None)
        if (review := get_metric(name).review) and review.quota:
            _require_periods(review.quota, table.dates)
        return name

    def wanted_recall(self, table: Dataset) -> float | None:
        for recall in get_metric(self.name_for(table)).parameters("precision_at_recall"):
            return _share("--recall", recall)  # the metric alone would take 1
        return None

    def name(
        self, rows: float = math.inf, labels: tuple[str, ...] = (), *, by_amount: bool = False
    ) -> str:
        """For a table of so many rows and classes. Without them, it only checks."""
        limit = None if self.capacity is None else self.limit(rows)[0]
        if by_amount and len(labels) > 2:
            raise SkewbenchError(
                f"With {len(labels)} classes there is no one positive class for --amount. Name one "
                "with --positive."
            )
        if by_amount:
            return self._by_amount(limit)
        if self.metric is not None and _is_by_amount(self.metric):
            raise SkewbenchError(
                f"--metric {self.metric} needs a column of amounts. Give --amount."
            )
        names = {} if self.metric is None else {"--metric": get_metric(self.metric).name}
        if self.costs is not None:
            matrix = cost_metric(read_costs(self.costs, labels)).name if labels else "mcc"
            names["--costs"] = matrix + (f":{limit}" if limit and len(labels) == 2 else "")
        if self.cost_false_alarm is not None or self.cost_miss is not None:
            costs = [cost or 0 for cost in (self.cost_false_alarm, self.cost_miss)]
            if not all(0 < cost < math.inf for cost in costs):
                raise SkewbenchError("Give both --cost-false-alarm and --cost-miss, each above 0.")
            names["the costs"] = "savings:{:.12g}:{:.12g}".format(*costs) + (
                f":{limit}" if limit else ""
            )
        elif limit and (self.costs is None or len(labels) > 2):
            names["--capacity"] = f"recall_at_top:{limit}"
        if self.precision is not None:
            names["--precision"] = (
                f"recall_at_precision:{_share('--precision', self.precision):.12g}"
            )
        if self.recall is not None:
            names["--recall"] = f"precision_at_recall:{_share('--recall', self.recall):.12g}"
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

    def _by_amount(self, limit: str | None) -> str:
        """The amount is the cost of a miss, so no other goal can stand beside it."""
        others = {
            "--cost-miss": self.cost_miss,
            "--costs": self.costs,
            "--precision": self.precision,
            "--recall": self.recall,
        }
        cost = self.cost_false_alarm
        if self.metric is not None:
            is_alone = cost is None and limit is None
            others["--metric"] = None if is_alone and _is_by_amount(self.metric) else self.metric
        for flag in (flag for flag, value in others.items() if value is not None):
            raise SkewbenchError(
                f"Only one goal can decide. Give either --amount or {flag}. --amount goes with "
                "--capacity, and with --cost-false-alarm as the cost of a review."
            )
        if self.metric is not None:
            return get_metric(self.metric).name
        if cost is not None and not 0 <= cost < math.inf:
            raise SkewbenchError(f"--cost-false-alarm cannot be {cost:g}. Give 0 or more.")
        if limit:
            return f"amount_saved:{abs(cost or 0):.12g}:{limit}"
        return f"amount_saved:{cost:.12g}" if cost else "amount_saved"

    def limit(self, rows: float) -> tuple[str, str]:
        """The capacity as metrics name it, and for a count a sentence on how it was taken."""
        text = f"{self.capacity:.12g}" if isinstance(self.capacity, float) else str(self.capacity)
        if quota := Quota.parse(text):
            return str(quota), ""
        if not (match := _COUNT.fullmatch(text.strip())):
            return f"{_share('--capacity', text):.12g}", ""
        count = int(match[1])
        batch = float(match[2] or rows)
        if count >= batch:
            raise SkewbenchError(f"--capacity {text} covers all {batch:,.0f} rows. Give fewer.")
        note = f"The capacity is {count:,} of {batch:,.0f} rows, or {100 * count / batch:.3g}%."
        if not match[2]:
            note += f" For another batch size, write {count}/ROWS, or {count}/day with --time."
        return f"{max(count / batch, 1e-12):.12g}", note


def _is_by_amount(metric: str) -> bool:
    review = get_metric(metric).review
    return review is not None and review.by_amount


def _require_periods(quota: Quota, dates: np.ndarray | None) -> None:
    if dates is None:
        raise SkewbenchError(
            f"--capacity {quota} needs --time with a column of dates. Or say of how many "
            f"rows, as in {quota.count}/{20 * quota.count}."
        )
    if quota.count >= (most := quota.period_sizes(dates).max()):
        raise SkewbenchError(
            f"--capacity {quota} covers all rows, since no {quota.period} has over {most:,}. "
            "Give fewer."
        )


def _share(flag: str, value: str | float) -> float:
    text = str(value).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not (0 < share < 1 or (share == 1 and flag == "--precision")):
        count = ", or a count, as in 200 or 200/day" if flag == "--capacity" else ""
        raise SkewbenchError(f"{flag} cannot be {text!r}. Write a share, as in 0.25 or 25%{count}.")
    return share
