"""The exported graph, in ONNX Runtime, gives what Python gives."""

import json
import os
import re
import subprocess
import sys
import unicodedata
from contextlib import chdir
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from typer.testing import CliRunner

import skewbench
from benchmarks.exported import disagreement, feed, roughened, session
from skewbench.advice.model import Model
from skewbench.advice.recipe import STORED_CLASSES
from skewbench.cli.app import app
from skewbench.data.files.load import load_new_rows
from skewbench.errors import SkewbenchError
from skewbench.evaluate.export import export
from skewbench.models.boosters import LightGBM
from skewbench.models.calibration import Sigmoid, Softmax
from skewbench.models.decision import DecisionRule
from skewbench.models.graph.scorers import REFUSED, TWINS
from skewbench.models.portable import Additive, Derived, PortableModel, Sum, WithDerived

STORED = Path(__file__).parents[1] / "stored"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def claims(rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    shop = rng.integers(70, size=rows)
    region = rng.choice(["North", "South East", "Zürich", ""], rows)
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(3e7, size=rows), "s")
    odds = 1.5 * size + 2 * (shop % 7 == 0) + (region == "North") + (opened.hour < 6) - 3
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(rows) < 0.05, np.nan, (100 * size).round(2)),
            "meter": 1e9 + (size + rng.normal(size=rows)).round(1),
            "balance": rng.integers(-1, 2, rows) * (1 + (odds > -2)),
            "shop": [f"S{code}" for code in shop],
            "region": region,
            "opened": opened,
            "outcome": np.where(rng.random(rows) < expit(odds), "Fraud", "OK"),
            "cause": np.array(["fine", "wear", "leak"])[
                np.digitize(odds + rng.normal(size=rows), [-1.5, 0.3])
            ],
        }
    )


TABLE = claims(900, 0)
X = TABLE.drop(columns=["outcome", "cause"])
NEW = pd.concat([X[:200], roughened(claims(400, 1)[list(X)])])


def fitted(table, target, classifier="logistic", method="org", **options):
    options = {"random_folds": "time" not in options, "cores": 1, "progress": False} | options
    return skewbench.compare(table, target, classifier=classifier, methods=method, **options).model


def columns(model, rows):
    return load_new_rows(rows, model.recipe.reading).columns


def changed(model, scorer=None, rule=None):
    recipe = model.recipe.model_validate(model.recipe.model_dump())
    if rule:
        recipe = recipe.model_copy(update={"rule": rule})
    return Model(recipe, model.encoding, scorer or model.scorer)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.onnx"


@pytest.fixture
def agrees(path):
    def check(model, rows=NEW):
        model.to_onnx(path)
        difference, labels = disagreement(model, path, rows)
        assert difference < 1e-9 and labels == 0

    return check


@pytest.fixture(scope="module")
def blend():
    return fitted(X.assign(y=TABLE.outcome), "y", None, "rare_event", kinds={"shop": "categorical"})


@pytest.fixture(scope="module")
def logistic():
    return fitted(X.assign(y=TABLE.outcome), "y", missing=["-2", "Unknown"])


@pytest.fixture(scope="module")
def many():
    return fitted(X.assign(y=TABLE.cause), "y")


@pytest.mark.parametrize("drop", [[], ["balance"]])
def test_labels_by_amounts(agrees, drop):
    table = X.assign(balance=X.balance.abs(), y=TABLE.outcome)
    agrees(
        fitted(table, "y", amount="balance", cost_false_alarm=table.balance.median() / 5, drop=drop)
    )
    own = skewbench.RareEventClassifier(
        amount="balance", members=["linear"], reading={"drop": drop}
    )
    agrees(own.fit(table[list(X)], table.y))


def test_the_graph_keeps_its_contract(blend, agrees, path):
    assert blend.scorer.rates.columns and blend.encoding.origins
    agrees(blend)
    onnx.checker.check_model(path, full_check=True)
    runtime = session(path)
    assert [(own.name, own.type, own.shape) for own in runtime.get_inputs()] == [
        (name, "tensor(string)" if X[name].dtype == "str" else "tensor(double)", ["rows", 1])
        for name in X
    ]
    assert [own.name for own in runtime.get_outputs()] == ["probabilities", "label"]
    assert json.loads(runtime.get_modelmeta().custom_metadata_map["classes"]) == ["Fraud", "OK"]


