"""An exception becomes a status, never a score."""

import logging

from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.records import Row


def failure(error: Exception) -> Row:
    """The `status` and `message` for an error. A real failure's traceback goes to the log."""
    message = " ".join(str(error).split())[:500]
    if isinstance(error, NotApplicable):
        return {"status": "not_applicable", "message": message}
    logging.getLogger(__name__).info("", exc_info=error)
    if not isinstance(error, SkewbenchError):
        message = f"{type(error).__name__}: {message}"
    return {"status": "failed", "message": message}
