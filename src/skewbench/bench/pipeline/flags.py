"""The readers name the command line's flags, but in a config the remedy is a key."""

import re

from skewbench.config.tables import TableOptions

_KEYS = {key.replace("_", "-"): key for key in TableOptions.model_fields} | {
    "kind": "kinds",
    "day-first": "day_first: true",
    "month-first": "day_first: false",
}


def as_keys(message: str) -> str:
    """
    >>> as_keys("Give --header-row, or --kind 'age=categorical'.")
    'Give `header_row`, or `kinds: {age: categorical}`.'
    """
    message = re.sub(r"""--kind (['"])(.+)=(\w+)\1""", r"`kinds: {\2: \3}`", message)
    return re.sub(
        r"(?<= )--([a-z-]+)", lambda m: f"`{_KEYS[m[1]]}`" if m[1] in _KEYS else m[0], message
    )
