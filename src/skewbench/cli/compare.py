"""`skewbench compare`: from one file to a recommendation."""

import math
from pathlib import Path
from time import monotonic
from typing import Annotated

from typer import Context, Option

from skewbench.cli import options
from skewbench.cli.goal import metric_name
from skewbench.cli.options import option
from skewbench.errors import SkewbenchError

Metric = Annotated[str | None, option("--metric", "NAME", "What to judge by; by default mcc.")]
AlarmCost = Annotated[
    float | None, option("--cost-false-alarm", "COST", "Judge by cost, with --cost-miss.")
]
MissCost = Annotated[float | None, option("--cost-miss", "COST", "The cost of a missed positive.")]
Precision = Annotated[
    str | None, option("--precision", "SHARE", "Catch the most at this precision, such as 90%.")
]
Capacity = Annotated[
    str | None, option("--capacity", "SHARE", "Catch the most in this share of rows, such as 10%.")
]
Classifiers = Annotated[
    list[str] | None, option("--classifier", "A,B", "By default logistic,boosting.")
]
Methods = Annotated[
    list[str] | None,
    option("--methods", "A,B", "By default org,threshold,class_weight,rus,smote,tu_plus."),
]
MaxFits = Annotated[int | None, option("--max-fits", "N", "Classifier fits for one search.")]
Minutes = Annotated[float, Option("--minutes", metavar="N", help="The time to aim for.")]
Cores = Annotated[int | None, option("--cores", "N", "Jobs at a time; by default one a core.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="The root of every other seed.")]
Out = Annotated[Path | None, option("--out", "DIR", "By default results/<the file's name>.")]


def compare(
    context: Context,
    file: options.File,
    target: options.Target = None,
    positive: options.Positive = None,
    metric: Metric = None,
    cost_false_alarm: AlarmCost = None,
    cost_miss: MissCost = None,
    precision: Precision = None,
    capacity: Capacity = None,
    classifier: Classifiers = None,
    methods: Methods = None,
    max_fits: MaxFits = None,
    minutes: Minutes = 3,
    cores: Cores = None,
    seed: Seed = 0,
    out: Out = None,
    drop: options.Drop = None,
    group: options.Group = None,
    time: options.Time = None,
    kinds: options.Kinds = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Find the simplest model that works on a file, and store it."""
    started = monotonic()
    if not 0 < minutes < math.inf:
        raise SkewbenchError(f"--minutes cannot be {minutes:g}. Give a number above 0.")
    for flag, value, least in (("max-fits", max_fits, 10), ("cores", cores, 1), ("seed", seed, 0)):
        if value is not None and value < least:
            raise SkewbenchError(f"--{flag} cannot be {value}. Give {least} or more.")
    goal = metric_name(metric, cost_false_alarm, cost_miss, precision, capacity)
    reading = options.table_options(context)
    from skewbench.cli.comparison import run_comparison
    from skewbench.cli.request import Request

    request = Request(
        file, reading, goal, _names(classifier), _names(methods), max_fits, minutes, cores, seed
    )
    run_comparison(request, out or Path("results", file.name.split(".")[0] or "compare"), started)


def _names(given: list[str] | None) -> list[str]:
    names = (name.strip() for entry in given or [] for name in entry.split(","))
    return list(dict.fromkeys(filter(None, names)))
