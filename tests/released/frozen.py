"""The lists of 0.2.0.json."""

import json
from pathlib import Path

_RELEASE = json.loads(Path(__file__).with_name("0.2.0.json").read_text())
IMPORTS, ATTRIBUTES, FLAGS, KEYS, NAMES = (
    {name: words.split() for name, words in _RELEASE[part].items()}
    for part in ("imports", "attributes", "flags", "keys", "names")
)
