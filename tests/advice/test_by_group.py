"""Figures by group, in the report and in `check`, and the validation record."""

import json

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.stats import beta
from sklearn.metrics import precision_score, recall_score
from typer.testing import CliRunner

from skewbench.cli.app import app
from skewbench.errors import SkewbenchError


def people(frame):
    """Three have a rare creed. Women are positive more often than the features say."""
    rng = np.random.default_rng(len(frame))
    sex = rng.choice(["F", "f", "M", None], len(frame), p=[0.4, 0.05, 0.5, 0.05])
    creed = np.where(np.arange(len(frame)) % 2, "Many", "Most").astype(object)
    creed[:3] = "Zoroastrian"
    y = frame.y | (np.isin(sex, ["F", "f"]) & (rng.random(len(frame)) < 0.1))
    return frame.assign(y=y, sex=sex, creed=creed, age=rng.integers(18, 80, len(frame)))


def named(groups):
    return {own.group: own for own in groups}


@pytest.fixture(scope="module")
def table(draw):
    """The first rows have no label, so that a row's place is not its line."""
    frame = people(draw(2000))
    return pd.concat([frame.tail(7).assign(y=np.nan), frame], ignore_index=True)


@pytest.fixture(scope="module")
def result(advised, table):
    return advised(table, "org", drop=["sex", "creed", "age"], by=["sex", "creed", "age"])


@pytest.fixture(scope="module")
def new(draw):
    return people(draw(3000, seed=1))


def test_naming_a_column_changes_no_model(advised, table, result):
    plain = advised(table, "org", drop=["sex", "creed", "age"])
    assert plain.model.files() == result.model.files()


def test_the_groups_add_up_to_the_held_out_counts(result, table):
    counts = result.decision.chosen.counts
    groups = named(result.decision.by["sex"])
    assert list(groups) == ["(all rows)", "F", "M", "(missing)"]
    assert groups.pop("(all rows)").precision.value == pytest.approx(counts.precision)
    caught = sum(own.recall.value * own.recall.rows for own in groups.values())
    assert caught == pytest.approx(counts.caught)
    assert groups["M"].recall.rows == table.y[table.sex == "M"].sum()
    assert groups["F"].mean_probability < groups["F"].positives.low


def test_a_sample_keeps_each_row_in_its_group(advised, draw):
    frame = draw(6000)
    result = advised(frame.assign(copy=frame.y), "org", drop="copy", by="copy", minutes=0.01)
    overall, negatives, positives = result.decision.by["copy"]
    assert overall.rows < len(frame)
    assert (negatives.positives.value, positives.positives.value) == (0, 1)


def test_the_files_name_no_rare_value_and_hold_the_record(result):
    files = result.files()
    assert not any(b"zoroastrian" in content.lower() for content in files.values())
    assert b"recall_low" in files["tables/by-sex.csv"]
    page = files["report.md"].decode()
    record = page.partition("## Validation record")[2]
    for part in ("Data", "Folds", "Left out", "Limits", "Versions"):
        assert f"**{part}.**" in record
    assert "7 are left out of everything" in record and "Set aside as dropped: 'sex'" in record
    assert f"scikit-learn {sklearn.__version__}" in record
    assert f"ROC AUC is {result.results.rows.roc_auc.mean():.3f}" in page


def test_check_agrees_with_scikit_learn(result, new):
    men = new[new.sex == "M"]
    flagged = result.model.predict(men)
    own = named(result.model.check(new, by="sex").by["sex"])["M"]
    assert own.flagged.value == pytest.approx(flagged.mean())
    assert own.recall.value == pytest.approx(recall_score(men.y, flagged))
    assert own.precision.value == pytest.approx(precision_score(men.y, flagged))
    assert own.false_alarms.value == pytest.approx(flagged[men.y == 0].mean())
    assert own.mean_probability == pytest.approx(result.model.predict_proba(men)[:, 1].mean())
    caught = flagged @ men.y
    jeffreys = beta.interval(0.95, caught + 0.5, men.y.sum() - caught + 0.5)
    assert (own.recall.low, own.recall.high) == pytest.approx(jeffreys)


def test_numbers_dates_and_many_levels(result, new):
    rows = np.arange(len(new))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows % 60, "D")
    new = new.assign(day=days, shop_id=rows % 30, key=[f"k{row}" for row in rows])
    by = result.model.check(new, by="age,day,shop_id,key,a").by
    assert named(by["age"])["over 30 to 40"].rows == new.age.between(31, 40).sum()
    assert list(named(by["day"]))[1:] == ["2024-01", "2024-02"]
    assert len(by["shop_id"]) == 22 and by["shop_id"][-1].rows == 1000
    assert list(named(by["key"])) == ["(all rows)", "(others)"]
    assert sum(own.rows for own in by["a"][1:]) == len(new)


def test_no_group_gets_a_figure_that_check_withholds(result, new):
    def given(rows):
        own = result.model.check(rows, by="sex").by["sex"][1]
        return {name for name, value in own if value is not None} - {"group", "rows"}

    assert given(new.drop(columns="y")) == {"flagged"}
    reviewed = new.y.where(result.model.predict(new) == 1)
    assert given(new.assign(y=reviewed)) == {"flagged", "precision"}
    late = new.y.where(np.arange(len(new)) % 4 == 0, 0)
    assert given(new.assign(y=late)) == {"flagged", "recall", "positives", "mean_probability"}


def test_related_rows_widen_the_ranges(advised, draw):
    frame = draw(600).assign(side=lambda rows: rows.b > 0, person=np.arange(600))
    widths = []
    for rows in (frame, pd.concat([frame] * 4)):
        own = advised(rows, "org", group="person", by="side").decision.by["side"][1].positives
        widths.append(own.high - own.low)
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_each_of_many_classes_is_set_against_the_rest(advised, draw):
    frame = draw(600).assign(y=lambda rows: np.digitize(rows.a + rows.b / 2, [0.5, 1.5]))
    frame["side"] = np.where(frame.c > 0, "left", "right")
    result = advised(frame, "org", by="side")
    assert "| Class | side |" in result.files()["report.md"].decode()
    own = result.model.check(frame, by="side").by["side"][-1]
    right = frame[frame.side == "right"]
    assert (own.label, own.group) == ("2", "right")
    assert own.recall.value == pytest.approx(
        np.mean(result.model.predict(right)[right.y == 2] == 2)
    )


def test_the_command_prints_a_table_or_json(result, new, tmp_path):
    result.model.save(tmp_path / "model")
    new.to_csv(tmp_path / "new.csv", index=False)
    command = ["check", str(tmp_path / "model"), str(tmp_path / "new.csv"), "--by", "creed"]
    text = CliRunner().invoke(app, command).stdout
    assert "False alarms" in text and "Most" in text and "Zoroastrian" not in text
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [own["group"] for own in found["by"]["creed"]] == ["(all rows)", "Many", "Most"]


def test_an_unknown_column_is_refused(advised, table, result):
    with pytest.raises(SkewbenchError, match="sexx"):
        advised(table, "org", by="sexx")
    with pytest.raises(SkewbenchError, match="sexx"):
        result.model.check(table, by="sexx")