def test_a_logistic_model_with_declared_gaps_and_infinity(logistic, agrees):
    odd = NEW.assign(amount=np.inf, region="UNKNOWN ", shop="-2")
    agrees(logistic, pd.concat([NEW, odd]))


def test_many_classes_by_offsets_and_by_costs(many, agrees):
    agrees(many)
    costs = [[0, 1, 2], [40, 0, 9], [9, 3, 0]]
    agrees(changed(many, rule=many.recipe.rule.model_copy(update={"costs": costs})))


@pytest.mark.parametrize(
    "y",
    [TABLE.cause, TABLE.outcome == "OK", (TABLE.outcome != "OK") * 7],
    ids=["many", "bool", "7"],
)
def test_the_estimator(y, agrees):
    rows = X[:400].assign(zone=np.arange(400) % 5).rename(columns={"region": " the  region"})
    model = skewbench.RareEventClassifier(categorical=["zone"], random_folds=True, random_state=0)
    agrees(model.fit(rows, y[:400]), pd.concat([rows, roughened(rows)]))


def test_the_estimator_on_an_array_names_its_inputs_by_position(agrees):
    rows = X[["amount", "balance"]].to_numpy()
    model = skewbench.RareEventClassifier(members=["linear"]).fit(rows, TABLE.outcome)
    agrees(model, pd.DataFrame(rows))


def test_dates_of_any_century_and_the_parts_of_a_time(agrees):
    table = X.assign(y=TABLE.outcome, born=X.opened.to_numpy()[::-1])
    model = fitted(table, "y", time="opened")
    assert {"opened (hour)", "opened (weekday)"} <= set(model.encoding.sources)
    starts = pd.date_range("1890-01-01", "2110-01-01", freq="MS", unit="us")
    moments = starts.append(starts - pd.Timedelta(1, "ms"))
    rows = NEW.sample(len(moments), replace=True, random_state=0)
    agrees(model, pd.concat([rows.assign(born=moments, opened=moments), NEW.assign(born=X.opened)]))


def test_history_is_an_input_and_a_daily_capacity_labels_each_row_alone(path):
    table = X[["amount", "shop", "opened"]].assign(y=TABLE.outcome).sort_values("opened")
    table["opened"] = pd.date_range("2024-01-01", periods=len(table), freq="h")
    table["amount"] = table.amount.abs()
    table.loc[table.shop.isin(["S1", "S2", "S3", "S4"]), "y"] = "Fraud"
    past, new = table[:800], table[800:].drop(columns="y")
    roles = {"time": "opened", "entity": "shop", "label_delay": "1h", "amount": "amount"}
    model = fitted(past, "y", capacity="3/day", missing=["1"], **roles)
    described = model.history_features(new, history=past)
    assert (described == 1).any(axis=None)  # which is a gap only in the table's own columns
    model.to_onnx(path, without_lots=True)
    runtime = session(path)
    chances, _ = runtime.run(None, feed(runtime, new.join(described)))
    assert np.abs(chances - model.predict_proba(new, history=past)).max() < 1e-9
    labels = []
    for place in np.argsort(chances[:, 0] * new.amount.fillna(0)).iloc[[0, 50, 80, 90, -1]]:
        row = new.iloc[[place]]
        past = table[: 800 + place]
        described = model.history_features(row, history=past)
        labels.append(runtime.run(None, feed(runtime, row.join(described)))[1])
        assert labels[-1] == model.predict(row, history=past)
    assert set(np.concatenate(labels)) == {"Fraud", "OK"}


def test_lots_are_refused_unless_they_are_given_up(path):
    table = X[["region", "balance"]].assign(y=TABLE.outcome, zone=np.arange(len(X)) % 37)
    stump = {"stump": RandomForestClassifier(1, max_depth=1, max_features=None)}
    model = fitted(table, "y", stump, capacity="3%")
    with pytest.raises(SkewbenchError, match="--without-lots"):
        model.to_onnx(path)
    model.to_onnx(path, without_lots=True)
    assert disagreement(model, path, table) == (
        pytest.approx(0, abs=1e-9),
        (model.predict(table) == "Fraud").sum(),
    )


