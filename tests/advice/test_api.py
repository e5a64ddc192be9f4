import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import skewbench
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


@pytest.fixture(scope="module")
def crossed(draw):
    """A table on which a line has no chance, and its comparison with the default pairs."""
    frame = draw(800).round(1)
    noise = np.random.default_rng(1).normal(0, 0.5, len(frame))
    frame = frame.assign(y=(frame.a * frame.b + noise > 0.5).astype(int))
    return frame, skewbench.compare(frame, "y", progress=False)


def left_out(result):
    cells = result.results.provenance["left_out"]
    return {(cell["classifier"], cell["method"]): cell["reason"] for cell in cells}


def assert_same(one, other, frame):
    pd.testing.assert_frame_equal(one.table, other.table)
    assert one.decision == other.decision
    assert left_out(one) == left_out(other)
    assert one.model.threshold_ == other.model.threshold_
    np.testing.assert_array_equal(one.model.predict_proba(frame), other.model.predict_proba(frame))


def test_the_defaults_find_what_a_line_cannot_and_drop_it_early(crossed):
    result = crossed[1]
    assert result.decision.chosen.classifier != "logistic"
    assert result.table.recommended.sum() == 1 and result.table.score.is_monotonic_decreasing
    assert "What a review catches" in result._repr_html_()
    dropped = left_out(result)
    assert "on 1 of 3 folds" in dropped["logistic", "org"]
    assert "Left out: logistic with org. Clearly behind" in repr(result)
    scored = {pair.key for pair in result.decision.pairs}
    assert ("own", "rare_event") in scored and len(scored) + len(dropped) == 7
    assert result.overrun is None


def test_another_goal_gives_what_a_fresh_run_gives_on_other_cores(crossed):
    frame, result = crossed
    fresh = skewbench.compare(frame, "y", capacity="10%", cores=1, progress=False)
    assert_same(result.decide(capacity="10%"), fresh, frame)


def test_the_race_changes_no_score_and_a_dropped_pair_can_be_picked(crossed, advised):
    frame, result = crossed
    named = advised(frame, "org", "logistic,lightgbm")
    scores = {pair.key: pair.scores for pair in named.decision.pairs}
    assert len(scores) == 2  # a pair that was named is not dropped, however far behind
    for key, expected in scores.items():
        assert result.decide(pick=":".join(key)).decision.chosen.scores == expected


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


def test_an_overrun_is_reported_and_changes_nothing(advised, draw):
    frame = draw(400)
    calm = advised(frame, "org,random_search", GaussianNB())
    late = advised(frame, "org,random_search", GaussianNB(), minutes=1e-6)
    assert_same(calm, late, frame)
    assert "where --minutes was 1e-06" in repr(late)
    assert "--minutes" not in repr(calm)


def test_flaml_counts_fits_so_that_threads_and_the_clock_change_nothing(advised, draw):
    pytest.importorskip("flaml")
    frame = draw(1000, shift=-1)
    one, two = (advised(frame, "org,flaml", max_fits=10, cores=cores) for cores in (1, 2))
    assert_same(one, two, frame)
    rows = two.results.rows.query("method == 'flaml'")
    assert (rows.status == "ok").all() and (rows.fit_seconds > 0).all()


INTERRUPTED = """
import time, pandas, skewbench, sklearn.naive_bayes

class Endless(sklearn.naive_bayes.GaussianNB):
    def fit(self, X, y):
        print("fitting", flush=True)
        time.sleep(600)

frame = pandas.read_csv("rows.csv")
skewbench.compare(frame, "y", classifier=["logistic", Endless()], methods="org", cores=1, out="out")
"""


def test_ctrl_c_waits_for_no_fit_and_a_rerun_resumes(advised, draw, fits, tmp_path, undrawn):
    draw(400).to_csv(tmp_path / "rows.csv", index=False)
    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "fitting\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == -signal.SIGINT
        finally:
            process.kill()
    advised(pd.read_csv(tmp_path / "rows.csv"), "org", out=tmp_path / "out")
    assert len(fits) == 4  # the final model's, and those of its three inner folds


def test_a_large_table_is_compared_on_a_sample_and_fitted_on_every_row(advised, draw, fits):
    frame = draw(20_000)
    result = advised(frame, "org", minutes=0.05)
    assert "compared on 5,000 of its 20,000 rows" in " ".join(result.wording.about["notes"])
    assert result.decision.chosen.counts.rows == 5000
    assert max(fits) == 20_000
    assert result.model.predict_proba(frame)[:, 1].mean() == pytest.approx(frame.y.mean(), rel=0.02)


@pytest.mark.parametrize(
    ("capacity", "share"),
    [("5%", 0.05), (0.05, 0.05), (200, 0.02), ("200/4000", 0.05), ("5 a day", "5/day")],
)
def test_capacity(capacity, share):
    assert Goal(capacity=capacity).name(10_000) == f"recall_at_top:{share}"


def test_a_capacity_for_each_day_needs_dates(advised, claims):
    frame = claims(600)
    with pytest.raises(SkewbenchError, match="needs --time"):
        advised(frame, "org", target="outcome", capacity="1/day")
    result = advised(frame, "org", target="outcome", capacity="1/week", time="opened")
    assert result.decision.metric == "recall_at_top:1/week"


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
