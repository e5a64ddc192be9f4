"""The folders format_1*/ were stored by the first release. Never make them anew: every later
release must open them."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewbench
from skewbench.cli import main
from skewbench.cli.report import report

STORED = Path(__file__).parents[1] / "stored/format_1"


@pytest.fixture
def predict(monkeypatch, capsys, tmp_path):
    """Score new.csv with a copy of the stored recipe; return exit value, output and messages."""
    shutil.copytree(STORED, tmp_path / "model")
    shutil.copy(STORED / "new.csv", tmp_path)
    monkeypatch.chdir(tmp_path)

    def call(*flags, file="new.csv", folder="model", command="predict"):
        monkeypatch.setattr(sys, "argv", ["skewbench", command, folder, file, *flags])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def read(text):
    return pd.read_csv(io.StringIO(text), dtype={"claim_id": str}, keep_default_na=False)


def new_rows():
    return pd.read_csv(STORED / "new.csv", dtype=str, keep_default_na=False)


def edit(change):
    path = Path("model/recipe.json")
    recipe = json.loads(path.read_text(encoding="utf-8"))
    change(recipe)
    path.write_text(json.dumps(recipe), encoding="utf-8")


def test_format_1_still_gives_its_answers(predict):
    code, out, messages = predict()
    assert code == 0
    expected = read((STORED / "scored.csv").read_text(encoding="utf-8"))
    pd.testing.assert_frame_equal(read(out), expected, atol=1e-3)
    assert list(expected.claim_id) == list(new_rows().claim_id)
    assert set(expected.label) == {"Fraud", "OK"}
    assert "not seen in training" in messages and "differs" not in messages


def test_a_whole_folder_of_format_1_opens(predict, undrawn):
    folder = shutil.copytree(STORED.with_name("format_1_boosting"), Path("boosting"))
    expected, new = pd.read_csv(folder / "scored.csv"), pd.read_csv(folder / "new.csv")
    pd.testing.assert_frame_equal(
        skewbench.load(folder).score_rows(new), expected, check_dtype=False
    )
    report([folder])
    assert "gradient boosting with SMOTE" in (folder / "report.md").read_text(encoding="utf-8")


def test_another_format_and_order_give_the_same(predict):
    new_rows().iloc[::-1, ::-1].assign(extra=1).to_csv("other.tsv", sep="\t", index=False)
    assert predict("--out", "sub/scored.csv", file="other.tsv")[:2] == (0, "")
    scored = read(Path("sub/scored.csv").read_text(encoding="utf-8"))
    pd.testing.assert_frame_equal(scored[::-1].reset_index(drop=True), read(predict()[1]))


def test_one_row_without_identifiers_gets_its_line(predict):
    new_rows().drop(columns="claim_id")[:1].to_csv("new.csv", index=False)
    scored = read(predict()[1])
    assert list(scored) == ["line", "probability", "label"] and list(scored.line) == [2]


@pytest.mark.parametrize("threshold", [0, 0.05, 1])
def test_a_threshold_applies_to_the_probability_that_is_shown(predict, threshold):
    scored = read(predict("--threshold", str(threshold))[1])
    assert ((scored.probability >= threshold) == (scored.label == "Fraud")).all()


def test_users_text_stays_text(predict):
    names = ["=1+1", "007", 'a,"b"', "@x", "NA"]
    new_rows()[:5].assign(claim_id=names).to_csv("new.csv", index=False)
    edit(lambda recipe: recipe["table"].update(labels=["=no", "=yes"]))
    scored = read(predict()[1])
    assert list(scored.claim_id) == ["'=1+1", "007", 'a,"b"', "'@x", "NA"]
    assert set(scored.label) <= {"'=no", "'=yes"}


@pytest.mark.parametrize("name", ["\n=1+1", "\r=1+1", "a\r=1+1", "\xa0=1", "\uff1d1"])
def test_no_line_break_or_space_lets_a_formula_through(predict, name):
    new_rows()[:1].assign(claim_id=name).to_parquet("new.parquet")
    _, (cell, *_) = csv.reader(io.StringIO(predict(file="new.parquet")[1], newline=""))
    assert cell.startswith(("'", "a")) and cell.endswith("1")


@pytest.mark.parametrize("out", ["new.csv", "link.csv", "model/recipe.json", "model", "a.xlsx"])
def test_nothing_of_value_is_overwritten(predict, out):
    Path("link.csv").symlink_to("new.csv")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "Name a new .csv file" in predict("--out", out)[0]
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_bad_input_gets_one_line(predict):
    assert "0 to 1" in predict("--threshold", "50")[0]
    assert "has no recipe.json" in predict(folder=".")[0]
    new_rows()[:0].to_csv("empty.csv", index=False)
    assert predict(file="empty.csv")[0].startswith("Error: ")
    new_rows().drop(columns="size").to_csv("new.csv", index=False)
    assert "lacks 'size'" in predict()[0]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ({"classifier": "planted.Model"}, "built-in"),
        ({"method": "planted.py:Model"}, "built-in"),
        ({"estimator": "planted.Model"}, "damaged at `steps.estimator`"),
        ({"setting": {"path": "planted.Model"}}, "damaged at `steps.setting"),
        ({"method": "tu", "kept": None}, "kept rows"),
        ({"kept": [10**6]}, "does not fit"),
        ({"kept": None, "setting": {}}, "does not suit"),
    ],
)
def test_a_recipe_names_only_what_is_built_in(predict, monkeypatch, steps, message):
    Path("planted.py").write_text("open('ran', 'w').close()", encoding="utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    edit(lambda recipe: recipe["steps"].update(steps))
    assert message in predict()[0]
    assert not Path("ran").exists()


def test_damage_and_later_formats_are_named(predict):
    (rows,) = Path("model").glob("rows-*")
    rows.write_bytes(rows.read_bytes()[:-9])
    assert "missing or changed" in predict()[0]
    edit(lambda recipe: recipe.update(format_version=99))
    assert "upgrade" in predict()[0]
    Path("model/recipe.json").write_text("[1", encoding="utf-8")
    assert "damaged" in predict()[0]


def moved_by(shift):
    def change(recipe):
        recipe["check_scores"] = (np.array(recipe["check_scores"]) + shift).tolist()
        recipe["versions"]["scikit-learn"] = "0.1"

    return change


def test_a_slight_move_is_a_warning(predict):
    edit(moved_by(0.005))
    code, out, messages = predict()
    assert code == 0 and out and "scikit-learn 0.1 to" in messages


def test_a_large_move_stops_until_it_is_allowed(predict):
    edit(moved_by(1))
    code, out, _ = predict()
    assert "scikit-learn 0.1 to" in code and "--allow-drift" in code and not out
    code, out, messages = predict("--allow-drift")
    assert code == 0 and out and "differs from the stored one" in messages


def test_format_1_is_saved_as_format_2_with_the_same_answers(predict):
    before = predict("--top", "5", "--reasons", "2")[1]
    assert list(read(before)["rank"]) == [1, 2, 3, 4, 5] and read(before).reason_1.all()
    skewbench.load("model").save("model")
    assert not list(Path("model").glob("rows-*"))
    assert predict("--top", "5", "--reasons", "2")[1] == before


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_column_renamed_in_the_recipe_is_named(predict, upgraded):
    if upgraded:
        skewbench.load("model").save("model")
    edit(lambda r: r["table"]["columns"].update(amount=r["table"]["columns"].pop("size")))
    assert "has lost the column 'size'" in predict()[0]


def test_check_exits_with_3_when_a_column_has_shifted(predict):
    known = skewbench.load("model").recipe.reading.columns["shop"].categories
    new_rows().loc[lambda rows: rows.shop.str.lower().isin(known)].to_csv("new.csv", index=False)
    code, out, _ = predict("--json", command="check")
    assert (code, json.loads(out)["ok"], json.loads(out)["shifted"]) == (0, True, [])
    new_rows().assign(size="90000").to_csv("new.csv", index=False)
    code, out, _ = predict(command="check")
    assert code == 3 and "'size' has shifted" in out
    assert "Warning: 'size' lies far outside" in predict()[2]
