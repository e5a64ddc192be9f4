import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from skewbench.bench.analysis.ranking import Ranking, Scores
from skewbench.bench.analysis.significance import (
    FEWEST_UNITS,
    Difference,
    compare,
    friedman,
    holm,
    over_families,
    over_folds,
    wilcoxon,
)


def table(units, gains, seed=0):
    noise = np.random.default_rng(seed).normal(size=(units, len(gains)))
    return pd.DataFrame(noise + gains, columns=list("abcdefghi"[: len(gains)]))


@pytest.mark.parametrize("seed", range(4))
def test_iman_davenport_is_the_two_way_analysis_of_variance_of_the_ranks(seed):
    scores = table(12, [0, 0.3, 0.6, 1], seed).round(0).to_numpy()  # rounded, to have ties
    ranks = stats.rankdata(scores, axis=1)
    between = 12 * ((ranks.mean(axis=0) - 2.5) ** 2).sum()
    within = ((ranks - ranks.mean(axis=0)) ** 2).sum()
    assert friedman(scores) == pytest.approx(stats.f.sf((between / 3) / (within / 33), 3, 33))


def test_friedman_at_its_extremes():
    assert friedman(np.tile([1.0, 2.0, 3.0], (7, 1))) == 0
    assert friedman(np.ones((7, 3))) == 1


@pytest.mark.parametrize("units", [5, 6, 11, 14])
def test_a_clean_sweep_has_the_smallest_p_of_the_exact_test(units):
    p, side = wilcoxon(-np.arange(1.0, units + 1))
    assert (p, side) == (pytest.approx(2.0 ** (1 - units)), -1)
    assert (p < 0.05) == (units >= FEWEST_UNITS)


def test_wilcoxon_drops_zeros_and_rounding_noise():
    differences = np.array([0, 1e-13, 1, 2, -3, 4, 5.0])
    assert wilcoxon(differences)[0] == pytest.approx(stats.wilcoxon([0, 0, 1, 2, -3, 4, 5]).pvalue)
    assert wilcoxon(np.zeros(9)) == (1, 0)


def test_the_verdict_follows_the_ranks_and_not_one_large_difference():
    row = compare({"x": pd.Series([*np.arange(1, 20) / 1000, -5])}).loc["x"]
    assert row.difference < 0 < row.verdict
    assert (row.wins, row.ties, row.losses) == (19, 0, 1)


@settings(max_examples=8)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_equals_statsmodels(p_values):
    expected = multipletests(p_values, method="holm")[1]
    assert holm(np.array(p_values)) == pytest.approx(expected)


def test_ranks_and_pairs_equal_scipy_and_statsmodels():
    scores = table(14, [0, 0.5, 1, 3])
    ranking = Ranking(scores)
    assert ranking.ranks[scores.columns].tolist() == pytest.approx(
        stats.rankdata(-scores, axis=1).mean(axis=0)
    )
    raw = [stats.wilcoxon(scores[a], scores[b]).pvalue for a, b in ranking.pairs.index]
    assert len(raw) == 6
    assert ranking.pairs.p_holm.tolist() == pytest.approx(multipletests(raw, method="holm")[1])
    assert (ranking.verdict("d", "a"), ranking.verdict("a", "d")) == (1, -1)


@pytest.mark.parametrize(("units", "significant"), [(10, False), (11, True)])
def test_36_pairs_need_11_units(units, significant):
    assert Ranking(table(units, np.arange(9) * 100)).pairs.verdict.any() == significant


def test_mean_ranks_are_scipys_and_their_intervals_hold_them():
    scores = pd.DataFrame(np.random.default_rng(0).random((12, 5)).round(1) + 0.1)
    table = Ranking(scores).table.sort_index()
    assert table["rank"].tolist() == pytest.approx(stats.rankdata(-scores, axis=1).mean(axis=0))
    assert table.win_rate.mean() == pytest.approx(0.5)
    assert (table.rank_low < table["rank"]).all() and (table["rank"] < table.rank_high).all()


@pytest.mark.parametrize("known", [1, 2, 5])
def test_too_few_data_sets_give_no_interval(known):
    scores = pd.DataFrame(np.random.default_rng(0).random((6, 2)), columns=["whole", "part"])
    scores.loc[known:, "part"] = np.nan
    ends = Ranking(scores).table.filter(regex="_low|_high")
    assert ends.loc["part"].isna().all() and ends.loc["whole"].notna().all()


