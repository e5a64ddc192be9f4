"""A program that follows the manual of 0.2.0 keeps working.

0.2.0.json lists what that manual shows. These tests use all of it, through public names alone, so
they pass on the release too. A listed name that no test uses is a failure.
"""

import runpy
import sys
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import skewbench
from tests.released.frozen import FLAGS


@pytest.fixture(scope="session")
def claims():
    """Large claims are fraud. Every date can be read in several orders, and in two centuries."""
    rng = np.random.default_rng(0)
    size = rng.normal(size=240)
    parts = {"year": (1910, 1913), "month": (1, 13), "day": (1, 13)}
    return pd.DataFrame(
        {
            "amount": np.round(5 + size, 3),
            "age": np.where(np.arange(240) % 20, rng.integers(20, 70, 240), np.nan),
            "agent": rng.choice(["Łucja", "Jiří"], 240),
            "filed": pd.to_datetime({k: rng.integers(*ends, 240) for k, ends in parts.items()}),
            "office": rng.integers(1, 16, 240),
            "outcome": np.where(size + rng.normal(size=240) / 4 > 0.7, "fraud", "paid"),
        }
    )


@pytest.fixture(scope="session")
def result(claims, tmp_path_factory):
    """What `compare` returns, and the folder in which it was saved."""

    found = skewbench.compare(claims, "outcome", classifier="logistic", methods="org,rus", cores=1)
    folder = tmp_path_factory.mktemp("claims")
    found.save(folder=folder)
    return found, folder


class CommandLine:
    """Runs `skewbench` in this process, and remembers the flags that each command got."""

    def __init__(self, capfd, monkeypatch):
        self.capfd = capfd
        self.monkeypatch = monkeypatch
        self.passed = defaultdict(set)

    def attempt(self, command, *words):
        """The exit code and the standard output."""
        words = [str(word) for word in words]
        self.passed[command].update(words)
        self.monkeypatch.setattr(sys, "argv", ["skewbench", command, *words])
        self.capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            runpy.run_module("skewbench", run_name="__main__")
        return stop.value.code, self.capfd.readouterr().out

    def __call__(self, command, *words):
        code, output = self.attempt(command, *words)
        assert not code
        return output

    def unused_flags(self, command):
        return set(FLAGS[command]) - self.passed[command]


@pytest.fixture
def cli(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return CommandLine(capfd, monkeypatch)
