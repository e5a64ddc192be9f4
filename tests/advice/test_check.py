import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import skewbench
from skewbench.advice.shift import ColumnHistogram, Tally


def customers(count, size, seed):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), size)
    age = rng.normal(size=count)[who]
    amount = rng.normal(size=len(who))
    y = (amount + age + rng.normal(size=count)[who] > 2).astype(int)
    return pd.DataFrame({"customer": 1000 * seed + who, "age": age, "amount": amount, "y": y})


def test_new_groups_raise_no_alarm_unless_they_differ(advised):
    model = advised(customers(100, 20, 0), "org", group="customer").model
    for seed in range(1, 6):
        assert model.check(customers(100, 20, seed)).ok
        assert model.check(customers(30, 20, seed).drop(columns="customer")).ok
        assert model.check(customers(8, 300, seed)).ok
    new = customers(100, 20, 9)
    assert model.check(new.assign(age=new.age + 1.5)).shifted == ["age"]
    assert model.check(new.assign(amount=new.amount + 0.4)).shifted == ["amount"]


def shift_from(histogram, new):
    histogram.count(tally := Tally(), pd.Series(new))
    return histogram.shift(tally, None, 0.01)


def shift(kind, old, new):
    histogram = ColumnHistogram.fit(kind, pd.Series(old))
    stored = ColumnHistogram.model_validate_json(histogram.model_dump_json(exclude_none=True))
    found = shift_from(stored, new)
    return found.change if found.is_notable(0.01) else None


@pytest.mark.parametrize(
    ("rows", "levels", "new"), [(500, 200, 2000), (300, 100, 1000), (1500, 300, 30), (200, 15, 900)]
)
def test_many_levels_raise_no_alarm(rows, levels, new):
    rng = np.random.default_rng(0)
    draws = ([rng.integers(levels, size=n).astype(str) for n in (rows, new)] for _ in range(50))
    assert sum(bool(shift("categorical", *both)) for both in draws) <= 1


@pytest.mark.parametrize(("usual", "share"), [(0, 0.08), (0, 0.01), (-1, 0.3)])
def test_the_rest_of_a_mostly_constant_column_is_compared(usual, share):
    rng = np.random.default_rng(0)
    old, same, new = np.where(rng.random((3, 4000)) < share, rng.uniform(500, 5000, 4000), usual)
    assert shift("numeric", old, same) is None
    assert shift("numeric", old, np.where(new == usual, usual, new / 1000))


def test_new_codes_are_found_among_many_rare_ones():
    rng = np.random.default_rng(0)

    def codes(rows, rare):
        drawn = np.where(
            rng.random(rows) < 0.5, *rng.integers([[0], [20]], [[20], [1500]], (2, rows))
        )
        return [f"{'shop' if code < 20 else rare}-{code}" for code in drawn]

    old = codes(6000, "shop")
    assert shift("categorical", old, codes(3000, "shop")) is None
    assert shift("categorical", old, old) is None
    assert "a known but uncommon category in 0%" in shift("categorical", old, codes(3000, "stall"))


def test_a_code_that_was_too_rare_to_store_is_found_when_it_takes_over():
    old, new = np.random.default_rng(0).integers(300, size=(2, 1500)).astype(str)
    new[::5] = "web"
    assert shift("categorical", old, new).startswith("'web' in 20% of the rows, against at most")


@pytest.mark.parametrize(("first", "length", "space"), [(0x430, 4, " "), (0x4E00, 1, "")])
def test_new_words_are_found_in_any_script(first, length, space):
    rng = np.random.default_rng(0)

    def texts(start):
        words = [chr(first + start + place) * length for place in range(15)]
        return [space.join(row) for row in rng.choice(words, (300, 8))]

    assert shift("text", texts(0), texts(0)) is None
    assert "word in" in shift("text", texts(0), texts(15))


def test_the_bin_that_changed_is_named_in_plain_numbers():
    rng = np.random.default_rng(0)
    gappy = np.where(np.arange(4000) < 160, np.nan, rng.exponential(size=4000))
    assert shift("numeric", gappy, rng.exponential(size=20_000)).startswith("missing in 0% of")
    counts = [rng.poisson(rate, 2000).astype(float) for rate in (1, 0.1)]
    assert shift("numeric", *counts).startswith("0 in 9")
    released = ColumnHistogram(kind="numeric", edges=[-5e-324, 0, 1], counts=[0, 50, 950, 0, 0])
    assert shift_from(released, np.zeros(100)).change.startswith("0 in 100%")


