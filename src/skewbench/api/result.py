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
from skewbench.advice.goal import Goal
from skewbench.advice.model import Model
from skewbench.api.folder import check_folder
from skewbench.api.page.classes import wording_of
from skewbench.api.page.page import decision_document
from skewbench.api.page.tables import pairs_table
from skewbench.api.page.wording import Wording
from skewbench.evaluate.results import Results
from skewbench.folder import OutputFolder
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
    """

    model: Model
    decision: Decision
    results: Results
    _again: Callable[[Goal, str | None], "Result"] = field(compare=False)

    @cached_property
    def wording(self) -> Wording:
        return wording_of(self.decision, self.results)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each pair of a classifier and a remedy."""
        data = pairs_table(self.wording).data
        assert data is not None
        return data[data.method != "no_skill"].infer_objects()

    def decide(self, *, pick: str | None = None, **goal: Any) -> "Result":
        """The result for another goal or `pick`, given as to `compare`, from the same fits."""
        return self._again(Goal(**goal) if goal else Goal(self.decision.metric), pick)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report, the results and the model, which `skewbench.load` opens."""
        folder = Path(folder)
        check_folder(folder, None)
        self.model.require_storable()
        self.decision.save(folder)
        self.results.save(folder)
        OutputFolder(folder).publish(document_files(decision_document(self.wording)))
        self.model.save(folder)

    def __repr__(self) -> str:
        words = self.wording
        warnings = [f"Warning: {warning}" for warning in words.warnings()]
        return "\n".join([words.headline(), *warnings, *words.findings(), *words.omissions()])

    def _repr_html_(self) -> str:
        page = html.escape(html_page(decision_document(self.wording)))
        return f'<iframe srcdoc="{page}" style="width:100%;height:85vh;border:0"></iframe>'
