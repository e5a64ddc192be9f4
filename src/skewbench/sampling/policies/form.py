"""The ways in which the paper's text and its authors' code train the GRU."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from skewbench.errors import SkewbenchError, unknown


@dataclass(frozen=True)
class Form:
    """The options of `TrainableUnderSampler(form=...)`. Each default is the paper's text.

    Parameters
    ----------
    gated : bool
        The GRU's state advances only on kept rows. In the authors' code it advances on every row.
    weak_pretraining : bool
        30 RMSprop steps at 0.001, as in the code, in place of 150 Adam steps that reach the aim:
        to keep 90% of the minority and as many majority rows.
    adds_mistakes : bool
        As in the code, negatives that the last classifier gets wrong join the curriculum every 100
        updates, or 25 times in a shorter search, and RMSprop starts afresh. The rest are never
        shown, and each look costs a fit. Otherwise, above 20,000 rows, random negatives join every
        200 updates, or faster so that all are shown by three quarters of the budget.
    standardised : bool
        Of the GRU's inputs. The paper does not say, and the code does not.
    two_outputs : bool
        A softmax of two, as in the code, which doubles that layer's step, in place of one logit.
    penalised : bool
        The code's penalty of 0.001 times the squared mean keep rate.
    majority_rate : float, optional
        Pre-training's aim for the majority. The authors set 0.05 to 0.2 by task.
    """

    gated: bool = True
    weak_pretraining: bool = False
    adds_mistakes: bool = False
    standardised: bool = True
    two_outputs: bool = False
    penalised: bool = False
    majority_rate: float | None = None

    @classmethod
    def parse(cls, given: str | Mapping[str, Any]) -> "Form":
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