def test_nothing_is_stored_that_few_rows_have():
    rng = np.random.default_rng(0)
    names = pd.Series([f"name{row // 4}x" for row in range(400)] + ["usual"] * 5)
    for kind in ("categorical", "text"):
        stored = ColumnHistogram.fit(
            kind, names.str.replace(r"\d", lambda d: "abcdefghij"[int(d[0])], regex=True)
        )
        assert "name" not in stored.model_dump_json() and "usual" in stored.model_dump_json()
    salaries = pd.Series(np.r_[np.zeros(600), rng.lognormal(10, 1, 400).round()])
    stored = ColumnHistogram.fit("numeric", salaries)
    assert set(stored.edges + stored.others.edges) & set(salaries) == {0}


def payments(rows, seed):
    rng = np.random.default_rng(seed)
    amount = rng.normal(size=rows)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(60 * seed + rng.integers(60, size=rows), "D")
    y = (rng.random(rows) < expit(1.8 * amount - 3.5)).astype(float)
    return pd.DataFrame({"amount": amount, "day": day, "y": y})


@pytest.fixture(scope="module")
def reviewing(advised):
    return advised(payments(6000, 0), "org", time="day", capacity="3%").model


@pytest.fixture(scope="module")
def new(reviewing):
    rows = payments(12_000, 1)
    return rows.assign(flagged=reviewing.predict(rows) == 1)


def test_whole_labels_and_a_random_sample_of_them_are_judged(reviewing, new):
    whole = reviewing.check(new)
    assert whole.ok and not whole.label_notes and len(whole.promises) == 4
    sample = reviewing.check(new.assign(y=new.y.where(new.index % 3 == 0)))
    assert sample.ok and len(sample.promises) == 4 and "random sample" in sample.label_notes[0]
    assert "no labels" in reviewing.check(new.drop(columns="y")).label_notes[0]


@pytest.mark.parametrize("others", [np.nan, 0])
def test_labels_of_reviewed_rows_give_precision_and_no_recall(reviewing, new, others):
    found = reviewing.check(new.assign(y=new.y.where(new.flagged, others)))
    assert found.ok and list(found.promises) == ["flagged", "precision"]
    assert found.promises["precision"].achieved == new.y[new.flagged].mean()
    assert "recall is not judged" in json.loads(found.model_dump_json())["notes"][-1]


def test_labels_of_the_very_top_or_of_positives_alone_give_neither(reviewing, new):
    for known in (new.amount.rank(ascending=False) <= 100, new.y == 1):
        found = reviewing.check(new.assign(y=new.y.where(known)))
        assert list(found.promises) == ["flagged"]
        assert "recall and precision are not judged" in found.label_notes[0]


@pytest.mark.parametrize("varies", [False, True])
def test_late_labels_are_judged_on_the_rows_that_are_old_enough(reviewing, new, varies):
    delay = np.random.default_rng(0).gamma(4, 5, len(new)) if varies else 20
    late = new.assign(y=new.y * ((new.day.max() - new.day).dt.days >= delay))
    found = reviewing.check(late)
    assert found.ok and "arrive late" in found.label_notes[0]
    assert found.promises["precision"].achieved == pytest.approx(
        new.y[new.flagged].mean(), abs=0.08
    )


def test_late_labels_without_a_time_give_no_precision(reviewing, new):
    found = reviewing.check(new.drop(columns="day").assign(y=new.y * (new.index % 3 == 0)))
    assert "precision" not in found.promises and "arrive late" in found.label_notes[0]
    assert not found.promises["positives"].kept


def test_a_model_that_stopped_working_is_not_taken_for_late_labels(reviewing, new):
    recent = new.day > new.day.quantile(0.3)
    found = reviewing.check(new.assign(amount=new.amount.mask(recent, -new.amount)))
    assert not found.promises["recall"].kept and not found.promises["precision"].kept


def test_a_recent_fall_in_positives_is_not_excused(reviewing, new):
    is_recent = new.day > new.day.quantile(0.15)
    assert not reviewing.check(new.assign(y=new.y * (~is_recent | (new.index % 3 == 0)))).ok


def test_a_time_that_cannot_be_read_stops_nothing(advised, draw):
    model = advised(draw(600).assign(day=range(600)), "org", time="day").model
    found = model.check(draw(300, seed=1).assign(day=[*map(str, range(299)), "soon"]))
    assert "recall" in found.promises and "not looked for. Row 300" in found.label_notes[0]


def test_a_new_class_is_named_and_the_rest_is_checked(reviewing, new):
    found = reviewing.check(new.assign(y=new.y.mask(new.index < 3, 2).astype(int)))
    assert not found.ok and found.new_classes == {"2": 3} and len(found.promises) == 4


@pytest.mark.parametrize("name", ["logistic", "rare_event", "many_classes"])
def test_a_model_of_format_2_still_checks(name):
    stored = Path(__file__).parents[1] / "stored" / "format_2"
    model = skewbench.load(stored / name)
    found = model.check(stored / "new.csv")
    assert set(found.columns) == set(model.feature_names_in_)
    assert any(promise.startswith("flagged") for promise in found.promises)
