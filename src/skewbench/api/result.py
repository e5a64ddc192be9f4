"""What `compare` returns."""

import html
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from skewbench.advice.decision import Decision
from skewbench.advice.model import Model
from skewbench.advice.replacing import require_same_question
from skewbench.api.goal import Goal
from skewbench.api.page.document import decision_document
from skewbench.api.page.findings import findings
from skewbench.api.page.groups import groups_summary
from skewbench.api.page.tables import pairs_table
from skewbench.api.page.wording import Wording
from skewbench.evaluate.results import Results
from skewbench.files import json_text
from skewbench.folder import DECISION, OutputFolder
from skewbench.render.files import document_files, html_page


@dataclass(frozen=True, repr=False)
class Result:
    """A comparison and its recommendation. It prints as a summary, and in a notebook as the report.

    Attributes
    ----------
    model : Model
        The recommended pair, fitted.
    table : DataFrame
        A row for each pair that has a score, the best first.
    overrun : str or None
        Says how long it took, if that was more than `minutes`.
    """

    model: Model
    decision: Decision
    results: Results
    overrun: str | None = field(compare=False)
    _again: Callable[[Goal, str | None], "Result"] = field(compare=False)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.decision, self.results)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each pair of a classifier and a remedy."""
        data = pairs_table(self.wording).data
        assert data is not None
        return data[data.method != "no_skill"].infer_objects()

    def decide(self, *, pick: str | None = None, **goal: Any) -> "Result":
        """The result for another goal or `pick`, as `compare` gives it. Fits are reused.

        A `recall` holds rows back, so it shares fits only with another `recall`.
        """
        return self._again(Goal(**goal) if goal else Goal(self.decision.metric), pick)

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> None:
        """Write the report, the results and the model, which `skewbench.load` opens.

        A model of another target or table is replaced only with `replace`.
        """
        files = self.files()
        with OutputFolder(Path(folder)).locked() as output:
            if not replace:
                require_same_question(output, self.model.recipe.reading)
            output.publish(files)

    def files(self) -> dict[str, bytes]:
        return (
            self.model.files()
            | {DECISION: json_text(self.decision.model_dump(mode="json")).encode()}
            | self.results.files()
            | document_files(decision_document(self.wording))
        )

    def __repr__(self) -> str:
        words = self.wording
        warnings = [f"Warning: {warning}" for warning in words.warnings()]
        groups = [groups_summary(column, own) for column, own in self.decision.by.items()]
        lines = [words.headline(), *warnings, *findings(words), *groups]
        lines += [*words.history(), *words.folds_reason(), *words.omissions()]
        return "\n".join([*lines, self.overrun] if self.overrun else lines)

    def _repr_html_(self) -> str:
        page = html.escape(html_page(decision_document(self.wording)))
        return f'<iframe srcdoc="{page}" style="width:100%;height:85vh;border:0"></iframe>'
