"""Every import, argument, flag, config key and column of a release still works.

Each JSON file here lists those of one release.
"""

import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer

from skewbench.bench import settings
from skewbench.cli.app import app
from skewbench.config.catalogue import catalogue
from skewbench.evaluate import summary
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.records import COLUMNS

RELEASES = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("*.json"))]


def promised(part):
    cases = [(name, words.split()) for release in RELEASES for name, words in release[part].items()]
    return pytest.mark.parametrize(("name", "words"), cases, ids=[name for name, _ in cases])


@promised("imports")
def test_imports_keep_their_arguments_in_order(name, words):
    parameters = inspect.signature(resolve_name(name)).parameters
    assert set(words) <= set(parameters)
    by_place = [word for word in words if parameters[word].kind != inspect.Parameter.KEYWORD_ONLY]
    assert list(parameters)[: len(by_place)] == by_place


@promised("flags")
def test_flags(name, words):
    options = typer.main.get_command(app).commands[name].params
    assert set(words) <= {
        flag for option in options for flag in option.opts + option.secondary_opts
    }


@promised("keys")
def test_config_keys(name, words):
    assert set(words) <= set(getattr(settings, name).model_fields)


@promised("names")
def test_names_and_columns(name, words):
    columns = {"results.csv": COLUMNS, "summary.csv": summary.COLUMNS}
    known = {"methods": METHODS, "classifiers": CLASSIFIERS, "datasets": catalogue()}
    assert set(words) <= set((known | columns)[name])
