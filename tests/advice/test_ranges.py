import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom, norm

import skewbench
from skewbench.advice.capacity import draw_lots
from skewbench.advice.ranges import HeldOut, Share
from skewbench.metrics import best_threshold, get_metric


@pytest.mark.parametrize(("hits", "tries", "new"), [(0, 9, 5), (40, 50, 300), (7, 7, 1)])
def test_the_limits_of_a_check_are_scipys(hits, tries, new):
    ends = betabinom.interval(0.95, new, hits + 0.5, tries - hits + 0.5)
    share = Share(value=hits / tries, tries=tries, per_row=1)
    assert share.limits(new, 0.05) == pytest.approx(np.divide(ends, new))


@pytest.mark.parametrize("size", [1, 10])
def test_a_range_holds_as_often_as_it_says(size):
    rng = np.random.default_rng(0)
    units = np.arange(300 * size) // size

    def rows():
        risk = rng.normal(size=300)[units]
        score = risk + rng.normal(size=300)[units] + 0.3 * rng.normal(size=len(units))
        return risk > 0.7, score > 1

    inside = []
    for _ in range(300):
        low, high = HeldOut(*rows(), units).shares()["recall"].range(len(units))
        positive, flagged = rows()
        inside.append(low <= flagged[positive].mean() <= high)
    assert 0.93 <= np.mean(inside) <= 0.98


def width(result, name="recall"):
    return np.ptp(result.decision.shares[name].range(1000))


def test_copies_of_rows_make_no_range_narrower(advised, draw):
    once = draw(1000)
    copies = advised(pd.concat([once] * 4), "org").decision.shares["recall"]
    assert np.ptp(copies.range(4000)) == pytest.approx(width(advised(once, "org")), rel=0.25)


def test_rows_that_are_alike_by_nature_count_one_by_one(advised, draw):
    frame = draw(1000).round(0).astype(int)
    assert advised(frame, "org").decision.shares["recall"].design_effect == 1


def test_luck_in_the_choice_and_a_doubtful_refit_widen_a_range():
    rows = np.arange(1000) < 200, np.arange(1000) % 200 < 100
    plain, lucky, refitted = (
        HeldOut(*rows, **doubt).shares()["recall"].range(1000)
        for doubt in ({}, {"lucky_catches": 20}, {"refit_spread": 0.3})
    )
    assert lucky[0] < plain[0] - 0.05 and lucky[1] <= plain[1]
    assert refitted[0] < plain[0] and refitted[1] > plain[1]


@pytest.mark.parametrize(("precision", "distance"), [(0.9, 2.2), (0.9, 3), (0.5, 1.8)])
def test_a_wanted_precision_is_met_more_often_than_not(precision, distance):
    rng = np.random.default_rng(0)
    y = (np.arange(1000) < 100).astype(int)
    metric = get_metric(f"recall_at_precision:{precision}")
    cuts = np.array([best_threshold(metric, y, rng.normal(distance * y)) for _ in range(200)])
    caught = norm.sf(cuts - distance)
    assert 0.6 < np.mean(caught / (caught + 9 * norm.sf(cuts)) >= precision) < 0.97


def test_a_capacity_is_filled_from_a_leaf_whatever_the_batch(advised, draw, tmp_path):
    def rows(count, seed):
        frame = draw(count, seed=seed)
        return frame.assign(y=(frame.a > 0.85).astype(int))

    result = advised(rows(3000, 0), "org", "tree", capacity="5%", keep="a")
    assert result.decision.chosen.counts.flagged == pytest.approx(150, abs=3)
    assert "by lot" in repr(result) and 0 < result.model.threshold_ < 1
    result.save(tmp_path)
    new = rows(4000, 1)
    flagged = skewbench.load(tmp_path).predict(new)
    assert flagged.mean() == pytest.approx(0.05, rel=0.25) and new.y[flagged == 1].mean() > 0.99
    assert (result.model.predict(new[::-3]) == flagged[::-3]).all()
    new.to_csv(tmp_path / "new.csv", index=False)
    assert (result.model.score_rows(tmp_path / "new.csv").label == flagged).all()
    assert result.model.predict(new.iloc[flagged.argmax()].to_dict()) == 1
    assert result.model.score_rows(new, top=100).label.all()


def test_identical_rows_fill_a_capacity_as_nearly_as_they_can(advised):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.choice(["u", "v"], 3000, p=[0.1, 0.9])})
    frame["y"] = (rng.random(3000) < np.where(frame.a == "u", 0.4, 0.02)).astype(int)
    result = advised(frame, "org", capacity="5%")
    assert (result.model.predict(frame) == (frame.a == "u")).all()
    assert result.decision.chosen.counts.flagged == (frame.a == "u").sum()
    assert "for a capacity of 5%, because many rows are alike" in result.model.warnings_[0]


def test_lots_stay_as_stored_models_know_them():
    columns = {
        "amount": np.array([-0.0, np.nan]),
        "shop": np.array(["north", None], dtype=object),
        "day": np.array(["2024-01-31", "NaT"], dtype="M8[us]"),
    }
    assert draw_lots(columns) == pytest.approx([0.8163262628, 0.4461717839])


def test_many_separate_classes_beat_no_skill(advised):
    y = np.repeat(np.arange(15), 20)
    frame = pd.DataFrame(8 * np.eye(15)[y] + np.random.default_rng(0).normal(size=(300, 15)))
    result = advised(frame.add_prefix("x").assign(y=y), "org,class_weight,rus")
    assert all(pair.beats_no_skill for pair in result.decision.pairs)
