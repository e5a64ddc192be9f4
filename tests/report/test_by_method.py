"""The held-out report, grouped by method."""

import numpy as np
import pandas as pd
import pytest

from skewbench.bench.report.heldout.figures import bars
from tests.report.conftest import build_report

pytestmark = pytest.mark.usefixtures("undrawn")
NAMES = [f"set{i}" for i in range(16)]
PLAIN_BOOSTING = "classifier == 'boosting' and method == 'org'"


@pytest.fixture
def finding(make_results, tmp_path):
    def build(cells, **options):
        build_report(make_results("heldout", cells, **options), tmp_path)
        return (tmp_path / "report.md").read_text(encoding="utf-8").split("\n## ")[1]

    return build


def test_no_clear_difference_when_there_is_none(finding, make_cells):
    text = finding(make_cells({"org": 0, "rus": 0, "tu_plus": 0}, NAMES[:8]))
    assert "no clear difference among them" in text
    assert "is ahead" not in text


def test_a_rival_that_beats_ours_is_named(finding, make_cells):
    text = finding(make_cells({"org": 0, "smote": 0.1, "tu_plus": 0.05}, NAMES[:8]))
    assert "SMOTE has the best mean rank (1.00)" in text
    assert "SMOTE beats TU+; TU+ is ahead of ORG" in text


def test_merely_moving_the_threshold_gets_no_credit(finding, make_cells):
    text = finding(make_cells({"org": (0, 0.1), "rus": 0.05}, NAMES[:8]))
    assert "At the default threshold, RUS has the best" in text
    assert "At the tuned threshold, ORG has the best" in text


def test_the_headline_comes_from_the_evaluation_half(finding, make_cells, tmp_path):
    cells = make_cells({"org": 0, "tu_plus": 0.1}, NAMES[:10])
    cells |= make_cells({"org": 0.1, "tu_plus": 0}, NAMES[10:])
    halves = {n: {"half": "development" if n in NAMES[:10] else "evaluation"} for n in NAMES}
    text = finding(cells, datasets=halves)
    assert "ORG beats TU+" in text
    assert "On 6 data sets that played no part" in text
    for scope, families in {"evaluation": 6, "development": 10, "all": 16}.items():
        assert set(
            pd.read_csv(tmp_path / f"tables/leaderboard-{scope}-logistic_mcc.csv").families
        ) == {families}


def test_design_sets_alone_carry_a_warning(finding, make_cells):
    cells = make_cells({"org": 0, "tu_plus": 0.1}, NAMES[:6])
    text = finding(cells, datasets={name: {"half": "development"} for name in NAMES})
    assert "Only the evaluation sets are a fair test" in text


def test_related_sets_are_one_family_and_too_few_are_not_ranked(finding, make_cells, tmp_path):
    families = {name: {"family": f"family{i % 2}"} for i, name in enumerate(NAMES)}
    cells = make_cells({"org": 0.1, "tu_plus": 0}, NAMES[:8])
    text = finding(cells, datasets=families, focus="tu_plus")
    assert "Ranks cannot be tested" in text
    assert "ORG is highest" in text and "clearly ahead of the next, TU+" in text
    assert not list(tmp_path.glob("tables/leaderboard*"))
    assert len(pd.read_csv(tmp_path / "tables/focus.csv")) == 8


def test_one_cell(finding, make_cells):
    assert "has no rival" in finding(make_cells({"rus": 0}, ["mine"]))


