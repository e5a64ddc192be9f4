"""Write configuration.md from the settings' models: `python docs/make_reference.py`."""

import json
from pathlib import Path

from pydantic import BaseModel

from skewbench.bench.settings import Adjustment, Definitions, Settings
from skewbench.config.entries import ClassifierEntry, DatasetEntry, MethodEntry

INTRODUCTION = """\
# Configuration

<!-- Written by docs/make_reference.py. -->

Settings come from the preset, then `config.yaml`, then `--configfile`, then `--config`; the later
one wins. A list may be written `a,b`. Relative paths start from the folder where you run the
command. An unknown key is an error.

```sh
snakemake --cores 8 --config preset=paper datasets=vehicle,sms_spam methods=org,tu outdir=out
```

| Preset | Protocol | What it runs |
|---|---|---|
| `quick` | `paper` | The paper's cells with few fits and runs, and then `bundled` |
| `bundled` | `heldout` | A small leaderboard on data that come with the install |
| `paper` | `paper` | The same with full budgets. It may start the 35 GB retinopathy download. |
| `suite` | `heldout` | The suite and the paper's real data sets, with the rivals |
| `field` | `heldout` | Strong learners and remedies on the [field data](datasets.md#field-data) |
| `events` | `heldout` | Models [with and without history](reports.md#with-and-without-history), forward in time |
| `compare` | `heldout` | [The pairs and model](workflow.md#the-preset-compare) of that command |

The presets are short files in `workflow/presets/`. A budget that you set also replaces the
preset's budgets for particular cells. `datasets` also takes the groups of
[the suite](protocols.md#the-suite) and of [the field data](datasets.md#field-data).

| Variable | Meaning |
|---|---|
| `SKEWBENCH_MIRROR` | A folder searched before any download |
| `SKEWBENCH_OFFLINE=1` | Never use the network |
| `SKEWBENCH_CACHE` | Where downloads and image features are kept |
| `SKEWBENCH_TIMEOUT` | Seconds to wait for a connection, by default 10; six times that for data |
| `SKEWBENCH_BACKBONE` | A local folder for the default image backbone |
"""
SECTIONS = {
    "Settings": Settings,
    "An item of `adjust`": Adjustment,
    "`define`": Definitions,
    "A method's entry": MethodEntry,
    "A classifier's entry": ClassifierEntry,
    "A data set's entry": DatasetEntry,
}


def _table(model: type[BaseModel]) -> str:
    lines = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, schema in model.model_json_schema()["properties"].items():
        default = schema.get("default")
        shown = "" if default in (None, []) or isinstance(default, dict) else json.dumps(default)
        options = [o for part in schema.get("anyOf", [schema]) for o in part.get("enum", [])]
        choices = f" One of {', '.join(f'`{option}`' for option in options)}." if options else ""
        lines.append(f"| `{name}` | {shown and f'`{shown}`'} | {schema['description']}{choices} |")
    return "\n".join(lines)


def reference() -> str:
    tables = (f"\n## {title}\n\n{_table(model)}\n" for title, model in SECTIONS.items())
    return INTRODUCTION + "".join(tables)


if __name__ == "__main__":
    Path(__file__).with_name("configuration.md").write_text(reference(), encoding="utf-8")
