"""Every import, argument, flag, config key and column of a release still works.

Each JSON file here lists those of one release.
"""

import inspect
import json
from importlib import import_module
from pathlib import Path

import pytest
import typer

from skewbench.cli.app import app
from skewbench.config import settings
from skewbench.config.classifiers import CLASSIFIERS
from skewbench.experiment.records import COLUMNS
from skewbench.methods.registry import METHODS
from skewbench.results import summary

RELEASES = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("*.json"))]


def promised(part):
    cases = [(name, words.split()) for release in RELEASES for name, words in release[part].items()]
    return pytest.mark.parametrize(("name", "words"), cases, ids=[name for name, _ in cases])


@promised("imports")
def test_imports_keep_their_arguments_in_order(name, words):
    module, _, attribute = name.partition(":")
    function = getattr(import_module(module), attribute)
    parameters = inspect.signature(function).parameters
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
    assert set(words) <= set(({"methods": METHODS, "classifiers": CLASSIFIERS} | columns)[name])


def test_an_old_path_gives_the_same_module():
    from skewbench.data.tables.load import load_table as old

    from skewbench.data.files.load import load_table

    assert old is load_table
    assert import_module("skewbench.data.files").__spec__.name == "skewbench.data.files"
