"""What to run: one method with one classifier on one data set, and its budget."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from skewbench.config.entries import ClassifierEntry, Encoding, MethodEntry, Strict
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.registry import MethodInfo, describe

Protocol = Literal["paper", "heldout"]
# Ends the classifier's name in a cell that gets no history features. No user's name has a dot.
NO_HISTORY = ".no_history"


class Budget(Strict):
    """How much work a method gets. The workflow's settings have these keys."""

    runs: int = Field(20, ge=1, description="Runs of each setting, under the paper's protocol.")
    top: int = Field(5, ge=1, description="How many of the best runs are averaged.")
    max_fits: int = Field(2000, ge=10, description="Classifier fits for one run of a search.")
    max_seconds: float | None = Field(
        None, gt=0, description="Ends each search at its next batch of fits; its row then says so."
    )
    grid_size: int = Field(12, ge=1, le=12, description="Ratios or weights that a method tries.")
    members: int = Field(10, ge=2, description="Models in an ensemble.")

    def but(self, **changes: Any) -> "Budget":
        return self.model_copy(update=changes)


class RunSpec(BaseModel):
    """Everything that a method's results depend on, besides the split and the source code.

    `classifier_entry` is None where selection chooses among all candidates, or the method has
    its own model. `ratios` replace those of the method's grid. Without `by_clock`, FLAML stops
    after `max_fits` fits and not after some time, so that its result can be repeated.
    """

    protocol: Protocol
    dataset: str
    classifier: str
    method: str
    metrics: list[str]
    seed: int
    budget: Budget
    inner_folds: int
    ratios: list[float] | None = None
    classifier_entry: ClassifierEntry | None = None
    method_entry: MethodEntry | None = None
    by_clock: bool = True

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.classifier}/{self.method}"

    @property
    def pair(self) -> tuple[str, str]:
        return self.classifier, self.method

    @property
    def history(self) -> bool:
        """Whether it gets the history features, if the data set has any."""
        return not self.classifier.endswith(NO_HISTORY)

    @property
    def info(self) -> MethodInfo:
        return describe(self.method, self.method_entry)

    @property
    def is_tuned(self) -> bool:
        """Whether its classifier's settings are searched for in each training fold."""
        return bool(self.classifier_entry and self.classifier_entry.trials)

    @property
    def encoding(self) -> Encoding:
        entry = self.classifier_entry
        if self.info.own_model:
            return self.info.own_model
        return entry.encoding if entry and not self.info.numeric else "numeric"

    @property
    def needs_one_hot(self) -> bool:
        """A sampler may measure distances in that encoding, whatever the classifier reads."""
        return self.encoding == "numeric" or not (self.method == "org" or self.info.own_model)

    def unread_budget(self) -> set[str]:
        """The keys of the budget on which this method's scores do not depend."""
        unread = set()
        if not (self.info.search or self.info.limited):
            unread |= {"max_fits", "max_seconds"}
        if self.info.grid is None:
            unread.add("grid_size")
        if not self.info.ensemble:
            unread.add("members")
        return unread

    def job_json(self) -> str:
        """Without what cannot change a run's result, so that changing that reruns nothing."""
        left_out = {
            "budget": {"runs", "top", *self.unread_budget()},
            "classifier_entry": {"title"},
            "method_entry": {"title"},
        }
        return self.model_dump_json(exclude=left_out)

    def modules(self) -> list[str]:
        """The costly imports that running it takes."""
        entry = self.classifier_entry
        modules = [self.info.module]
        if self.info.uses_torch or (entry and entry.estimator == CLASSIFIERS["mlp"].estimator):
            modules += ["torch", "torch._dynamo"]  # torch's optimisers import the latter
        if entry and entry.encoding == "native":
            modules.append("lightgbm")
        return modules

    def names(self) -> dict[str, str]:
        return self.model_dump(include={"protocol", "dataset", "classifier", "method"})

    def blank_rows(self, run: int, status: str, message: str) -> list[dict[str, Any]]:
        """The rows of a run that gave no score."""
        side = "train" if self.protocol == "paper" else "test"
        own = {"scored_on": side, "run": run, "status": status, "message": message}
        return [self.names() | {"metric": metric} | own for metric in self.metrics]
