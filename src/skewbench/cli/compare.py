"""`skewbench compare`: from one file to a recommendation."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Context, Option, echo

from skewbench.cli import options
from skewbench.cli.options import option
from skewbench.errors import printable

Metric = Annotated[
    str | None,
    option("--metric", "NAME", "What to judge by; by default mcc, or for many classes f1_macro."),
]
AlarmCost = Annotated[
    float | None,
    option(
        "--cost-false-alarm",
        "COST",
        "Judge by cost, with --cost-miss; with --amount, what any review costs.",
    ),
]
MissCost = Annotated[float | None, option("--cost-miss", "COST", "The cost of a missed positive.")]
Costs = Annotated[
    Path | None,
    option("--costs", "FILE", "Judge by cost: a row for each true class, a column for each label."),
]
Amount = Annotated[
    str | None, option("--amount", "COL", "Save the most of this amount, which a miss costs.")
]
Precision = Annotated[
    str | None, option("--precision", "SHARE", "Catch the most at this precision, such as 90%.")
]
Recall = Annotated[
    str | None,
    option("--recall", "SHARE", "Catch at least this share, such as 90%, with 95% confidence."),
]
Capacity = Annotated[
    str | None,
    option("--capacity", "ROWS", "Catch the most in so many rows: 5%, 200, 200/4000 or 200/day."),
]
Increasing = Annotated[
    list[str] | None, option("--increasing", "A,B", "The probability never falls as these rise.")
]
Decreasing = Annotated[
    list[str] | None, option("--decreasing", "A,B", "The probability never rises as these rise.")
]
Classifiers = Annotated[
    list[str] | None, option("--classifier", "A,B", "By default logistic,lightgbm.")
]
Methods = Annotated[
    list[str] | None,
    option("--methods", "A,B", "By default org,class_weight,rus,rare_event."),
]
MaxFits = Annotated[int | None, option("--max-fits", "N", "Classifier fits for one search.")]
Minutes = Annotated[
    float,
    Option("--minutes", metavar="N", help="Plan for this long on two cores."),
]
Cores = Annotated[int | None, option("--cores", "N", "Fits at a time; by default one a core.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="The root of every other seed.")]
Out = Annotated[Path | None, option("--out", "DIR", "By default results/<the file's name>.")]
Pick = Annotated[
    str | None, option("--pick", "CLASSIFIER:METHOD", "Store this pair, whatever the scores.")
]
RandomFolds = Annotated[
    bool, Option("--random-folds", help="Do not look for related rows or an order in time.")
]
Keep = Annotated[
    list[str] | None, option("--keep", "A,B", "Columns to use although they seem to be leaks.")
]
Replace = Annotated[
    bool, Option("--replace", help="Let the folder lose a model of another target or table.")
]
_PASSED_ON = (
    *("metric", "cost_false_alarm", "cost_miss", "costs", "precision", "capacity", "classifier"),
    *("methods", "pick", "max_fits", "cores", "seed", "replace", "random_folds", "keep"),
    *("increasing", "decreasing", "recall", "by"),
)


def compare(
    context: Context,
    file: options.File,
    target: options.Target = None,
    positive: options.Positive = None,
    metric: Metric = None,
    cost_false_alarm: AlarmCost = None,
    cost_miss: MissCost = None,
    costs: Costs = None,
    amount: Amount = None,
    precision: Precision = None,
    recall: Recall = None,
    capacity: Capacity = None,
    increasing: Increasing = None,
    decreasing: Decreasing = None,
    by: options.By = None,
    classifier: Classifiers = None,
    methods: Methods = None,
    pick: Pick = None,
    max_fits: MaxFits = None,
    minutes: Minutes = 3,
    cores: Cores = None,
    seed: Seed = 0,
    out: Out = None,
    replace: Replace = False,
    drop: options.Drop = None,
    group: options.Group = None,
    time: options.Time = None,
    entity: options.Entity = None,
    label_delay: options.LabelDelay = None,
    random_folds: RandomFolds = False,
    keep: Keep = None,
    kinds: options.Kinds = None,
    sheet: options.Sheet = None,
    missing: options.Missing = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    year_first: options.YearFirst = False,
    century_from: options.CenturyFrom = None,
    encoding: options.Encoding = None,
    header_row: options.HeaderRow = None,
) -> None:
    """Find the model that works best on a file, and store it."""
    reading = options.table_options(context)
    from skewbench.api.compare import compare as run
    from skewbench.api.folder import default_folder

    out = out or default_folder(file, replace=replace)
    given = {name: context.params[name] for name in _PASSED_ON} | reading.model_dump()
    result = run(file, minutes=minutes, out=out, progress=echo, **given)
    echo("\n" + "\n".join(map(printable, repr(result).split("\n"))))
    echo(f"\nReport: {printable(str(out / 'report.html'))}")
    past = " --history EARLIER_ROWS" if result.model.recipe.reading.history else ""
    command = f"skewbench predict {shlex.quote(str(out))} NEW_FILE{past} --out scored.csv"
    echo(f"To score new rows: {printable(command)}")
