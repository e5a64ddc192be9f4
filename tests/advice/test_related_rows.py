"""`compare` states what new rows will give: with related rows, a time, or a leak."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.metrics import matthews_corrcoef

import skewbench
from benchmarks import related as tables
from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_table
from skewbench.errors import SkewbenchError


def compare(table, classifier="logistic", **options):
    fast = {"methods": "org", "cores": 1, "progress": False}
    return skewbench.compare(table, "y", classifier=classifier, **fast, **options)


def reason(result):
    return result.results.provenance["datasets"]["table"]["folds_reason"]


def patients(seed, visits=6):
    """The label is noise for each patient, whose measurements hardly change."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(200), visits)
    values = rng.normal(size=(200, 4))[who] + rng.normal(0, 0.03, (len(who), 4))
    table = pd.DataFrame(values).add_prefix("x").assign(y=(rng.random(200) < 0.2)[who].astype(int))
    return table.assign(patient_id=[f"P{seed}{number:04}" for number in who])


def test_a_repeated_identifier_gives_what_group_gives_unless_the_user_overrules_it():
    found = compare(patients(0), "knn")
    given = compare(patients(0), "knn", group="patient_id")
    at_random = compare(patients(0), "knn", random_folds=True, drop="patient_id")
    new = patients(1)
    real = matthews_corrcoef(new.y, found.model.predict(new))
    assert found.table.score.iloc[0] == given.table.score.iloc[0] == pytest.approx(real, abs=0.2)
    assert at_random.table.score.iloc[0] > 0.5
    assert found.model.recipe.group == "patient_id"
    assert reason(found).startswith("Rows with the same 'patient_id' share a fold, because")
    assert reason(found) in repr(found)
    assert reason(given).endswith("as asked.")
    assert reason(at_random) == "Folds are random, as asked."
    with pytest.raises(SkewbenchError, match="--random-folds rules out"):
        compare(new, random_folds=True, group="patient_id")


def test_an_identifier_that_is_set_aside_is_found_beside_rows_without_a_label():
    table = patients(0, visits=2).iloc[:-50].assign(patient_id=lambda t: t.patient_id + "x")
    table = pd.concat([patients(1, visits=1).assign(y=None), table])
    assert compare(table).model.recipe.group == "patient_id"


def test_near_copies_of_noise_are_not_stated_to_have_skill():
    result = compare(patients(0).drop(columns="patient_id"), "knn")
    assert result.table.score.iloc[0] < 0.2


def test_rows_in_date_order_are_tested_on_later_ones():
    table = tables.drift(2000, np.random.default_rng(0))
    found, given = compare(table), compare(table, time="date")
    assert reason(found).startswith("Folds go forward in 'date', because")
    assert found.table.score.iloc[0] == given.table.score.iloc[0]


def test_groups_that_recur_in_every_period_can_go_with_a_time():
    rng = np.random.default_rng(0)
    table = tables.plain(4000, rng).assign(who=rng.integers(40, size=4000), day=range(4000))
    result = compare(table, group="who", time="day")
    assert result.table.score.iloc[0] > 0.1
    assert "give --time alone" in reason(result)


def test_the_hour_and_weekday_of_the_time_are_learned_stored_and_never_called_a_shift(tmp_path):
    rng = np.random.default_rng(0)
    at = tables.days(np.sort(rng.uniform(0, 70, 3000))).round("s")
    is_risky = (at.hour >= 18) & (at.day_name() == "Saturday")
    table = pd.DataFrame({"at": at, "x": rng.normal(size=3000)})
    table["y"] = (rng.random(3000) < np.where(is_risky, 0.8, 0.01)).astype(int)
    compare(table, time="at").save(tmp_path / "model")
    model = skewbench.load(tmp_path / "model")

    moments = ["2023-01-07 21:00", "2023-01-07 05:00", "2023-01-04 21:00"]
    scored = model.score_rows({"at": moments, "x": [0.0] * 3}, reasons=2)
    assert scored.probability[0] > 10 * scored.probability[1:].max()
    assert {scored.reason_1[0], scored.reason_2[0]} == {"at (weekday) = Saturday", "at (hour) = 21"}
    assert not model.check(table[at.day_name() == "Monday"].drop(columns="y")).shifted
    with pytest.warns(UserWarning, match="lack 'at', whose hour and weekday"):
        model.predict({"x": 0.0})


def claims():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"amount": rng.normal(size=1000), "age": rng.integers(18, 90, 1000)})
    return table.assign(y=(table.amount + rng.normal(0, 0.7, 1000) > 1.6).astype(int)), rng


def test_a_leak_is_left_out_until_it_is_kept():
    table, rng = claims()
    table["recovered"] = np.where(table.y, rng.gamma(2, 100, 1000), np.nan)
    result = compare(table)
    assert result.table.score.iloc[0] == compare(table, drop="recovered").table.score.iloc[0]
    assert any("'recovered'" in text and "--keep" in text for text in result.model.warnings_)
    assert compare(table, keep="recovered").table.score.iloc[0] == 1
    with pytest.raises(SkewbenchError, match=r"'recovered' may give .* --keep"):
        compare(table[["recovered", "y"]])
    with pytest.raises(SkewbenchError, match="Did you mean 'recovered'"):
        compare(table, keep="recoverd")


def test_plain_leaks_are_told_from_strong_predictors():
    table, rng = claims()
    y, some = table.y, rng.random(1000) < 0.5
    leaks = {
        "status": np.where(y, rng.choice(["closed", "court"], 1000), "open"),
        "flag": y ^ (rng.random(1000) < 0.005),
        "days_late": np.where(y, rng.integers(90, 400, 1000), rng.integers(90, size=1000)),
        "refund": np.where(y & some, rng.gamma(2, 100, 1000), 0),
        "case_opened": np.where(y & some, "2024-01-31", None),
    }
    honest = {
        "strong": 3.3 * y + rng.normal(size=1000),
        "necessary": (y | (rng.random(1000) < 0.03)).astype(int),
        "sufficient": (y & some).astype(int),
    }
    noise = {f"x{place}": rng.normal(size=1000) for place in range(12)}
    dataset = load_table(table.assign(**leaks, **honest, **noise), TableOptions(target="y"))
    assert dataset.details["leaks"] == list(leaks)


@pytest.mark.parametrize("load", [load_breast_cancer, load_iris, load_wine])
@pytest.mark.parametrize("positive", [None, "0"])
def test_an_easy_table_loses_no_column(load, positive):
    options = TableOptions(target="target", positive=positive)
    assert load_table(load(as_frame=True).frame, options).details["leaks"] == []
