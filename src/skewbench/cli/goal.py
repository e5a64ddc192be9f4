"""The flags that say what a good model is, as one metric name."""

import math

from skewbench.errors import SkewbenchError


def metric_name(
    metric: str | None,
    cost_false_alarm: float | None,
    cost_miss: float | None,
    precision: str | None,
    capacity: str | None,
) -> str:
    """
    >>> metric_name(None, 5, 200, None, None), metric_name(None, None, None, None, "10%")
    ('savings:5:200', 'recall_at_top:0.1')
    """
    names = {} if metric is None else {"--metric": metric}
    if cost_false_alarm is not None or cost_miss is not None:
        costs = [cost or 0 for cost in (cost_false_alarm, cost_miss)]
        if not all(0 < cost < math.inf for cost in costs):
            raise SkewbenchError("Give both --cost-false-alarm and --cost-miss, each above 0.")
        names["the costs"] = "savings:{:.12g}:{:.12g}".format(*costs)
    if precision is not None:
        names["--precision"] = f"recall_at_precision:{_share('--precision', precision):.12g}"
    if capacity is not None:
        names["--capacity"] = f"recall_at_top:{_share('--capacity', capacity):.12g}"
    if len(names) > 1:
        raise SkewbenchError(f"Only one goal can decide. Give either {' or '.join(names)}.")
    return next(iter(names.values()), "mcc")


def _share(flag: str, text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not (0 < share < 1 or (share == 1 and flag == "--precision")):
        raise SkewbenchError(f"{flag} cannot be {text!r}. Write a share, as in 0.25 or 25%.")
    return share
