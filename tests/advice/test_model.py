import hashlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import skewbench
from skewbench.advice.model import RangeWarning
from skewbench.advice.recipe import STORED_CLASSES
from skewbench.errors import SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.export import export
from skewbench.evaluate.methods.method import load_method
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.methods.task import Task
from skewbench.evaluate.spec import Budget
from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.packing import pack, unpack


@pytest.fixture(scope="module")
def stored(advised, claims, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    result = advised(claims(3000), "rare_event", None, "outcome", capacity="10%", random_folds=True)
    result.model.save(folder)
    return folder


@pytest.fixture(scope="module")
def model(stored):
    return skewbench.load(str(stored))


PAIRS = [(name, "org") for name in CLASSIFIERS]
PAIRS += [("logistic", name) for name, info in METHODS.items() if info.storable and name != "org"]
PAIRS += [("tree", name) for name in ("threshold", "easy_ensemble", "balance_cascade", "spe")]


@pytest.mark.parametrize(("classifier", "method"), PAIRS)
def test_every_pair_is_stored_with_its_scores(draw, classifier, method):
    X, new = (draw(200, 3, -2, seed).to_numpy() for seed in (0, 1))
    entry, chosen = CLASSIFIERS[classifier], load_method(method)
    small = {"n_estimators": 20} if entry.encoding == "native" else {}
    estimator = build(entry.estimator, entry.params | small, random_state=0)
    task = Task(
        X[:, :3],
        X[:, 3].astype(int),
        estimator,
        get_metric("mcc"),
        budget=Budget(max_fits=30, members=2),
    )
    fitted = chosen.fit(task, **chosen.grid(task)[0]).model
    scorer = unpack(pack(export(fitted, task.X), STORED_CLASSES), STORED_CLASSES)
    assert scorer.scores(new[:, :3]) == pytest.approx(ranking_scores(fitted, new[:, :3]), abs=1e-5)
    assert scorer.holds_rows == (classifier in ("knn", "svm_rbf"))
    if (parts := scorer.contributions(new[:, :3])) is not None and not METHODS[method].ensemble:
        assert np.ptp(parts.sum(axis=1) - scorer.scores(new[:, :3])) < 1e-4


@pytest.mark.parametrize(
    ("classifier", "method"),
    [("lightgbm_default", "smote"), ("xgboost_default", "rus"), ("svm_linear", "cost_sensitive")],
)
def test_a_saved_model_is_the_recommended_one(advised, claims, tmp_path, classifier, method):
    remarks = [f"seen by clerk {i % 150} on visit {i}" for i in range(400)]
    frame = claims(400).assign(remark=remarks)
    result = advised(frame, method, classifier, "outcome")
    result.model.save(tmp_path)
    again = skewbench.load(tmp_path)
    assert np.array_equal(again.predict_proba(frame), result.model.predict_proba(frame))
    scored = again.score_rows(frame)
    assert ((scored.probability > again.threshold_) == (scored.label == "Fraud")).all()


def test_every_way_to_pass_rows_gives_the_same(model, stored, claims, tmp_path):
    new = claims(400, 1)
    new.to_csv(tmp_path / "new.csv", index=False)
    expected = model.predict_proba(new)
    assert roc_auc_score(new.outcome == "Fraud", expected[:, 0]) > 0.8
    read = pd.read_csv(tmp_path / "new.csv")
    others = read[read.columns[::-1]], pa.table(new), new.to_dict("list"), new.to_dict("records")
    for rows in (tmp_path / "new.csv", new.astype({"shop": "category"}), *others):
        assert np.array_equal(model.predict_proba(rows), expected)
    for row in (read.iloc[7].to_dict(), new.iloc[7], new[7:8]):
        assert model.predict_proba(row) == pytest.approx(expected[7:8])
    with pytest.raises(SkewbenchError, match="no column names"):
        model.predict(new.to_numpy())


def test_the_folder_has_no_rows_and_needs_no_heavy_library(stored):
    with np.load(next(stored.glob("model-*.npz"))) as arrays:
        assert not any(
            3000 in array.shape or b"C0-" in array.tobytes() for array in arrays.values()
        )
    code = (
        f"import sys, skewbench; model = skewbench.load({str(stored)!r})\n"
        "light = 'sklearn' not in sys.modules\n"
        "model.predict({'amount': 900, 'shop': 'North', 'opened': '2024-03-01', 'age': 30})\n"
        "heavy = 'torch snakemake numba yaml skewbench.evaluate skewbench.bench skewbench.api'\n"
        "print(light, *(name for name in heavy.split() if name in sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"


def test_a_model_file_makes_nothing_but_our_own_parts(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "model")
    content = pack([{"$": "UnexportedModel", "model": "os.system"}, None], {})
    checksum = hashlib.sha256(content).hexdigest()
    (folder / f"model-{checksum[:16]}.npz").write_bytes(content)
    recipe = json.loads((folder / "recipe.json").read_text(encoding="utf-8"))
    (folder / "recipe.json").write_text(json.dumps(recipe | {"model_sha256": checksum}))
    with pytest.raises(SkewbenchError, match="damaged"):
        skewbench.load(folder)


def test_the_top_rows_come_with_reasons_in_the_users_words(model, claims):
    new = claims(500, 1).set_axis(range(1000, 1500))
    table = model.score_rows(new, top=10, reasons=2)
    assert list(table) == ["claim_id", "probability", "label", "rank", "reason_1", "reason_2"]
    assert table.probability.tolist() == sorted(model.predict_proba(new)[:, 0])[::-1][:10]
    first = new.loc[table.index[0]]
    assert table.claim_id.iloc[0] == first.claim_id
    assert {*table.iloc[0, -2:]} == {f"amount = {first.amount:g}", "shop = North"}


def test_a_model_without_reasons_says_so(advised, draw):
    table = advised(draw(300), "org", "tree").model.score_rows(draw(3), reasons=2)
    assert table.reason_1[0].startswith("No reasons: decision tree")


def test_cents_for_euros_get_a_warning_and_fail_the_check(model, claims):
    cents = claims(500, 1).assign(amount=lambda rows: 100 * rows.amount)
    with pytest.warns(RangeWarning, match="'amount' lies far outside"):
        model.predict(cents)
    found = model.check(cents.drop(columns="outcome"))
    assert (found.ok, found.shifted, list(found.promises)) == (False, ["amount"], ["flagged"])


@pytest.mark.parametrize("rows", [20, 300, 20_000])
def test_the_check_is_quiet_on_the_same_population(model, claims, rows):
    for new in (claims(rows, seed) for seed in range(1, 2 if rows > 1000 else 8)):
        assert model.check(new).ok
        assert not model.check(new.assign(opened=new.opened + pd.Timedelta(days=300))).shifted


def test_the_check_sees_new_categories_gaps_and_broken_promises(model, claims):
    new = claims(3000, 1)
    changed = new.assign(shop=new.shop.replace("East", "Web"), age=new.age.where(new.index % 3 > 0))
    assert set(model.check(changed).shifted) == {"shop", "age"}
    found = model.check(new.assign(outcome=new.outcome.sample(frac=1, random_state=0).to_numpy()))
    assert (
        not found.shifted and not found.promises["recall"].kept and found.promises["flagged"].kept
    )
    with pytest.raises(SkewbenchError, match="Unknown label in column 'outcome' 'maybe'"):
        model.check(new.assign(outcome="maybe"))
