"""Each flag of the commands for one table is passed, and has its effect."""

import io
import json
import shutil
import zipfile
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewbench
from tests.released.frozen import NAMES

STORED = Path(__file__).parents[1] / "stored"
TARGET = ["--target", "outcome"]
QUICK = ["--classifier", "logistic", "--cores", 1]
DATE_ORDERS = {"--day-first": "%d/%m/%y", "--month-first": "%m/%d/%y", "--year-first": "%y-%m-%d"}
READING = {
    "--sheet": "claims.csv",
    "--missing": "-999",
    "--separator": "~",
    "--decimal": ",",
    "--century-from": "1900",
    "--encoding": "cp1250",
    "--header-row": "2",
}


@pytest.fixture(autouse=True)
def files(cli, claims):
    """plain.csv, and for each order of dates a zip file of the same rows that needs every flag."""
    claims.to_csv("plain.csv", index=False)
    for order, pattern in DATE_ORDERS.items():
        rows = claims.assign(age=claims.age.astype("Int64")).to_csv(
            index=False,
            sep="~",
            decimal=",",
            float_format="%.3f",
            na_rep="-999",
            date_format=pattern,
        )
        with zipfile.ZipFile(f"{order[2:]}.zip", "w") as archive:
            archive.writestr("other.csv", "a,outcome\n1,paid\n")
            archive.writestr("claims.csv", f"outcome~b~c~d~e~f\n{rows}".encode("cp1250"))


def awkward(order, without=None):
    """A zip file and its flags."""
    flags = [[order], *READING.items()]
    return [f"{order[2:]}.zip", *chain(*(words for words in flags if words[0] != without))]


def table(text):
    return pd.read_csv(io.StringIO(text))


def test_inspect(cli, claims):
    def facts(*words):
        return json.loads(cli("inspect", *words, *TARGET, "--json"))

    plain = facts("plain.csv")
    assert set(plain) >= set(NAMES["inspect --json"])
    assert plain["positive_label"] == "fraud" and plain["columns"]["age"]["missing"] == 12
    for order in DATE_ORDERS:
        assert facts(*awkward(order))["columns"] == plain["columns"]

    roles = ["--drop", "agent", "--group", "office", "--time", "filed", "--kind", "age=categorical"]
    changed = facts("plain.csv", "--positive", "paid", *roles)
    assert changed["positives"] == (claims.outcome == "paid").sum()
    kinds = {name: column["kind"] for name, column in changed["columns"].items()}
    assert kinds["age"] == "categorical"
    assert all(
        kinds[name] != plain["columns"][name]["kind"] for name in ("agent", "office", "filed")
    )
    assert not cli.unused_flags("inspect")


def test_compare(cli, claims, result, undrawn):
    def run(out, *words):
        cli("compare", *words, *TARGET, *QUICK, "--out", out)
        return skewbench.load(out), pd.read_csv(f"{out}/results.csv")

    def chances(model):
        return model.predict_proba(claims)

    # Each run takes one order of dates and one goal. Only the threshold follows the goal.
    Path("costs.csv").write_text("true,paid,fraud\npaid,0,1\nfraud,30,0\n")
    goals = [
        ["--cost-false-alarm", 1, "--cost-miss", 30],
        ["--costs", "costs.csv"],
        ["--precision", "95%"],
    ]
    by_two_costs, by_table, precise = (
        run(order[2:], *awkward(order), *goal, "--methods", "org")[0]
        for order, goal in zip(DATE_ORDERS, goals, strict=True)
    )
    plain = result[0].decide(pick="logistic:org")
    for model in (by_two_costs, by_table, precise):
        assert chances(model) == pytest.approx(chances(plain.model))
    assert by_two_costs.threshold_ == by_table.threshold_ < precise.threshold_

    roles = ["--drop", "agent", "--group", "office", "--kind", "age=categorical"]
    pairs = ["--methods", "org,random_search", "--pick", "logistic:org"]
    budget = ["--max-fits", 10, "--minutes", 5, "--seed", 7]
    model, rows = run(
        "a", "plain.csv", "--positive", "paid", "--metric", "f2", *roles, *pairs, *budget
    )
    assert model.pos_label_ == "paid" and set(rows.metric) == {"f2"}
    assert set(rows.classifier) == {"logistic"} and set(rows.method) == {"org", "random_search"}
    assert rows.fits.max() < 100
    assert json.loads(Path("a/provenance.json").read_text())["config"]["seed"] == 7
    assert "office" in model.score_rows(claims.drop(columns="agent").assign(age="unknown"))

    model, rows = run("b", "plain.csv", "--time", "filed", "--capacity", "10%", "--methods", "org")
    assert np.all(np.diff(rows.sort_values("run").n_train) > 0)
    assert 0 < (model.predict(claims) == "fraud").mean() < 0.2 < (claims.outcome == "fraud").mean()
    assert not cli.unused_flags("compare")


@pytest.fixture
def drifted():
    """A model of format 1 whose stored scores are no longer those of its refit."""
    shutil.copytree(STORED / "format_1", "old")
    recipe = json.loads(Path("old/recipe.json").read_text())
    recipe["check_scores"] = [-score for score in recipe["check_scores"]]
    Path("old/recipe.json").write_text(json.dumps(recipe))
    return ["old", "old/new.csv"]


def test_predict(cli, claims, result, drifted):
    found, folder = result
    plain = table(cli("predict", folder, "plain.csv"))
    assert list(plain) == ["line", "probability", "label"]
    assert plain.probability.to_numpy() == pytest.approx(found.model.predict_proba(claims)[:, 0])
    for order in DATE_ORDERS:
        assert table(cli("predict", folder, *awkward(order))).probability.equals(plain.probability)

    wishes = ["--threshold", 0, "--top", 200, "--reasons", 2, "--out", "scored.csv"]
    assert cli("predict", folder, "plain.csv", *wishes) == ""
    scored = pd.read_csv("scored.csv")
    assert list(scored)[3:] == ["rank", "reason_1", "reason_2"]
    assert len(scored) == 200 and set(scored.label) == {"fraud"}

    assert "--allow-drift" in cli.attempt("predict", *drifted)[0]
    assert "probability" in table(cli("predict", *drifted, "--allow-drift"))
    assert not cli.unused_flags("predict")


def test_check(cli, claims, result, drifted):
    _, folder = result
    plain = json.loads(cli("check", folder, "plain.csv", "--json"))
    assert set(plain) >= set(NAMES["check --json"]) and plain["ok"]
    for order in DATE_ORDERS:
        read = json.loads(cli("check", folder, *awkward(order), "--json"))
        assert (read["columns"], read["promises"]) == (plain["columns"], plain["promises"])

    claims.assign(amount=claims.amount + 2).to_csv("shifted.csv", index=False)
    code, output = cli.attempt("check", folder, "shifted.csv", "--json")
    assert code == 3 and json.loads(output)["shifted"] == ["amount"]

    assert "--allow-drift" in cli.attempt("check", *drifted)[0]
    assert cli.attempt("check", *drifted, "--allow-drift")[0] in (0, 3)
    assert not cli.unused_flags("check")


@pytest.mark.parametrize("flag", ["--day-first", *READING])
def test_the_awkward_file_needs_each_flag(cli, flag):
    with_it = cli.attempt("inspect", *awkward("--day-first"), *TARGET)
    assert cli.attempt("inspect", *awkward("--day-first", without=flag), *TARGET) != with_it
