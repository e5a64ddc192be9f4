"""Write configuration.md from the settings' models: `python docs/make_reference.py`."""

import json
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from skewbench.bench.settings import Adjustment, Definitions, Settings
from skewbench.config.entries import ClassifierEntry, DatasetEntry, MethodEntry
from skewbench.evaluate.spec import Budget

INTRODUCTION = """\
# Configuration

<!-- Written by docs/make_reference.py. -->

Settings come from the preset (a file in `workflow/presets/`), then `config.yaml`, then
`--configfile`, then `--config`; the later one wins. A budget that you set also replaces the
preset's budgets for particular cells. A list may be written `a,b`. Relative paths start from the
folder where you run the command.

| Preset | Runs |
|---|---|
| `paper`, `quick` | [The paper's cells](reproducing.md), with full budgets or with small ones |
| `bundled` | A small leaderboard on data that come with the install |
| `rare` | [Evaluation sets](benchmark.md#data-sets) with under 3% positives |
| `field` | Strong learners and remedies on `field_binary` and `field_multiclass` |
| `events` | Models with and without history, forward in time |
| `suite` | The remedies on `suite` and the paper's real data sets |
| `compare` | That command's pairs. For a `file` of yours, it also stores a model in `advice/`. |

| Variable | Meaning |
|---|---|
| `SKEWBENCH_MIRROR` | A folder searched before any download |
| `SKEWBENCH_OFFLINE=1` | Never use the network |
| `SKEWBENCH_CACHE` | Where downloads and image features are kept |
| `SKEWBENCH_TIMEOUT` | Seconds to wait for a connection, by default 10; six times that for data |
| `SKEWBENCH_BACKBONE` | A local folder for the default image backbone |
"""


def _table(keys: dict[str, dict[str, Any]]) -> str:
    lines = ["| Key and default | Meaning |", "|---|---|"]
    for name, schema in keys.items():
        default = schema.get("default")
        has_default = default not in (None, []) and not isinstance(default, dict)
        shown = f"{name}={json.dumps(default, separators=(',', ':'))}" if has_default else name
        options = [o for part in schema.get("anyOf", [schema]) for o in part.get("enum", [])]
        choices = f" One of {_listed(options)}." if options else ""
        lines.append(f"| `{shown}` | {schema['description']}{choices} |")
    return "\n".join(lines)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _keys(model: type[BaseModel], without: Container[str] = ()) -> dict[str, dict[str, Any]]:
    keys = model.model_json_schema()["properties"]
    return {name: schema for name, schema in keys.items() if name not in without}


def reference() -> str:
    return f"""{INTRODUCTION}
## Settings

{_table(_keys(Settings))}

## An item of `adjust`

It may also set {_listed(Budget.model_fields)}.

{_table(_keys(Adjustment, without=Budget.model_fields))}

## A method's or classifier's entry

`define` has a map of entries under each of {_listed(_keys(Definitions))}.
Only a method has {_listed(_keys(MethodEntry, without=ClassifierEntry.model_fields))}.
Only a classifier has {_listed(_keys(ClassifierEntry, without=MethodEntry.model_fields))}.

{_table(_keys(MethodEntry) | _keys(ClassifierEntry))}

## A data set's entry

{_table(_keys(DatasetEntry))}
"""


if __name__ == "__main__":
    Path(__file__).with_name("configuration.md").write_text(reference(), encoding="utf-8")