def test_intervals_hold_the_truth_although_bad_cases_are_rare():
    rng = np.random.default_rng(0)
    shortfalls = np.linspace(0.03, 0.2, 10)
    held = []
    for _ in range(100):
        found = over_families(pd.DataFrame(1 - rng.exponential(shortfalls, (8, 10))))
        held += list((found.low <= 1 - shortfalls) & (1 - shortfalls <= found.high))
    assert np.mean(held) > 0.94


def test_two_data_sets_give_a_gain_no_interval():
    gain = compare({"x": pd.Series([0.1, 0.3])}).loc["x"]
    assert gain.difference == pytest.approx(0.2) and np.isnan([gain.ci_low, gain.ci_high]).all()


def test_missing_the_hard_data_sets_is_no_advantage():
    scores = pd.DataFrame({"whole": [0.9, 0.2, 0.1], "part": [0.8, np.nan, np.nan]})
    assert Ranking(scores).table["rank"].to_dict() == {"whole": 1, "part": 2}


def test_nemenyis_least_difference_is_demsars():
    ranking = Ranking(pd.DataFrame(np.zeros((14, 4))))
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.005)  # his section 3.2.2


@pytest.mark.parametrize(
    ("values", "shares"), [([0.8, 0.4], [1, 0.5]), ([-0.2, -0.8], [1, 0.25]), ([0, -0.1], [1, 0.9])]
)
def test_the_best_has_a_relative_score_of_one_whatever_its_sign(values, shares):
    names = {"dataset": "x", "task": "x", "entrant": ["a", "b"], "status": "ok"}
    found = Scores.from_cells(pd.DataFrame(names | {"score": values}), "score", {"x": "x"})
    assert found.relative().observed.iloc[0].tolist() == pytest.approx(shares)


def test_intervals_are_students_over_families_and_wider_over_folds():
    values = table(10, [0.3]).a
    plain = Difference(*over_families(values.to_frame()).loc["a"])
    assert plain[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    sizes = {"run": range(10), "n_scored": 20, "n_train": 80}
    level = np.arange(10.0)
    ours, theirs = (pd.DataFrame(sizes | {"score": level + gain}) for gain in (values, 0))
    corrected = over_folds(ours, theirs[::-1], "score")
    assert corrected.mean == pytest.approx(plain.mean)
    widening = (corrected.high - corrected.low) / (plain.high - plain.low)
    assert widening == pytest.approx(np.sqrt(1 + 10 * 20 / 80))


@pytest.fixture
def scores():
    cells = {
        "x1": {"a": 0.5, "b": 0.4, "c": 0.3},
        "x2": {"a": 0.7, "b": "timeout", "c": 0.1},
        "y": {"a": 0.2, "b": 0.6},
        "z": {"a": "failed", "b": "failed", "c": "not_applicable"},
    }
    rows = [
        {"dataset": dataset, "task": dataset, "entrant": method}
        | ({"status": cell} if isinstance(cell, str) else {"status": "ok", "score": cell})
        for dataset, own in cells.items()
        for method, cell in own.items()
    ]
    return Scores.from_cells(
        pd.DataFrame(rows), "score", {"x1": "x", "x2": "x", "y": "y", "z": "z"}
    )


def test_a_family_counts_once_and_a_lost_cell_comes_last(scores):
    means = scores.complete(["a", "b"])
    assert means.to_dict("index") == {
        "x": pytest.approx({"a": 0.6, "b": 0.25}, abs=1e-5),
        "y": pytest.approx({"a": 0.2, "b": 0.6}),
    }
    assert list(Ranking(scores.penalised.loc["x2"]).ranks.index) == ["a", "c", "b"]


def test_a_cell_that_never_ran_is_not_a_failure(scores):
    assert list(scores.complete("abc").index) == ["x"]


def test_no_claim_rests_on_a_rivals_failure(scores):
    assert scores.differences("a", "b")["x"] == pytest.approx(0.1)
    assert scores.differences("b", "a")["x"] == pytest.approx(-0.35, abs=1e-5)
