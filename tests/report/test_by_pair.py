"""The held-out report, grouped by whole pair."""

import pandas as pd
import pytest

from tests.report.conftest import build_report

NAMES = [f"set{i}" for i in range(9)]
GAINS = {
    ("own", "rare_event"): 0.05,
    ("lightgbm", "org"): 0.1,
    ("lightgbm", "rus"): 0.0,
    ("lightgbm", "smote"): -0.1,
}


@pytest.fixture
def cells():
    def runs(score):
        times = {"fit_seconds": 1.0, "predict_seconds": 0.5}
        return [{"score": score, "log_loss": 2, "log_loss_calibrated": 1 - score} | times] * 3

    return {
        (name, *key, "average_precision"): runs(0.3 + 0.05 * place + gain)
        for place, name in enumerate(NAMES)
        for key, gain in GAINS.items()
    }


def test_the_page_says_who_won_although_it_is_a_rival(make_results, cells, tmp_path, undrawn):
    build_report(make_results("heldout", cells), tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Of 4 models on 9 data sets, Tuned LightGBM ranks first by average precision" in page
    assert "RareEventClassifier, which ranks second, is clear" in page
    assert "none clearly improves its average precision or calibrated log loss" in page
    remedies = pd.read_csv(tmp_path / "tables/remedies-other-average_precision.csv")
    assert remedies[["method", "verdict"]].to_numpy().tolist() == [["rus", -1], ["smote", -1]]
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


def test_a_helpful_remedy_and_its_limits_are_stated(make_results, cells, tmp_path, undrawn):
    for name in NAMES:
        cells[name, "lightgbm", "tu_plus", "average_precision"] = [0.99] * 3
    results = make_results("heldout", cells)
    results.provenance["cells"]["set2/lightgbm/tu_plus"] |= {"max_fits": 640, "max_seconds": 180.0}
    build_report(results, tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "these clearly help: Tuned LightGBM + TU+ by average precision." in page
    assert "TU+ may use 200 fits (640 fits within 180 seconds on set2)." in page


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


def test_models_of_one_mean_rank_share_first_place(make_results, cells, tmp_path, undrawn):
    for name in NAMES:
        rival = cells[name, "lightgbm", "org", "average_precision"]
        cells[name, "own", "rare_event", "average_precision"] = rival
    build_report(make_results("heldout", cells), tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "share first place by average precision and calibrated log loss" in page
    assert "ranks first" not in page and "ranks second" not in page


def test_a_lead_by_a_measure_that_some_models_lack_is_not_claimed_over_them(
    make_results, cells, tmp_path, undrawn
):
    for name in NAMES:
        key = name, "own", "rare_event", "average_precision"
        cells[key] = [run | {"log_loss_calibrated": None} for run in cells[key]]
    build_report(make_results("heldout", cells), tmp_path)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Of 4 models" in page
    assert "by average precision and calibrated log loss (among the 3 that have it)." in page


def test_a_failure_takes_last_place_and_is_shown(make_results, cells, tmp_path, undrawn):
    for name in NAMES[:3]:
        cells[name, "lightgbm", "org", "average_precision"] = ("failed", "It broke.")
    build_report(make_results("heldout", cells), tmp_path)
    table = pd.read_csv(tmp_path / "tables/leaderboard-other-average_precision.csv")
    assert table.set_index("method")["rank"]["org"] == pytest.approx((3 * 4 + 6) / 9)
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "no score on 3 tasks" in page and "It broke." in page


def test_the_method_in_focus_is_set_against_each_rival(make_results, cells, tmp_path, undrawn):
    build_report(make_results("heldout", cells, focus="rus"), tmp_path)
    assert "beat Tuned LightGBM + random under" in (tmp_path / "report.md").read_text("utf-8")
    table = pd.read_csv(tmp_path / "tables/focus-other-average_precision.csv")
    assert dict(zip(table.method, table.verdict, strict=True)) == {
        "org": -1,
        "rare_event": -1,
        "smote": 1,
    }


def test_rare_sets_lead_and_the_worst_losses_are_shown(make_results, cells, tmp_path, undrawn):
    facts = {
        n: {"half": "evaluation", "positives": 50 if i < 3 else 5} for i, n in enumerate(NAMES)
    }
    build_report(make_results("heldout", cells, datasets=facts), tmp_path)
    _, finding, *rest = (tmp_path / "report.md").read_text("utf-8").split("\n## ")
    assert "on 6 data sets with under 3% positives" in finding
    assert any(part.startswith("With 3% positives or more") for part in rest)
    worst = pd.read_csv(tmp_path / "tables/losses-rare_evaluation.csv").iloc[0]
    assert worst.tolist()[:4] == ["set3; 5 positives", "Tuned LightGBM", 0.55, 0.5]
    assert worst.Shortfall == "9.1%"


def test_the_page_says_what_shaped_our_method(make_results, cells, tmp_path, undrawn):
    real = {"set0": "mammography", "set1": "yeast6"}
    cells = {(real.get(name, name), *rest): runs for (name, *rest), runs in cells.items()}
    build_report(make_results("heldout", cells), tmp_path)
    page = (tmp_path / "report.md").read_text("utf-8")
    assert "the suite's evaluation sets (1 of the 9 here) 3 times" in page
    assert "The suite's evaluation sets were run 3 times before our methods were last" in page
    assert "RareEventClassifier: designed on" in page and "here: yeast6." in page


def test_what_a_user_added_comes_first(make_results, cells, tmp_path, undrawn):
    for name in NAMES:
        cells[name, "own", "mine", "average_precision"] = [0.0] * 3
    define = {"methods": {"mine": {"estimator": "a.B"}}}
    define["datasets"] = {"set8": {"file": "a.csv", "target": "y"}}
    halves = {name: {"half": "evaluation"} for name in NAMES[:8]}
    build_report(make_results("heldout", cells, datasets=halves, define=define), tmp_path)
    top = (tmp_path / "report.md").read_text("utf-8").partition("Of 5 models")[0]
    assert "the method mine and the data set set8" in top
    assert "mine takes place 5 of 5" in top
    assert "set8 (average precision). Tuned LightGBM is highest (0.800)" in top


def test_each_remedy_meets_the_baseline_of_its_own_classifier(
    make_results, cells, tmp_path, undrawn
):
    for name in NAMES:
        cells[name, "lightgbm_default", "org", "average_precision"] = [0.1] * 3
        cells[name, "lightgbm_default", "ros", "average_precision"] = [0.15] * 3
    build_report(make_results("heldout", cells), tmp_path)
    table = pd.read_csv(tmp_path / "tables/remedies-other-average_precision.csv")
    assert dict(zip(table.method, table.verdict, strict=True)) == {"ros": 1, "rus": -1, "smote": -1}
    page = (tmp_path / "report.md").read_text("utf-8")
    assert "SMOTE<br><sub>one-hot, unlike its baseline" in page


def test_a_rival_that_was_left_out_is_named_in_the_finding(make_results, cells, tmp_path, undrawn):
    names = {"classifier": "catboost", "method": "org", "metric": "average_precision"}
    left_out = [names | {"dataset": name, "reason": "Too slow."} for name in NAMES]
    build_report(make_results("heldout", cells, left_out=left_out), tmp_path)
    assert "any score here: Tuned CatBoost." in (tmp_path / "report.md").read_text("utf-8")


def test_the_evaluation_half_gives_the_headline(make_results, cells, tmp_path, undrawn):
    halves = {n: {"half": "evaluation" if i < 4 else "development"} for i, n in enumerate(NAMES)}
    build_report(make_results("heldout", cells, datasets=halves), tmp_path)
    assert "models on 4 data sets that played no" in (tmp_path / "report.md").read_text("utf-8")


@pytest.mark.parametrize(("gain", "verdict"), [(0.1, "clearly ahead of"), (0.001, "with no clear")])
def test_one_data_set_is_judged_by_its_folds(
    gain, verdict, make_results, make_cells, tmp_path, undrawn
):
    metrics = ("average_precision",)
    cells = make_cells({"org": 0, "rus": -0.05}, ["mine"], ("logistic", "lightgbm"), metrics)
    plain = cells["mine", "lightgbm", "org", *metrics]
    for run in plain:
        run["score"] = run["score_tuned"] = run["score"] + 0.05
    noise = [0.01, -0.01, 0.02, -0.02, 0]
    ours = [run["score"] + gain + own for run, own in zip(plain, noise, strict=True)]
    cells["mine", "own", "rare_event", *metrics] = ours
    build_report(make_results("heldout", cells, focus="rare_event"), tmp_path)
    finding = (tmp_path / "report.md").read_text("utf-8").split("\n## ")[1]
    assert f"RareEventClassifier is highest ({sum(ours) / 5:.3f}), {verdict}" in finding
    assert f"the baseline, Tuned LightGBM ({gain:+.3f}," in finding
    assert "rank" not in finding
    assert len(pd.read_csv(tmp_path / "tables/task-mine-average_precision.csv")) == 5
    assert len(pd.read_csv(tmp_path / "tables/focus.csv")) == 4
    board = pd.read_csv(tmp_path / "tables/leaderboard-other-average_precision.csv")
    assert board.method[0] == "rare_event"
