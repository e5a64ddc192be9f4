"""One method with one classifier on one data set: the unit that a job runs."""

from typing import Any, Literal

from pydantic import BaseModel

from skewbench.config.entries import ClassifierEntry, Encoding, MethodEntry
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.registry import describe


class RunSpec(BaseModel):
    """Everything that a cell's results depend on, besides the split and the source code.

    `classifier_entry` is None where selection chooses among all candidates, or the method has
    its own model.
    """

    protocol: Literal["paper", "heldout"]
    dataset: str
    classifier: str
    method: str
    metrics: list[str]
    seed: int
    max_fits: int
    max_seconds: float | None = None
    grid_size: int
    ratios: list[float] | None = None
    members: int
    inner_folds: int
    classifier_entry: ClassifierEntry | None = None
    method_entry: MethodEntry | None = None

    def blank_rows(self, run: int, status: str, message: str) -> list[dict[str, Any]]:
        """The rows of a run that gave no score."""
        side = "train" if self.protocol == "paper" else "test"
        own = {"scored_on": side, "run": run, "status": status, "message": message}
        return [self.names() | {"metric": metric} | own for metric in self.metrics]

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.classifier}/{self.method}"

    @property
    def encoding(self) -> Encoding:
        info, entry = describe(self.method, self.method_entry), self.classifier_entry
        return info.own_model or (entry.encoding if entry and not info.numeric else "numeric")

    @property
    def needs_numeric(self) -> bool:
        """Other methods may measure distances in that view, whatever the classifier reads."""
        return self.encoding == "numeric" or self.method not in ("org", "rare_event", "flaml")

    def modules(self) -> list[str]:
        """The costly imports that running it takes."""
        info, entry = describe(self.method, self.method_entry), self.classifier_entry
        if info.uses_torch or (entry and entry.estimator == CLASSIFIERS["mlp"].estimator):
            return [info.module, "torch", "torch._dynamo"]  # torch's optimisers import the latter
        return [info.module, "lightgbm"] if entry and entry.encoding == "native" else [info.module]

    def names(self) -> dict[str, str]:
        return self.model_dump(include={"protocol", "dataset", "classifier", "method"})
