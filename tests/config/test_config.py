from pathlib import Path

import pytest

from skewbench.bench.config import halves, load_config
from skewbench.bench.layout import lay_out
from skewbench.config.catalogue import catalogue, suite_names
from skewbench.errors import SkewbenchError
from skewbench.evaluate.published import published_scores
from skewbench.files import read_json


def layout(**raw):
    return lay_out(load_config(raw, Path("/start")))


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_every_published_cell_has_a_counterpart(preset):
    cells = layout(preset=preset).cells
    for cell in published_scores().itertuples():
        assert cell.metric in cells[f"{cell.dataset}/{cell.classifier}/{cell.method}"].metrics


def test_the_paper_preset_is_the_top_5_of_20_and_a_deterministic_method_runs_once():
    budgets = {key: cell.budget for key, cell in layout(preset="paper").cells.items()}
    assert {(b.runs, b.top) for k, b in budgets.items() if k.endswith("/tu")} == {(20, 5)}
    assert budgets["vehicle/svm_rbf/tu"].max_fits == 20_000
    assert budgets["vehicle/svm_rbf/tomek"].runs == 1


def test_names_replace_lists_and_budgets_replace_the_presets_adjustments():
    cells = layout(datasets="vehicle", methods="rus, tu", runs="2", max_fits=50).cells
    budgets = {key: cell.budget for key, cell in cells.items()}
    assert list(budgets) == ["vehicle/svm_rbf/rus", "vehicle/svm_rbf/tu"]
    assert [(b.runs, b.top) for b in budgets.values()] == [(2, 2)] * 2
    assert budgets["vehicle/svm_rbf/tu"].max_fits == 50


def test_a_named_cell_runs_even_where_the_preset_has_none():
    assert "two_gaussians/tree/smote" not in layout().cells
    assert "two_gaussians/tree/smote" in layout(datasets="two_gaussians", methods="smote").cells


def test_a_skipped_cell_is_listed_with_its_reason():
    plan = layout(
        datasets="vehicle", methods="org,eus", adjust=[{"methods": "eus", "skip": "slow"}]
    )
    assert [(cell["method"], cell["reason"]) for cell in plan.left_out] == [("eus", "slow")]
    assert list(plan.cells) == ["vehicle/svm_rbf/org"]


def test_selection_feeds_a_data_set_unless_it_pins_its_classifier():
    assert list(layout(datasets="pima,vehicle", methods="org").cells) == [
        "pima/selected/org",
        "vehicle/svm_rbf/org",
    ]
    assert list(layout(datasets="vehicle", methods="org", classifier="selected").cells) == [
        "vehicle/selected/org"
    ]


def test_command_line_values_are_given_their_types():
    entry = {"estimator": "logistic", "params": {"C": "1e3", "fit_intercept": "false"}}
    config = load_config({"outdir": 2024, "define": {"classifiers": {"mine": entry}}}, Path("/a"))
    assert config.outdir == Path("2024")
    assert config.settings.define.classifiers["mine"].params == {"C": 1000, "fit_intercept": False}


@pytest.mark.parametrize(
    ("raw", "hint"),
    [
        ({"dataset": "vehicle"}, "Did you mean 'datasets'"),
        ({"datasets": "vehicel"}, "Did you mean 'vehicle'"),
        ({"methods": "smoet"}, "Did you mean 'smote'"),
        ({"classifier": "logistc"}, "Did you mean 'logistic'"),
        ({"metric": "gmaen"}, "Did you mean 'gmean'"),
        ({"adjust": [{"max_fit": 20}]}, "Did you mean 'max_fits'"),
        ({"define": {"datasets": {"a": {"file": "a.csv", "targt": "y"}}}}, "Did you mean 'target'"),
        ({"define": {"methods": {"a": {"estimater": "a.B"}}}}, "Did you mean 'estimator'"),
        ({"define": {"method": {}}}, "Did you mean 'methods'"),
        ({"define": {"datasets": {"../a": {"file": "a.csv"}}}}, "pattern"),
        ({"preset": "fast"}, "'quick', 'paper'"),
        ({"runs": 0}, "`runs`.*greater"),
        ({"runs": 2, "top": 5}, "lower `top`"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(raw, hint):
    with pytest.raises(SkewbenchError, match=hint):
        layout(**raw)


def test_the_halves_divide_the_suites_families():
    families = {catalogue()[name]["family"] for name in suite_names()}
    assert [halves()[family] for family in families].count("evaluation") == len(families) / 2


def test_a_users_method_keeps_a_name_that_has_become_built_in():
    own = {"methods": {"rusboost": {"estimator": "a.B"}}}
    (cell,) = layout(datasets="vehicle", methods="rusboost", define=own).cells.values()
    assert (cell.classifier, cell.method_entry.estimator) == ("svm_rbf", "a.B")


def test_the_suite_gives_rivals_equal_means():
    budgets = [c.budget for c in layout(preset="suite").cells.values() if c.dataset == "pima"]
    assert {b.max_fits for b in budgets} == {640}
    assert len({(b.grid_size, b.members) for b in budgets}) == 1


def test_a_presets_ratios_give_way_to_the_users_grid_and_to_held_out_tuning():
    def ratios(**raw):
        return layout(preset="paper", **raw).cells["credit_fraud/tree/smote"].ratios

    assert ratios() == [64, 144, 289]
    assert ratios(grid_size=12) is None
    assert ratios(protocol="heldout") is None


def test_the_field_has_three_folds_just_on_the_largest_data_sets(tmp_path):
    settings = load_config({"preset": "field"}, tmp_path).settings
    stored = read_json(Path(__file__).parents[2] / "reports/field/provenance.json")["datasets"]
    assert {name: settings.dataset_folds(name) for name in stored} == {
        name: 3 if facts["rows"] > 50_000 or name == "portal_rodent_species" else 5
        for name, facts in stored.items()
    }
    assert (
        load_config({"preset": "field", "folds": 2}, tmp_path).settings.dataset_folds("shuttle")
        == 2
    )


def test_cells_of_one_data_set_cannot_have_different_folds(tmp_path):
    with pytest.raises(SkewbenchError, match="name only `datasets`"):
        load_config({"adjust": [{"methods": "rus", "folds": 2}]}, tmp_path)


def test_one_entry_joins_the_leaderboard_under_a_true_name(tmp_path):
    methods = {
        "sampler": {"estimator": "imblearn.over_sampling.SVMSMOTE"},
        "wrapper": {"estimator": "sklearn.multiclass.OneVsRestClassifier"},
        "easy": {"estimator": "imblearn.ensemble.EasyEnsembleClassifier"},
        "whole": {"estimator": "sklearn.naive_bayes.GaussianNB"},
    }
    define = {"methods": methods, "classifiers": {"mine": methods["whole"]}}
    raw = {"preset": "rare", "datasets": "email_spam"}
    ours, more = (lay_out(load_config(r, tmp_path)).cells for r in (raw, raw | {"define": define}))
    added = {key.removeprefix("email_spam/") for key in more.keys() - ours.keys()}
    assert added == {
        *("lightgbm_onehot/sampler", "lightgbm_onehot/wrapper"),
        *("own/easy", "own/whole", "mine/org"),
    }
