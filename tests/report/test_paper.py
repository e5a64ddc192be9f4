import pandas as pd
import pytest

from skewbench.evaluate.published import CELL, published_scores
from tests.report.conftest import build_report

pytestmark = pytest.mark.usefixtures("undrawn")
VEHICLE = ("vehicle", "svm_rbf")


@pytest.fixture
def page(make_results, tmp_path):
    def build(cells, **options):
        build_report(make_results("paper", cells, **options), tmp_path)
        return (tmp_path / "report.md").read_text(encoding="utf-8")

    return build


def test_every_published_cell_is_shown_with_its_difference(page, tmp_path):
    paper, cells = published_scores(), {}
    for row in paper.drop_duplicates(CELL).itertuples():
        run = {"score": 0.5, "run": 0, "scored_on": row.scored_on}
        cells.setdefault((row.dataset, row.classifier, row.method, row.metric), []).append(run)
    cells[*VEHICLE, "cost_sensitive", "gmean"] = [0.25]
    text = page(cells)
    for source, expected in paper.groupby("source"):
        name = "checkerboards" if source == "figure1" else source
        shown = expected.merge(pd.read_csv(tmp_path / f"tables/{name}.csv"), on=CELL)
        assert len(shown) == len(expected)
        assert shown.difference.tolist() == pytest.approx(0.5 - shown.published_x)
        table = (tmp_path / f"tables/{name}.md").read_text(encoding="utf-8")
        assert "training-set scores" in table.lower()
        assert "may use 200 fits" in table
    assert "0.250<br><sub>ours</sub>" in text
    assert "0.967† (−0.467)" in text  # TU on SMS, at C=100
    assert "0.916† (−0.416)" in text  # RL on Page blocks, with the MLP


def test_the_finding_follows_the_numbers(page):
    scores = {"org": [0.936], "tu": [0.1, 0.94, 0.96], "random_search": [0.97], "tu_plus": [0.963]}
    text = page({(*VEHICLE, method, "gmean"): runs for method, runs in scores.items()})
    assert "TU is above ORG on 1 of 1 (mean difference +0.014)" in text
    assert "+0.014), but by the mean of all runs below it on vehicle" in text
    assert "Random search is above TU+ on 1 of 1 (mean difference +0.007).\n" in text
    assert "1 of the 2 scores" in text
    assert "top 2 of 3 runs" in text


def test_a_finding_that_the_full_budget_reverses_says_so(page):
    def text(tu, random):
        return page(
            {(*VEHICLE, m, "gmean"): [s] for m, s in {"tu": tu, "random_search": random}.items()}
        )

    reversed_ = text(0.94, 0.95)
    assert "20,000 fits, TU is above Random search on vehicle" in reversed_
    assert "With the full budget, TU is highest." in reversed_
    assert "full budget" not in text(0.95, 0.94)


def test_each_distant_published_value_is_listed_once(page, tmp_path):
    scores = {"org": 0.936, "smote": 0.962, "tu": 0.9}
    cells = {(*VEHICLE, method, "gmean"): [score] for method, score in scores.items()}
    cells["retinopathy", "mlp", "org", "roc_auc"] = [0.5]
    assert "1 of the 3 scores" in page(cells)  # SMOTE counts once, by the first table to print it
    far = pd.read_csv(tmp_path / "tables/differences.csv")
    assert far[["method", "source", "published"]].to_numpy().tolist() == [
        ["smote", "table3", 0.935],  # and not Table 5's 0.964
        ["tu", "table3", 0.964],  # three tables print it
    ]
    assert far.difference.tolist() == pytest.approx([0.027, -0.064])


def test_a_caveat_appears_only_with_its_subject(page):
    text = page({("credit_fraud", "tree", "rus", "auprc_trapezoid"): [0.9]})
    assert "flatters a model with few distinct scores" in text
    assert "NearMiss" not in text


def test_retinopathy_says_what_it_is(page, make_results, tmp_path):
    best = {"score": 0.731, "spread": 0.02}
    results = make_results(
        "paper",
        {("retinopathy", "mlp", "org", "roc_auc"): [0.999]},
        datasets={"retinopathy": {"details": {"backbone": "some/net", "images": 1200}}},
        details={"selection": {"retinopathy/mlp": {"metric": "roc_auc", "splits": [[best]]}}},
    )
    results.provenance["classifiers"]["retinopathy/mlp"]["warm"] = True
    build_report(results, tmp_path)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    for words in ("some/net", "1,200 images", "not comparable", "warm-started", "0.731", "0.999 ‡"):
        assert words in text


def test_selection_stands_beside_the_pinned_classifier(page):
    row = {"classifier": "knn", "estimator": "x", "params": {}, "setting": {"n_neighbors": 3}}
    row |= {"rows": 100, "subsampled": True, "score": 0.812, "spread": 0.01, "message": ""}
    selection = {
        "vehicle/selected": {"metric": "gmean", "splits": [[row]]},
        "mine/selected": {"metric": "mcc", "splits": [[{"error": "It ran out of memory."}]]},
    }
    cells = {(*VEHICLE, "org", "gmean"): [0.9], ("mine", "tree", "org", "mcc"): [0.5]}
    text = page(cells, details={"selection": selection})
    for words in ("kNN<br><sub>n_neighbors=3", "0.812", "subsample of 100 rows", "out of memory"):
        assert words in text


@pytest.mark.parametrize("protocol", ["paper", "heldout"])
def test_cells_without_a_score_give_their_reasons(make_results, tmp_path, protocol):
    statuses = {"org": "failed", "rus": "timeout", "smote": "not_applicable"}
    cells = {(*VEHICLE, m, "gmean"): (status, f"Why {m}.") for m, status in statuses.items()}
    cells |= {(name, "tree", "org", "mcc"): ("unavailable", "Use a mirror.") for name in "ab"}
    names = {"dataset": "vehicle", "classifier": "forest", "method": "eus", "metric": "gmean"}
    left_out = [names | {"reason": "Too slow."}]
    build_report(make_results(protocol, cells, left_out=left_out, focus="rus"), tmp_path)
    gaps = pd.read_csv(tmp_path / "tables/gaps.csv").set_index("Status")
    assert list(gaps.index) == ["Failed", "Timed out", "Not applicable", "Left out"]
    page = (tmp_path / "report.md").read_text(encoding="utf-8")
    above_the_data_sets = page.partition("## Data and provenance")[0].lower()
    assert above_the_data_sets.count("unavailable") == 1 and "Unavailable: a and b." in page
    assert "Unavailable. Use a mirror." in page
    assert gaps["Reason and remedy"]["Left out"].startswith("Too slow.")
    assert gaps["Classifiers"]["Left out"] == "random forest"
    assert "No cell has a score" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_focus_on_a_users_method_and_data(page, tmp_path):
    scores = {"org": 0.5, "rus": 0.7, "mine": 0.6}
    page({("own", "forest", m, "savings:1:10"): [s] for m, s in scores.items()}, focus="mine")
    latex = (tmp_path / "tables/focus.tex").read_text(encoding="utf-8")
    assert r"0.600 & 0.500 & \textbf{0.700}" in latex
