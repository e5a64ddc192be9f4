"""Every setting of the workflow, with its default and its description."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, create_model, model_validator
from pydantic.fields import FieldInfo

from skewbench.config.entries import (
    ClassifierEntry,
    DatasetEntry,
    MethodEntry,
    Name,
    Names,
    Scaling,
    Strict,
    listed,
)
from skewbench.evaluate.spec import Budget

# `--config outdir=2024` arrives as a number.
Location = Annotated[Path, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
YOURS = "yours"
LEADERBOARD = "leaderboard"  # the folder, inside the outdir, of the run that this setting adds


def _optional(name: str, field: FieldInfo) -> Any:
    checked = Annotated[field.annotation, Field(), *field.metadata]  # type: ignore[name-defined]
    return checked | None, Field(None, description=f"Replaces `{name}`.")


_BudgetChanges: Any = create_model(
    "_BudgetChanges",
    __base__=Strict,
    **{name: _optional(name, field) for name, field in Budget.model_fields.items()},
)


class Adjustment(_BudgetChanges):
    """A change for some cells. An empty list matches all; later adjustments win."""

    datasets: Names = Field([], description="The data sets that it applies to.")
    classifiers: Names = Field(
        [], description="The classifiers that it applies to. `yours` is all that you define."
    )
    methods: Names = Field([], description="The methods that it applies to.")
    metrics: Names = Field([], description="The metrics that it applies to (`only` and `skip`).")
    only: Names = Field(
        [], description="Other methods are no part of the experiment here. Takes `yours` too."
    )
    skip: str | None = Field(
        None, description="Leave these cells out; the report gives this reason."
    )
    ratios: list[Annotated[FiniteFloat, Field(ge=1)]] | None = Field(
        None, min_length=1, description="Under the paper's protocol, replaces the grid's ratios."
    )
    folds: int | None = Field(None, ge=2, description="Replaces `folds`, for whole data sets.")

    @model_validator(mode="after")
    def _folds_are_shared(self) -> Self:
        if self.folds and (self.classifiers or self.methods or self.metrics):
            raise ValueError("all cells of a data set share its `folds`, so name only `datasets`")
        return self


class Definitions(Strict):
    """Your own entries, by name. Each joins the run unless you name the list yourself."""

    datasets: dict[Name, DatasetEntry] = Field({}, description="New or changed data sets.")
    methods: dict[Name, MethodEntry] = Field({}, description="New methods.")
    classifiers: dict[Name, ClassifierEntry] = Field({}, description="New classifiers.")


class Settings(Budget):
    """A preset supplies values, and yours replace them."""

    preset: Literal["quick", "paper", "suite", "rare", "field", "events", "bundled", "compare"] = (
        Field("quick", description="The experiment to start from.")
    )
    protocol: Literal["paper", "heldout"] = Field(
        "paper", description="Score on the training rows as the paper does, or on held-out folds."
    )
    outdir: Location | None = Field(None, description="By default `results/<preset>`.")
    datasets: Names = Field([], description="Replaces the preset's list.")
    methods: Names = Field([], description="Replaces the preset's list.")
    classifiers: Names = Field(
        [],
        description="Replaces each data set's own. `selected` is the cross-validated choice. "
        "Also spelt `classifier`.",
    )
    metrics: Names = Field([], description="Replaces each data set's own. Also spelt `metric`.")
    default_classifiers: Names = Field(["selected"], description="For data sets that pin none.")
    default_metrics: Names = Field(["mcc"], description="For data sets that name none.")
    scaling: Scaling | None = Field(None, description="Replaces each data set's own.")
    seed: int = Field(0, ge=0, description="The root of every other seed.")

    folds: int = Field(5, ge=2, description="Held-out folds.")
    repeats: int = Field(1, ge=1, description="How often the folds are drawn.")
    inner_folds: int = Field(3, ge=2, description="Folds for tuning inside a training fold.")
    train_rows: int | None = Field(
        None,
        ge=100,
        description="A larger held-out training fold is sampled down to this, at its classes' own "
        "shares. Test folds stay whole.",
    )
    selection_rows: int = Field(
        20_000, ge=100, description="Rows on which selection fits a candidate, at most."
    )
    costly_selection_rows: int = Field(
        3000, ge=100, description="The same for the RBF SVM, kNN and the MLP."
    )
    show_selection: bool = Field(
        True, description="Under the paper's protocol, run selection beside a pinned classifier."
    )
    history_ablation: bool = Field(
        False, description="On a data set with an `entity`, run each cell without history too."
    )
    adjust: list[Adjustment] = Field([], description="Changes for some cells, after the preset's.")

    define: Definitions = Field(
        Definitions(), description="Your data sets, methods and classifiers."
    )
    rules: Annotated[list[Location], BeforeValidator(listed)] = Field(
        [], description="Your Snakemake files, to include."
    )
    base: Location | None = Field(
        None, description="A folder of earlier results. Its cells are reused, not run."
    )
    leaderboard: bool = Field(
        False,
        description="End the paper's report with the preset `bundled`, run in "
        "`OUTDIR/leaderboard`. `quick` does so unless you choose its cells or a `base`.",
    )
    focus: str | None = Field(None, description="A method to set against the rest in the report.")

    mirror: Location | None = Field(
        None, description="A folder searched before any download; by default `SKEWBENCH_MIRROR`."
    )
    timeout_minutes: float = Field(120, gt=0, description="The limit for one run or fold.")
    memory_gb: float | None = Field(None, gt=0, description="A run that grows beyond it is ended.")
    batch_size: int = Field(5, ge=1, description="Runs or folds of a cell that share one job.")
    worker: bool = Field(
        True, description="On Linux, import the libraries once and fork for each local job."
    )

    def dataset_folds(self, dataset: str) -> int:
        rules = (rule for rule in self.adjust if not rule.datasets or dataset in rule.datasets)
        return [self.folds, *(rule.folds for rule in rules if rule.folds)][-1]
