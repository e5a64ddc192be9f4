"""The ways in which the paper's text and its authors' code train the GRU."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from skewbench.errors import SkewbenchError, unknown


@dataclass(frozen=True)
class Form:
    """Each default is the paper's text. docs/methods.md explains the options."""

    gated: bool = True
    weak_pretraining: bool = False
    adds_mistakes: bool = False
    standardised: bool = True
    two_outputs: bool = False
    penalised: bool = False
    majority_rate: float | None = None

    @classmethod
    def of(cls, given: str | Mapping[str, Any]) -> "Form":
        """A form by its name, or the default one with some options changed."""
        if not isinstance(given, Mapping):
            if str(given) not in FORMS:
                raise unknown("form", str(given), FORMS)
            return FORMS[given]
        options = [field.name for field in fields(cls)]
        for name, value in given.items():
            if name not in options:
                raise unknown("option of form", str(name), options)
            if name != "majority_rate" and value not in (True, False):
                raise SkewbenchError(f"The form's {name} must be True or False, not {value!r}.")
        rate = given.get("majority_rate")
        if rate is not None and not (isinstance(rate, float) and 0 < rate < 1):
            raise SkewbenchError(f"The form's majority_rate must be between 0 and 1, not {rate!r}.")
        return replace(FORMS["mixed"], **given)


_CODE = Form(
    gated=False,
    weak_pretraining=True,
    adds_mistakes=True,
    standardised=False,
    two_outputs=True,
    penalised=True,
)
FORMS = {"text": Form(), "code": _CODE, "mixed": replace(_CODE, standardised=True)}
