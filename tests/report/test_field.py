import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import rankdata

from skewbench.bench.analysis.leaderboard import Board
from skewbench.bench.analysis.ranks import nemenyi
from skewbench.bench.report.diagrams import Diagram, diagram_figure
from tests.report.conftest import build_report

NAMES = [f"set{i}" for i in range(9)]
GAINS = {
    ("own", "rare_event"): 0.05,
    ("lightgbm", "org"): 0.1,
    ("lightgbm", "rus"): 0.0,
    ("lightgbm", "smote"): -0.1,
}


def test_mean_ranks_are_scipys_and_their_intervals_hold_them():
    scores = pd.DataFrame(np.random.default_rng(0).random((12, 5)).round(1) + 0.1)
    table = Board(scores, scores.sum() * 0).table().sort_index()
    assert table["rank"].tolist() == pytest.approx(rankdata(-scores, axis=1).mean(axis=0))
    assert table.win_rate.mean() == pytest.approx(0.5)
    assert (table.rank_low < table["rank"]).all() and (table["rank"] < table.rank_high).all()


@pytest.mark.parametrize("known", [1, 2, 4])
def test_too_few_data_sets_give_no_interval(known):
    scores = pd.DataFrame(np.random.default_rng(0).random((5, 2)), columns=["whole", "part"])
    scores.loc[known:, "part"] = np.nan
    ends = Board(scores, scores.sum() * 0).table().filter(regex="_low|_high")
    assert ends.loc["part"].isna().all() and ends.loc["whole"].notna().all()


def test_missing_the_hard_data_sets_is_no_advantage():
    scores = pd.DataFrame({"whole": [0.9, 0.2, 0.1], "part": [0.8, np.nan, np.nan]})
    assert Board(scores, scores.sum() * 0).table()["rank"].to_dict() == {"whole": 1, "part": 2}


@pytest.fixture
def cells():
    def runs(score):
        times = {"fit_seconds": 1.0, "predict_seconds": 0.5}
        return [{"score": score, "log_loss": 1 - score} | times] * 3

    return {
        (name, *key, "average_precision"): runs(0.3 + 0.05 * place + gain)
        for place, name in enumerate(NAMES)
        for key, gain in GAINS.items()
    }


def test_the_page_says_who_won_although_it_is_a_rival(make_results, cells, tmp_path):
    build_report(make_results("heldout", cells), tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Tuned LightGBM ranks first of 4 models by average precision" in page
    assert "RareEventClassifier, which ranks second" in page
    assert "none clearly helps. These clearly do harm: random undersampling and SMOTE." in page
    for metric in ("average_precision", "log_loss"):
        table = pd.read_csv(tmp_path / f"tables/leaderboard-other-{metric}.csv")
        assert table.method.tolist() == ["org", "rare_event", "rus", "smote"]
        assert table.relative[0] == 1 > table.relative[1] and (table.seconds == 1.5).all()
    assert (tmp_path / "figures/score_against_time-other-average_precision.png").is_file()


def test_the_page_explains_the_names_that_it_uses_and_no_others(
    make_results, cells, tmp_path, undrawn
):
    build_report(make_results("heldout", cells), tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    lines = page.partition("## What the names mean")[2].strip().splitlines()
    names = [line.removeprefix("- ").partition(" is ")[0] for line in lines]
    assert names == ["RareEventClassifier", "SMOTE", "Average precision", "Log loss"]


def test_a_limit_on_time_is_stated(make_results, cells, tmp_path, undrawn):
    results = make_results("heldout", cells)
    results.provenance["cells"]["set2/lightgbm/rus"] |= {"max_fits": 640, "max_seconds": 180.0}
    build_report(results, tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Searches on set2 may be stopped after 180 seconds." in page


def test_missing_a_large_data_set_saves_no_time_and_is_said(make_results, cells, tmp_path, undrawn):
    for (name, _, method, _), runs in cells.items():
        fit = (512 if name == NAMES[0] else 1) * (3 if method == "org" else 1)
        runs[0].update(fit_seconds=fit, predict_seconds=0)
    del cells[NAMES[0], "lightgbm", "org", "average_precision"]
    build_report(make_results("heldout", cells), tmp_path)
    table = pd.read_csv(tmp_path / "tables/leaderboard-other-average_precision.csv")
    assert table.seconds.tolist() == pytest.approx([6, 2, 2, 2])
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Tuned LightGBM (run on 8 only) ranks first" in page


def test_a_failure_takes_last_place_and_is_shown(make_results, cells, tmp_path, undrawn):
    for name in NAMES[:3]:
        cells[name, "lightgbm", "org", "average_precision"] = ("failed", "It broke.")
    build_report(make_results("heldout", cells), tmp_path)
    table = pd.read_csv(tmp_path / "tables/leaderboard-other-average_precision.csv")
    assert table.set_index("method")["rank"]["org"] == pytest.approx((3 * 4 + 6) / 9)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "no score on 3 data sets" in page and "It broke." in page


def test_nemenyis_least_difference_is_demsars():
    assert nemenyi(pd.DataFrame(np.zeros((14, 4)))) == pytest.approx(
        1.25, abs=0.005
    )  # section 3.2.2


@pytest.mark.parametrize("seed", range(8))
def test_no_bar_covers_two_methods_that_differ(seed):
    rng = np.random.default_rng(seed)
    ranks = pd.Series(np.sort(rng.integers(2, 14, 7) / 2), list("abcdefg"))
    differ = np.triu(rng.random((7, 7)) < 0.15, 1)
    differ = pd.DataFrame(differ | differ.T, ranks.index, ranks.index)
    canvas = Figure(layout="constrained")
    diagram_figure("", "", "", [Diagram(ranks, differ)]).draw(canvas)
    bars = [line.get_xdata() for line in canvas.axes[0].lines if line.get_linewidth() == 2.5]
    assert bars
    for bar in bars:
        covered = ranks.index[ranks.between(min(bar), max(bar))]
        assert not differ.loc[covered, covered].any(axis=None)


def test_the_method_in_focus_is_set_against_each_rival(make_results, cells, tmp_path, undrawn):
    build_report(make_results("heldout", cells, focus="rus"), tmp_path)
    assert "random undersampling is number 3 of 4" in (tmp_path / "report.md").read_text("utf-8")
    table = pd.read_csv(tmp_path / "tables/focus-other-average_precision.csv")
    assert dict(zip(table.method, table.verdict, strict=True)) == {
        "org": -1,
        "rare_event": -1,
        "smote": 1,
    }


def test_the_evaluation_half_gives_the_headline(make_results, cells, tmp_path, undrawn):
    halves = {n: {"half": "evaluation" if i < 4 else "development"} for i, n in enumerate(NAMES)}
    build_report(make_results("heldout", cells, datasets=halves), tmp_path)
    assert "On 4 data sets that played no part" in (tmp_path / "report.md").read_text("utf-8")