def test_values_on_and_beside_every_split(blend, logistic, agrees):
    for model in (blend, logistic):  # of single precision, and of double
        matrix = model.encoding(columns(model, X))
        coded = getattr(model.encoding, "categorical", ())
        booster = LightGBM(coded, n_estimators=10, min_data_per_group=5, min_child_samples=5)
        booster.fit(matrix, (TABLE.outcome == "Fraud").to_numpy(int))
        splits = booster.model_.trees_to_dataframe()
        rows = [NEW]
        for place, name in enumerate(["amount", "meter", "balance"]):
            cuts = splits.threshold[splits.split_feature == f"Column_{place}"].to_numpy(float)
            cuts = cuts[cuts < 1e30]  # without the splits of gaps from values
            if model is logistic:
                centre, spread, *_ = model.encoding.steps[0][:, place]
                cuts = cuts * spread + centre
            else:
                cuts = cuts + dict(model.encoding.origins).get(place, 0)
            sides = [
                np.nextafter(cuts.astype(t), t(s)) for t in (np.float32, float) for s in (-1e9, 2e9)
            ]
            values = np.concatenate([cuts, *sides])
            rows.append(
                X.sample(len(values), replace=True, random_state=0).assign(**{name: values})
            )
        agrees(changed(model, export(booster, matrix)), pd.concat(rows))


def test_derived_columns(blend, agrees):
    matrix = blend.encoding(columns(blend, NEW))
    amount, balance, shop = map(blend.encoding.sources.index, ["amount", "balance", "shop"])
    derived = [
        Derived("difference", amount, balance),
        Derived("ratio", amount, balance),  # which is often 0
        Derived("deviation", amount, shop, np.linspace(-50, 50, 20)),  # fewer than the shops
    ]
    width = matrix.shape[1] + len(derived)
    knots, values = np.array([-300.0, 0, 300]), np.array([-0.2, 0.1, 0.3])
    inner = Additive([knots] * width, [values] * width, np.linspace(-1, 1, width), -2)
    agrees(changed(blend, WithDerived(derived, inner)))


def test_a_score_at_the_threshold_is_not_flagged_and_one_above_it_is(blend, agrees):
    rows = X[:1]
    trees = changed(blend, replace(blend.scorer, inner=blend.scorer.inner.members[0]))
    for model, margin in ((trees, 0), (blend, 1e-12)):
        score = model.raw_scores(columns(model, rows))[0]
        for threshold, label in (
            (score + margin, "OK"),
            (np.nextafter(score - margin, -99), "Fraud"),
        ):
            rule = DecisionRule(calibration=Sigmoid(slope=1, intercept=0), threshold=threshold)
            assert changed(model, rule=rule).predict(rows) == label
            agrees(changed(model, rule=rule), rows)


