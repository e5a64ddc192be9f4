"""What is declared, pinned and imported agrees, and a missing package says what to install."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import skewbench
from skewbench.errors import EXTRAS, SkewbenchError, needed

ROOT = Path(__file__).parents[1]
TEXT = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
PROJECT = tomllib.loads(TEXT)["project"]


def requirements(*extras):
    """Those that apply here, by name; with no extra, the required ones."""
    groups = [PROJECT["optional-dependencies"][extra] for extra in extras]
    lines = [line for group in groups or [PROJECT["dependencies"]] for line in group]
    return {
        canonicalize_name(wanted.name): wanted
        for wanted in map(Requirement, lines)
        if not wanted.marker or wanted.marker.evaluate()
    }


DECLARED = requirements() | requirements(*set(EXTRAS.values()))
# The lock files leave out the extra `rivals`, so these may not be installed.
UNLOCKED = {"chimeraboost": {"chimeraboost"}, "interpret": {"interpret-core"}}


def modules_named_by(node):
    match node:
        case ast.Import(names=aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module=module, level=0):
            return [module]
        case ast.Call(func=ast.Name(id="needed"), args=[ast.Constant(value=module)]):
            return [module]
    return []


@pytest.fixture(scope="module")
def providers():
    """The installed distributions that hold each top-level module."""
    found = packages_distributions()
    return {
        module: set(map(canonicalize_name, names)) for module, names in found.items()
    } | UNLOCKED


@pytest.fixture(scope="module")
def imported():
    modules = {
        module.partition(".")[0]
        for file in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        for module in modules_named_by(node)
    }
    return (
        modules - sys.stdlib_module_names - {"skewbench", "autogluon"}
    )  # it has envs/autogluon.yaml


def test_every_import_is_declared(imported, providers):
    assert {m for m in imported if providers.get(m, set()).isdisjoint(DECLARED)} == set()


def test_every_dependency_is_imported_or_has_a_comment_that_says_why(imported, providers):
    used = {name for module in imported for name in providers.get(module, [])}
    explained = re.findall(r'(?m)^ +"([\w-]+).*", # \S', TEXT)
    assert DECLARED.keys() - used - set(explained) == set()


def test_the_pins_meet_the_bounds():
    lines = (ROOT / "envs/requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    wanted = DECLARED | requirements("dev")
    # The pins are made on Linux, so they lack what only another system needs.
    for name in wanted.keys() - {"xgboost", *requirements("rivals")}:
        assert pins[name] in wanted[name].specifier


def test_the_core_leaves_out_only_what_is_declared():
    core = tomllib.loads((ROOT / "core/pyproject.toml").read_text(encoding="utf-8"))
    left_out = core["tool"]["hatch"]["metadata"]["hooks"]["custom"]["leave-out"]
    assert set(left_out) <= requirements().keys()


def test_each_extras_modules_are_listed_under_it(providers):
    for extra in PROJECT["optional-dependencies"].keys() - {"dev"}:
        listed = {name for m, of in EXTRAS.items() if of == extra for name in providers[m]}
        assert listed == requirements(extra).keys()


@pytest.mark.parametrize(
    ("package", "remedy"),
    [("numba", "pip install ."), ("transformers", 'pip install ".[images]"')],
)
def test_a_missing_package_names_its_installation(monkeypatch, tmp_path, package, remedy):
    (tmp_path / f"uses_{package}.py").write_text(f"import {package}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(SkewbenchError) as raised:
        needed(f"uses_{package}")
    assert str(raised.value).endswith(f"run: {remedy}") and package in str(raised.value)
    assert isinstance(raised.value, ImportError)


def test_a_broken_package_keeps_its_own_error():
    with pytest.raises(ModuleNotFoundError):
        needed(f"{skewbench.__name__}.no_such_module")


@pytest.mark.parametrize(
    ("library", "message"),
    [
        ("libgomp.so.1", "apt install libgomp1"),
        ("libomp.dylib", "brew install libomp"),
        ("libother.so", "libother.so"),
    ],
)
def test_only_a_missing_openmp_gets_its_remedy(monkeypatch, tmp_path, library, message):
    (tmp_path / "booster.py").write_text(f"import ctypes; ctypes.CDLL('./absent/{library}')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises((SkewbenchError, OSError), match=message):
        needed("booster")
