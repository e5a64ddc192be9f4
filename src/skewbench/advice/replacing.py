"""Which stored answer a new model may replace without being asked to.

It may not replace a model of another target or positive class, of a newer format, or one that
shares no more than half of the narrower table's columns; nor a benchmark's results. Without
`--out`, it may not replace the model of another file of the same name either.
"""

from skewbench.advice.recipe import NewerFormat, Recipe, read_recipe
from skewbench.data.files.schema import Schema
from skewbench.errors import SkewbenchError
from skewbench.folder import DECISION, RECIPE, OutputFolder

_REMEDY = "Name another folder, or pass --replace (in Python, replace=True)."


def stored_recipe(folder: OutputFolder) -> Recipe | None:
    """None if the folder has no model, or only a damaged one, which nobody can lose."""
    try:
        recipe = Recipe.validated(read_recipe(folder.path), folder.path)
        Schema.stored(recipe.table)
    except NewerFormat as error:
        raise SkewbenchError(f"{error} {_REMEDY}") from None
    except SkewbenchError:
        return None
    return recipe


def require_same_question(folder: OutputFolder, new: Schema) -> None:
    """Allow a model of the same target and table, with newer rows or some other columns."""
    if (recipe := stored_recipe(folder)) is None:
        written = folder.written().keys()
        if written and not written & {RECIPE, DECISION}:
            raise SkewbenchError(f"{folder.path} holds other results or a report. {_REMEDY}")
        return
    old = recipe.reading
    shared = old.columns.keys() & new.columns.keys()
    if _target(old) != _target(new):
        raise SkewbenchError(f"{folder.path} holds a model of {_target(old)}. {_REMEDY}")
    if 2 * len(shared) <= min(len(old.columns), len(new.columns)):
        raise SkewbenchError(
            f"{folder.path} holds a model of a table with other columns. {_REMEDY}"
        )


def _target(schema: Schema) -> str:
    flagged = f" that flags {schema.labels[1]!r}" if len(schema.labels) == 2 else ""
    return f"the target {schema.target!r}{flagged}"