@pytest.mark.parametrize(
    ("target", "estimator"),
    [
        ("outcome", RandomForestClassifier(150, max_samples=20, random_state=0)),
        ("outcome", MLPClassifier([4], max_iter=5, random_state=0)),
        ("outcome", SVC()),
        ("outcome", LightGBM(n_estimators=2, min_child_samples=5000)),
        ("cause", RandomForestClassifier(10, max_depth=3, random_state=0)),
        ("cause", HistGradientBoostingClassifier(max_iter=3)),
        ("cause", LightGBM(n_estimators=3)),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_other_scorers_alone_and_as_voters(target, estimator, logistic, many, agrees):
    model = logistic if target == "outcome" else many
    matrix = model.encoding(columns(model, X))
    scorer = export(estimator.fit(matrix, pd.factorize(TABLE[target])[0]), matrix)
    agrees(changed(model, scorer))
    votes = Sum([scorer, model.scorer], [0.4, 0.6], link="vote", cut=0.3)
    if target == "cause":
        calibration = Softmax(slope=1, intercepts=[0, 0, 0], padding=0.01)
        return agrees(changed(model, votes, DecisionRule(calibration=calibration, offsets=[0] * 3)))
    calibration = Sigmoid(slope=1, intercept=0, padding=0.01)
    agrees(changed(model, votes, DecisionRule(calibration=calibration, threshold=0.4)))
    for tie in pd.Series(scorer.scores(matrix)).value_counts().loc[lambda n: n > 9].index[:2]:
        rule = DecisionRule(calibration=Sigmoid(slope=1, intercept=0), threshold=tie)
        agrees(changed(model, scorer, rule))


WORDS = {
    "label": ["Straße", "Việt Nam", "ΟΔΟΣ", "Москва", "東京", "한국", "it's a-b", "İzmir", "none"],
    "probabilities": ["7", "-12", "0", "100", "1.5", "x0", "+", "-", "٣"],
    "t0": ["AA", "Aa", "aa", "0263", "263", "B"],
    'a "b"/c.*': ["yes", "no"],
    "地域": ["NA", "EU", "APAC", "\\E(", "%s"],
}


def spellings(word):
    wide = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in word)
    yield from (word, word.upper(), word.lower(), word.title(), wide, wide.upper())
    yield from (unicodedata.normalize("NFD", own) for own in (word, word.upper()))
    yield word.replace("ệ", "ê\u0323").replace("'", "\u2019").replace("-", "\u2212")
    yield from (f"\ufeff \t{word}\xa0\r\n", word.replace(" ", " \u3000 "), "\xad".join(word))
    yield from (start + word for start in ("0", "000", "+", "+00", "-", "-0", "+-0", "++", "é"))
    yield from (word + end for end in (".0", ",00", ".000", ".0.0", "0", ".", " x", "\u0301"))


@pytest.fixture(scope="module")
def spelt():
    """A model of WORDS, and rows with all their spellings."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.choice(words, 400) for name, words in WORDS.items()})
    table.iloc[:2, 0] = ["rare", "rarer"]
    model = fitted(
        table.assign(y=TABLE.outcome[:400]), "y", kinds=dict.fromkeys(WORDS, "categorical")
    )
    assert model.recipe.reading.columns["t0"].kept_apart == ["263", "aa"]
    # Every level gets a weight of its own, so that no wrong code goes unnoticed.
    weights = rng.normal(size=model.scorer.weights[0].shape)
    model = changed(model, replace(model.scorer, weights=[weights]))
    others = ["", "N/A", "NULL", "Missing", "?", "true", "F", "1", "-0", "new", "\x01"]
    rows = []
    for name, words in WORDS.items():
        values = [own for word in words + others for own in spellings(word)]
        rows.append(table.iloc[[5] * len(values)].assign(**{name: values}))
    return model, pd.concat([table, table, table, *rows])


def test_any_names_and_other_spellings_of_a_category(spelt, agrees, path):
    agrees(*spelt)
    assert session(path).get_inputs()[0].name == "label (input)"


def test_every_stored_class_is_exported_or_refused_by_name():
    parts = {"NativeView", "NumericView", "Rates", "Derived", "Words"}  # each has a test here
    models = {kind for name, kind in STORED_CLASSES.items() if name not in parts}
    assert all(issubclass(kind, PortableModel) for kind in models)
    assert models <= TWINS.keys() ^ REFUSED.keys()


@pytest.mark.parametrize(
    ("name", "words"), [("knn", "neighbours"), ("xgboost", "XGBoost"), ("catboost", "CatBoost")]
)
def test_a_scorer_without_an_exact_twin_is_refused(name, words, logistic, path):
    model = changed(logistic, skewbench.load(STORED / "format_2" / name).scorer)
    with pytest.raises(SkewbenchError, match=f"{words}.*--methods rare_event"):
        model.to_onnx(path)
    assert not path.exists()


def test_free_text_is_refused(path):
    with pytest.raises(SkewbenchError, match=r"'remark'.*--drop"):
        skewbench.load(STORED / "format_3/rare_event").to_onnx(path)


def test_the_command_writes_no_other_kind_of_file(logistic, tmp_path, path):
    folder = tmp_path / "advice"
    logistic.save(folder)
    path.write_text("an earlier export")
    assert CliRunner().invoke(app, ["export", str(folder), str(path)]).exit_code == 0
    assert disagreement(logistic, path, NEW) == (pytest.approx(0, abs=1e-9), 0)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    for taken in [folder, *before]:
        result = CliRunner().invoke(app, ["export", str(folder), str(taken)])
        assert "no .onnx file" in str(result.exception)
    assert before == {file: file.read_bytes() for file in folder.iterdir()}


def test_without_the_extra_the_command_says_what_to_install(path):
    script = "import sys; sys.modules['onnx'] = None; from skewbench.cli import main; main()"
    words = [sys.executable, "-c", script, "export", STORED / "format_3/logistic", path]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.strip().endswith('pip install ".[onnx]"')


def examples(language):
    page = (STORED.parents[1] / "docs/deployment.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """A folder with the manual's model, and the probability and label of the manual's row."""
    folder = tmp_path_factory.mktemp("manual")
    table = X[["amount"]].assign(agent=np.where(X.region == "North", "Ann", "Bo"), y=TABLE.outcome)
    model = fitted(table, "y")
    model.save(folder / "results/claims")
    with chdir(folder):
        assert CliRunner().invoke(app, examples("sh")[0].split()[1:]).exit_code == 0
    row = {"amount": 712.5, "agent": "Ann"}
    return folder, model.predict_proba(row)[0, 0], model.predict(row)[0]


def test_the_manuals_calls_agree(manual):
    folder, chance, label = manual
    names = {}
    with chdir(folder):
        exec("".join(code for code in examples("python") if "# file:" not in code), names)
    assert names["probabilities"][0, 0] == pytest.approx(chance) == names["answer"].probability[0]
    assert names["label"][0] == label


def test_the_manuals_service_answers_on_loopback(manual):
    folder, chance, label = manual
    (code,) = (code for code in examples("python") if "# file: service.py" in code)
    (folder / "service.py").write_text(code)
    command = [sys.executable, "service.py", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline().split()[-1])

            def post(body):
                connection = HTTPConnection("127.0.0.1", port, timeout=60)
                connection.request("POST", "/", json.dumps(body))
                with connection.getresponse() as response:
                    return response.status, json.load(response)

            status, (answer,) = post([{"amount": 712.5, "agent": "Ann"}])
            assert (status, answer["label"]) == (200, label)
            assert answer["probability"] == pytest.approx(chance)
            status, answer = post([{"amount": 712.5}])
            assert status == 400 and "lacks 'agent'" in answer["error"]
            (folder / "rows.csv").write_text("amount,agent\n1,Ann\n2,Bo\n")
            assert post("rows.csv")[0] == 400
        finally:
            server.terminate()


SCORE_IN_NODE = """
import { readFileSync } from "node:fs";
import { InferenceSession, Tensor } from "onnxruntime-web";

const session = await InferenceSession.create(readFileSync("model.onnx"));
const inputs = Object.entries(JSON.parse(readFileSync(0, "utf8"))).map(([name, [kind, cells]]) => [
  name,
  new Tensor(kind, kind === "string" ? cells : cells.map(Number), [cells.length, 1]),
]);
const { probabilities, label } = await session.run(Object.fromEntries(inputs));
console.log(JSON.stringify([[...probabilities.data], [...label.data]]));
"""


@pytest.mark.skipif("SKEWBENCH_TEST_NODE" not in os.environ, reason="run by .ci/check-node")
def test_node_gives_the_same_answers(blend, logistic, many, spelt, manual):
    folder = Path(os.environ["SKEWBENCH_TEST_NODE"])
    path = folder / "model.onnx"

    def node(script, given=""):
        words = ["node", "--input-type=module", "--eval", script]
        return subprocess.check_output(words, cwd=folder, input=given, encoding="utf-8")

    for model, rows in [(blend, NEW), (logistic, NEW), (many, NEW), spelt]:
        model.to_onnx(path)
        inputs = {
            name: ["string" if cells.dtype == object else "float64", list(map(str, cells.flat))]
            for name, cells in feed(session(path), rows).items()
        }
        chances, labels = json.loads(node(SCORE_IN_NODE, json.dumps(inputs)))
        assert np.abs(chances - model.predict_proba(rows).ravel()).max() < 1e-9
        assert labels == model.predict(rows).tolist()
    path.write_bytes((manual[0] / "model.onnx").read_bytes())
    printed = node(examples("js")[0])
    assert str(manual[1])[:10] in printed and repr(manual[2]) in printed
