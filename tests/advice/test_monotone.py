import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from typer.testing import CliRunner

import skewbench
from skewbench.cli.app import app
from skewbench.data.sources.payments import card_payments
from skewbench.errors import SkewbenchError
from skewbench.models.monotone import MonotoneLogistic

pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")

DIRECTIONS = {"debt": 1, "income": -1, "age": 1}
ASKED = {"increasing": ["debt", "age"], "decreasing": "income", "random_folds": True}
FAR = np.array([0, 1e-30, 1e-3, 1e6, 1e12, 9e14])
ROUNDING = 1e-12


def loans(rows, seed):
    """The true risk bends back in debt and income, and falls with age, against what is asked."""
    rng = np.random.default_rng(seed)
    debt, income = rng.lognormal(3, 1, (2, rows))
    age = rng.normal(40, 10, rows)
    region = rng.choice(list("nesw"), rows)
    odds = np.log(debt / income) + np.sin(3 * np.log(debt * income)) - (age - 40) / 10
    frame = pd.DataFrame({"region": region, "debt": debt, "income": income, "age": age})
    frame[["debt", "age"]] = frame[["debt", "age"]].mask(rng.random((rows, 2)) < 0.05)
    return frame.assign(y=(rng.random(rows) < expit(odds + (region == "n") - 3.5)).astype(int))


def estimator(**arguments):
    return skewbench.RareEventClassifier(random_folds=True, random_state=0, **arguments)


def steps(predict, rows, column):
    """How each row's answer moves along the column: over its values, and far beyond them."""
    inside = rows[column].quantile(np.linspace(0, 1, 40))
    grid = np.unique(np.r_[inside, FAR, -FAR])
    swept = rows.iloc[np.arange(20).repeat(len(grid))].assign(**{column: np.tile(grid, 20)})
    return np.diff(np.asarray(predict(swept)).reshape(20, -1))


def worst_step(model, rows, directions=DIRECTIONS, place=1):
    def chances(swept):
        return model.predict_proba(swept)[:, place]

    return min((sign * steps(chances, rows, name)).min() for name, sign in directions.items())


PAIRS = [
    (None, "rare_event"),
    ("logistic", "org"),
    ("logistic", "easy_ensemble"),
    ("lightgbm_default", "rus"),
    ("lightgbm_small", "smote"),
    ("xgboost_default", "org"),
    (DecisionTreeClassifier(max_depth=5), "class_weight"),
]


@pytest.mark.parametrize(("seed", "pair"), list(enumerate(PAIRS)))
def test_a_stored_model_never_moves_against_a_direction(advised, tmp_path, seed, pair):
    advised(loans(400, seed), pair[1], pair[0], **ASKED).model.save(tmp_path)
    model = skewbench.load(tmp_path)
    rows = loans(200, 99)
    assert worst_step(model, rows) > -ROUNDING
    assert steps(lambda swept: model.predict_proba(swept)[:, 1], rows, "debt").max() > 0.01


def test_the_sweep_catches_a_free_model(advised):
    model = advised(loans(400, 0), "org", random_folds=True).model
    assert worst_step(model, loans(200, 99)) < -0.01


@pytest.mark.parametrize("members", [["deep"], ["linear"], ["deep", "shallow", "linear"]])
def test_every_member_keeps_to_it(members):
    rows = loans(1200, len(members[0]) + len(members))
    # The rarer label sorts first, and the directions are its.
    y = np.where(rows.pop("y"), "bad", "good")
    model = estimator(monotonic_cst=DIRECTIONS, members=members).fit(rows, y)
    assert worst_step(model, loans(200, 99).drop(columns="y"), place=0) > -ROUNDING
    assert roc_auc_score(y, model.predict_proba(rows)[:, 1]) > 0.75


