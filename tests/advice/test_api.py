import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import skewbench
from skewbench.api import comparison
from skewbench.api.goal import Goal
from skewbench.errors import SkewbenchError


@pytest.fixture
def fits(monkeypatch):
    """The rows of each fit of a logistic regression."""
    sizes, fit = [], LogisticRegression.fit

    def counted(self, X, y, sample_weight=None):
        sizes.append(len(y))
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(LogisticRegression, "fit", counted)
    return sizes


def test_the_defaults_find_what_a_line_cannot(draw):
    frame = draw(900).assign(y=lambda t: (t.a * t.b > 1).astype(int))
    result = skewbench.compare(frame, "y", minutes=10, progress=False)
    assert {("own", "rare_event"), ("lightgbm", "org")} <= {p.key for p in result.decision.pairs}
    assert result.decision.chosen.classifier != "logistic"
    assert result.table.recommended.sum() == 1 and result.table.score.is_monotonic_decreasing
    assert "What a review catches" in result._repr_html_()


def test_containers_and_cores_change_nothing(advised, claims, tmp_path):
    frame = claims(500)
    frame.to_csv(tmp_path / "claims.csv", index=False)
    expected = advised(frame, "org,rus", target="outcome").table
    for table in (pl.from_pandas(frame), tmp_path / "claims.csv"):
        pd.testing.assert_frame_equal(
            advised(table, "org,rus", target="outcome", cores=2).table, expected
        )


def test_another_goal_or_call_fits_only_the_final_model(advised, draw, fits, tmp_path, undrawn):
    result = advised(draw(400), "org,class_weight", out=tmp_path)
    fresh = advised(draw(400), "org,class_weight", metric="f2").table
    next(tmp_path.glob("work/fits-*/*")).write_bytes(b"cut short")
    fits.clear()
    pd.testing.assert_frame_equal(result.decide(metric="f2").table, fresh)
    assert len(fits) == 4
    pd.testing.assert_frame_equal(
        advised(draw(400), "org,class_weight", metric="f2", out=tmp_path).table, fresh
    )
    assert 8 < len(fits) <= 11
    assert not advised(
        draw(400, seed=1), "org,class_weight", metric="f2", out=tmp_path
    ).table.equals(fresh)
    assert len(list(tmp_path.glob("work/fits-*"))) == 1


def test_a_pick_overrides(advised, draw):
    result = advised(draw(400), "org,rus", "logistic,tree", pick="tree:rus")
    assert result.decision.chosen.key == ("tree", "rus") and "you picked" in repr(result)
    with pytest.raises(SkewbenchError, match="Choose from logistic:org"):
        advised(draw(400), "org", pick="tree:rus")


def test_a_users_classifier_works_although_it_cannot_be_stored(advised, draw, tmp_path, undrawn):
    frame = draw(400, 3)
    result = advised(frame, "org", GaussianNB())
    assert (result.model.predict(frame) == frame.y).mean() > 0.85
    with pytest.raises(SkewbenchError, match="cannot be stored"):
        result.save(tmp_path)
    assert not list(tmp_path.iterdir())
    both = {"bayes": GaussianNB(), "mine": LogisticRegression(C=1e-3)}
    assert advised(frame, "org", both, out=tmp_path).decision.chosen.classifier == "mine"
    with pytest.raises(SkewbenchError, match="no scikit-learn classifier"):
        advised(frame, "org", GaussianNB)


class Endless(GaussianNB):
    def fit(self, X, y):
        time.sleep(600)


def test_what_time_does_not_allow_is_left_out_and_said(advised, draw, monkeypatch):
    monkeypatch.setattr(comparison, "_PAGE_SECONDS", 0)
    result = advised(draw(300), "org", ["logistic", Endless()], minutes=0.02)
    assert result.table.classifier.tolist() == ["logistic"]
    assert "Left out: Endless with org. Time ran out" in repr(result)


def test_a_large_table_is_compared_on_a_sample_and_says_so(advised, draw):
    result = advised(draw(20_000), "org", minutes=0.1)
    assert "compared on 5,000 of its 20,000 rows" in " ".join(result.wording.about["notes"])
    assert result.decision.chosen.counts.rows == 5000


@pytest.mark.parametrize(
    ("capacity", "share"),
    [("5%", 0.05), (0.05, 0.05), (200, 0.02), ("200/4000", 0.05), ("5 a day", 0.05)],
)
def test_capacity(capacity, share):
    assert Goal(capacity=capacity).name(10_000, 100) == f"recall_at_top:{share}"


def test_a_capacity_for_each_day_needs_dates(advised, claims):
    frame = claims(600)
    with pytest.raises(SkewbenchError, match="needs --time"):
        advised(frame, "org", target="outcome", capacity="1/day")
    result = advised(frame, "org", target="outcome", capacity="1/week", time="opened")
    assert float(result.decision.metric.split(":")[1]) == pytest.approx(300 / 7 / 600, rel=0.02)


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["7", "3"], [2.5, -1.0]])
def test_labels_keep_their_type(advised, draw, labels):
    frame = draw(300, 4).assign(y=lambda t: np.array(labels)[t.y])
    model = advised(frame, "org").model
    assert model.classes_.tolist() == sorted(labels) and model.pos_label_ == labels[1]
    assert (model.predict(frame) == frame.y).mean() > 0.85
    likeliest = model.classes_[model.predict_proba(frame).argmax(axis=1)]
    assert (likeliest == frame.y).mean() > 0.85


def test_a_misspelt_keyword_is_named(advised, draw):
    with pytest.raises(SkewbenchError, match="Did you mean 'positive'"):
        advised(draw(300), "org", postive=1)
