import json
import os
import subprocess
import sys

import pytest

from skewbench import __version__
from skewbench.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Call the entry point; return its exit value and standard output."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["skewbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    return call


@pytest.fixture
def file(tmp_path):
    rows = [
        f"{i:03};{i % 7},5;{'äb'[i % 2] * (i > 0)};{i % 4 == 0};{'no' if i % 4 else '[red]yes'}"
        for i in range(40)
    ]
    path = tmp_path / "my data.csv"
    path.write_text("\n".join(["id;size;[/b]:smile:\x1b[2J;später;label", *rows]), "utf-8")
    return path


def test_json(run, file):
    code, out = run("inspect", file, "--target", "label", "--json")
    facts = json.loads(out)
    assert code == 0
    assert (facts["rows"], facts["positives"], facts["positive_label"]) == (40, 10, "[red]yes")
    kinds = [(about["kind"], about["missing"]) for about in facts["columns"].values()]
    assert kinds == [("ignored", 0), ("numeric", 0), ("categorical", 1), ("categorical", 0)]
    assert facts["columns"]["size"]["max"] == 6.5


def test_reading_options_reach_the_reader(run, file):
    flags = "--target label --positive no --drop später,id --kind size=categorical --missing b"
    facts = json.loads(run("inspect", file, *flags.split(), "--json")[1])
    assert facts["positives"] == 30
    assert facts["columns"]["später"]["reason"] == "dropped"
    assert facts["columns"]["size"]["kind"] == "categorical"
    assert sum(about["missing"] for about in facts["columns"].values()) == 21


def test_users_text_is_shown_as_text(run, file):
    out = run("inspect", file, "--target", "label")[1]
    assert "10 positive ('[red]yes', 25%)" in out
    assert "[/b]:smile:" in out
    assert "\x1b" not in out
    assert "Warning: 'später' may give the target away" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target lable", "Did you mean 'label'?"),
        ("--target label --decimal x", "--decimal cannot be 'x'"),
        ("--target label --kind size", "zip=categorical"),
        ("--target label --kind size=number", "Did you mean 'numeric'?"),
    ],
)
def test_bad_options(run, file, flags, message):
    assert message in run("inspect", file, *flags.split())[0]


def test_version(run):
    assert run("--version") == (0, f"skewbench {__version__}\n")


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_an_error_is_one_line_on_standard_error(tmp_path):
    done = python("-m", "skewbench", "inspect", tmp_path / "no\nfile", "--target", "y")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("\n") == 1
    assert "No such file" in done.stderr


def test_a_terminal_that_knows_only_ascii(file):
    done = python("-m", "skewbench", "inspect", file, "--target", "label", PYTHONIOENCODING="ascii")
    assert "sp\\xe4ter" in done.stdout


def test_help_imports_no_heavy_library():
    done = python("-X", "importtime", "-m", "skewbench", "--help")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "inspect" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "pydantic", "sklearn", "torch"}