def test_a_whole_suite(finding, make_cells, tmp_path):
    single = {"org": 0, "rus": 0.01, "smote": 0.02, "random_search": 0.03, "threshold": 0.04}
    gains = single | {"tu_plus": 0.06, "spe": 0.09, "tu_bagging": 0.07}
    names, metrics = NAMES[:8], ("mcc", "average_precision")
    cells = make_cells(gains, names, ("logistic", "tree"), metrics)
    cells |= make_cells({"org": 0.2, "threshold": 0.3}, names, ("boosting",), metrics)
    cells |= make_cells({"org": 0.1}, names, ("forest", "lightgbm"), metrics)
    cells |= make_cells(gains, ["credit_fraud"], ("tree",), metrics[1:])
    cells |= make_cells({"mine": 0.5}, names[:2], ("logistic", "tree"), metrics)
    cells["set0", "tree", "spe", "mcc"] = ("timeout", "Too slow.")
    text = finding(cells, focus="mine")

    def table(name):
        return pd.read_csv(tmp_path / f"tables/{name}.csv")

    ranks = table("leaderboard-all-pooled")
    assert ranks.groupby("group").method.agg(set).to_dict() == {
        "single-model methods": {*single, "tu_plus"},
        "ensembles": {"spe", "tu_bagging"},
    }
    assert set(ranks.families) == {8}
    assert len(list(tmp_path.glob("tables/leaderboard-*.tex"))) == 5
    assert len(list(tmp_path.glob("figures/critical_difference-*.pdf"))) == 5
    board = (tmp_path / "tables/leaderboard-all-pooled.md").read_text("utf-8")
    assert board.count("no score on 1 task") == 1
    assert table("planned_tu_plus-all-pooled").p_holm.tolist() == pytest.approx([4 * 2**-7] * 8)
    assert "That aim is met" in text
    assert set(table("scores-unranked").dataset) == {"credit_fraud"}
    assert table("planned_rare_events").Rival.tolist() == ["SPE"]
    assert len(table("focus")) > 0
    held_out = table("scores-all-mcc").query("classifier == 'tree'").groupby("method").score.mean()
    assert held_out["tu_plus"] - held_out["org"] == pytest.approx(0.06, abs=0.003)
    assert "SPE beats TU bagging" in text
    boosting = np.mean([table(f"scores-all-{m}").query(PLAIN_BOOSTING).score for m in metrics])
    assert f"gradient boosting {boosting:.3f}" in text


def test_in_the_suite_our_whole_model_is_a_reference(finding, make_cells):
    cells = make_cells({"org": 0, "rus": 0.1}, NAMES[:6])
    cells |= {(name, "own", "rare_event", "mcc"): [0.9] * 5 for name in NAMES[:6]}
    text = finding(cells, preset="suite")
    assert "RUS has the best mean rank" in text and "RareEventClassifier 0.900" in text


def test_one_ensemble_is_set_against_one_single_model(finding, make_cells):
    assert "SPE has the best mean rank (1.00): it is ahead of ORG" in finding(
        make_cells({"org": 0, "spe": 0.1}, NAMES[:6])
    )


def test_a_method_that_ran_on_one_half_is_ranked_there(finding, make_cells, tmp_path):
    cells = make_cells({"org": 0, "rus": 0.01}, NAMES)
    cells |= make_cells({"mine": 0.5}, NAMES[7:])
    halves = {n: {"half": "development" if n in NAMES[:10] else "evaluation"} for n in NAMES}
    assert "mine has the best mean rank" in finding(cells, datasets=halves, focus="mine")
    ranks = pd.read_csv(tmp_path / "tables/leaderboard-all-logistic_mcc.csv")
    assert (set(ranks.method), set(ranks.families)) == ({"org", "rus"}, {16})
    assert (
        "on 6 data sets that played no part"
        in (tmp_path / "tables/focus-evaluation-logistic_mcc.tex").read_text()
    )


def test_the_subtitle_speaks_only_of_what_ran(finding, make_cells, tmp_path):
    finding(make_cells({"org": 0, "rus": 0}, ["mine"]), preset="quick")
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "1 data set, 2 methods. ORG is the classifier on the original rows." in page
    assert "Preset" not in page and "Trainable" not in page


@pytest.mark.parametrize("seed", range(8))
def test_a_bar_covers_just_the_neighbours_among_which_none_differ(seed):
    rng = np.random.default_rng(seed)
    ranks = pd.Series(np.sort(rng.integers(2, 14, 7) / 2))
    differ = np.triu(rng.random((7, 7)) < 0.15, 1)
    spans = bars(ranks, lambda a, b: differ[a, b])
    assert spans
    for a, b in zip(*np.triu_indices(7, 1), strict=True):
        between = ranks.between(ranks[a], ranks[b]).to_numpy()
        joined = any(low <= ranks[a] and ranks[b] <= high for low, high in spans)
        assert joined == (not differ[between][:, between].any())