@pytest.mark.parametrize("signs", [[1, -1, 0], [1, 0, 0], [0, -1, 0], [1, 1, 0]])
def test_derived_columns_keep_to_it(signs, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.lognormal(0, 2, (2500, 3)), columns=list(DIRECTIONS))
    y = rng.random(2500) < np.where(rows.debt > 8 * rows.income, 0.5, 0.01)
    rows.iloc[:3, :2] = [0, 0], [1, 0], [np.nan, 1]
    model = estimator(monotonic_cst=signs, members=["shallow", "linear"]).fit(rows, y)
    assert any(" / " in name and "age" not in name for name in model.derived_) == (signs[1] < 1)
    assert worst_step(model, rows, dict(zip(rows, signs, strict=True))) > -ROUNDING

    model.to_onnx(tmp_path / "model.onnx")
    session = pytest.importorskip("onnxruntime").InferenceSession(tmp_path / "model.onnx")
    new = pd.concat([rows[:50], -rows[:50], rows[:50] * [1, -1, 1]])
    (given,) = session.run(["probabilities"], {name: new[[name]].to_numpy() for name in new})
    assert given == pytest.approx(model.predict_proba(new), abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"monotonic_cst": {"region": 1}}, "read as a category"),
        ({"monotonic_cst": {"dept": 1}}, "Did you mean 'debt'"),
        ({"monotonic_cst": {"debt": 2}}, "must be 1, -1 or 0"),
        ({"monotonic_cst": {"debt": 1, 1: -1}}, "two directions"),
        ({"monotonic_cst": [1, 0]}, "each of the 4 columns"),
        ({"monotonic_cst": {"income": -1}, "amount": "income"}, "it is the amount"),
    ],
)
def test_the_estimator_refuses_what_cannot_hold(arguments, message):
    rows = loans(200, 0)
    with pytest.raises(SkewbenchError, match=message):
        estimator(**arguments).fit(rows.drop(columns="y"), rows.y)


def test_the_estimator_refuses_many_classes():
    rows = loans(200, 0)
    with pytest.raises(SkewbenchError, match="With 4 classes"):
        estimator(monotonic_cst=[1]).fit(rows[["debt"]], rows.region)


def test_a_direction_holds_through_history_and_the_expected_saving(advised):
    log = card_payments(1, rows=2500, days=40, fraud_share=0.08)
    past = log[:-100]
    roles = {"time": "timestamp", "entity": "customer_id", "amount": "amount"}
    model = advised(past, "org", "lightgbm_small", "fraud", increasing="amount", **roles).model
    assert any(own.column == "amount" for own in model.recipe.reading.history.features)
    # At one instant, no row is in the past of another.
    new = log[-100:].assign(timestamp=log.timestamp.iloc[-100])
    for answer in ("probability", "expected_saving"):
        moves = steps(lambda rows, a=answer: model.score_rows(rows, history=past)[a], new, "amount")
        assert moves.min() > -ROUNDING and moves.max() > 0


def test_without_a_binding_sign_the_logistic_fit_is_scikit_learns(draw):
    rows = draw(500).to_numpy()
    X, y, weight = rows[:, :3], rows[:, 3], np.linspace(0.5, 2, 500)
    theirs = LogisticRegression(C=0.1, tol=1e-8).fit(X, y, weight)
    ours = MonotoneLogistic([1, 0, 0], C=0.1).fit(X, y, weight)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=1e-4)


def test_the_command_names_the_pairs_that_cannot_keep_to_it(tmp_path):
    loans(300, 0).to_csv(tmp_path / "loans.csv", index=False)
    command = [
        "compare",
        str(tmp_path / "loans.csv"),
        "--target",
        "y",
        "--out",
        str(tmp_path / "o"),
    ]
    command += ["--increasing", "debt,age", "--decreasing", "Income", "--cores", "1"]
    command += ["--classifier", "logistic,knn", "--methods", "org,rusboost"]
    output = CliRunner().invoke(app, command).output
    assert "Left out: knn with org and rusboost. Such a model cannot keep to" in output
    report = (tmp_path / "o" / "report.md").read_text(encoding="utf-8")
    assert "never falls when a row has more of 'debt', 'age'" in report
    assert (tmp_path / "o" / "figures" / "effects.png").is_file()
    assert worst_step(skewbench.load(tmp_path / "o"), loans(200, 99)) > -ROUNDING


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"increasing": "region"}, "'region' cannot have a direction: it is read as a category"),
        ({"increasing": "note", "kinds": {"note": "text"}}, "read as text"),
        ({"increasing": "day"}, "read as a date"),
        ({"increasing": "dept"}, "Unknown column 'dept'. Did you mean 'debt'"),
        ({"increasing": "debt", "decreasing": "debt"}, "both increasing and decreasing"),
        ({"increasing": "debt", "drop": "debt"}, r"'debt' is not a feature \(dropped\)"),
        ({"increasing": "debt", "target": "region"}, "With 4 classes"),
        ({"decreasing": "income", "amount": "income"}, "it is the amount"),
        ({"increasing": "debt", "classifier": "knn"}, "No pair is left to compare"),
        ({"increasing": "debt", "classifier": "logistic,knn", "pick": "knn"}, "knn is left out"),
    ],
)
def test_what_cannot_hold_is_refused(advised, arguments, message):
    rows = loans(200, 0).assign(note=lambda rows: "a note on " + rows.region)
    rows["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.index % 50, "D")
    with pytest.raises(SkewbenchError, match=message):
        advised(rows, "org", random_folds=True, **arguments)
