import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skewbench
from skewbench.advice.model import RangeWarning
from skewbench.cli.app import app
from skewbench.data.history.describe import describe
from skewbench.data.sources.payments import card_payments
from skewbench.errors import SkewbenchError

ROLES = {"time": "timestamp", "entity": ["customer_id", "merchant_id"]}
QUICK = {"classifier": "lightgbm_default", "methods": "org", "progress": False, "cores": 1}
LOG = card_payments(1, rows=5000, days=90, fraud_share=0.06)
LAST_DAY = LOG.timestamp.max().normalize()
PAST = LOG[LOG.timestamp < LAST_DAY]
NEW = LOG[LOG.timestamp >= LAST_DAY].drop(columns="fraud")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history") / "model"
    skewbench.compare(PAST, "fraud", label_delay="3d", **ROLES, **QUICK).model.save(folder)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return skewbench.load(folder)


def test_the_stored_model_holds_no_entity(folder, model):
    assert model.recipe.reading.history.uses_labels
    assert not {"customer_id", "merchant_id"} & set(model.encoding.sources)
    text = (folder / "recipe.json").read_text().lower()
    assert not any(name.lower() in text for name in {*LOG.customer_id, *LOG.merchant_id})


def test_new_rows_are_described_as_training_would_have(model):
    options = skewbench.config.tables.TableOptions(target="fraud", label_delay="3d", **ROLES)
    log = skewbench.data.files.load.load_table(LOG, options).log
    trained = describe(model.recipe.reading.history, log).astype(float).loc[NEW.index]
    pd.testing.assert_frame_equal(model.history_features(NEW, history=PAST), trained)


def test_contributions_of_history_go_to_the_tables_own_columns(model):
    chances = model.predict_proba(NEW, history=PAST)
    table = model.contributions(NEW, history=PAST)
    assert table.sum(axis=1).to_numpy() == pytest.approx(np.log(chances[:, 1] / chances[:, 0]))
    assert {"timestamp", "customer_id"} <= set(table) <= {*NEW, "baseline"}
    assert table.customer_id.any() and model.feature_importances_.sum() == pytest.approx(1)
    assert np.array_equal(model.with_history(PAST).predict_proba(NEW), chances)


def test_a_row_scores_alike_alone_in_a_batch_and_within_its_history(model):
    batch = model.predict_proba(NEW, history=PAST)
    assert np.array_equal(model.predict_proba(NEW[::-1], history=LOG.sample(frac=1)), batch[::-1])
    row = NEW.iloc[-1]
    is_theirs = (LOG.customer_id == row.customer_id) | (LOG.merchant_id == row.merchant_id)
    assert np.array_equal(model.predict_proba(row.to_dict(), history=LOG[is_theirs]), batch[-1:])
    stranger = row.to_dict() | {"customer_id": "new", "merchant_id": "new"}
    assert np.array_equal(*(model.predict_proba(stranger, history=h) for h in (LOG, LOG[:0])))


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (None, "Give --history .* 34 days"),
        (PAST[-500:], "too short: .* 34 days .* from 2025-02-25"),
        (PAST[:0], "too short"),
        (PAST[:-200], "stale: it ends at 2025-03-2"),
        (PAST.drop(columns="fraud"), "no labels"),
        (PAST.drop(columns="customer_id"), "In the history: .* 'customer_id'"),
    ],
)
def test_a_history_that_would_skew_the_scores_is_refused(model, history, message):
    with pytest.raises(SkewbenchError, match=message):
        model.predict(NEW, history=history)


def test_a_quiet_spell_can_be_declared_and_holes_are_warned_of(model):
    marker = pd.DataFrame({"timestamp": [LAST_DAY]})
    with pytest.warns(RangeWarning, match="no row from 2025-03-2"):
        model.predict(NEW, history=pd.concat([PAST[:-200], marker]))
    late = PAST.assign(fraud=PAST.fraud.where(PAST.index < 4000))
    with pytest.warns(RangeWarning, match="Labels end at"):
        model.predict(NEW, history=late)


def test_the_command_gives_the_same_scores_and_reasons_in_words(folder, model, tmp_path):
    PAST.to_csv(tmp_path / "past.csv", index=False, sep=";", decimal=",")
    NEW.to_csv(tmp_path / "new.csv", index=False)
    command = ["predict", str(folder), str(tmp_path / "new.csv")]
    command += ["--history", str(tmp_path / "past.csv"), "--reasons", "3", "--out"]
    assert CliRunner().invoke(app, [*command, str(tmp_path / "out.csv")]).exit_code == 0
    scored = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(scored.probability, model.predict_proba(NEW, history=PAST)[:, 1])
    assert scored.customer_id.tolist() == NEW.customer_id.tolist()
    assert scored.reason_1.str.contains(r"of this \w+_id|for this \w+_id").any()
    assert CliRunner().invoke(app, [*command, str(tmp_path / "past.csv")]).exit_code != 0
    assert len(pd.read_csv(tmp_path / "past.csv", sep=";")) == len(PAST)


def test_an_unstated_delay_does_not_flatter():
    """Only the label of a card's last row says anything, and it comes too late to be used."""
    rng = np.random.default_rng(0)
    cards = np.repeat(np.arange(500), 6)
    log = pd.DataFrame({"card": cards, "minute": np.arange(3000), "x": rng.normal(size=3000)})
    log["fraud"] = (rng.random(500) < 0.15)[cards]
    result = skewbench.compare(
        log, "fraud", time="minute", entity="card", metric="roc_auc", **QUICK
    )
    assert result.decision.chosen.score < 0.6


def test_rows_whose_labels_are_too_young_are_only_history():
    said = []
    arguments = QUICK | {"progress": said.append, "classifier": "logistic"}
    result = skewbench.compare(PAST, "fraud", time="timestamp", label_delay="10d", **arguments)
    is_old = PAST.timestamp <= PAST.timestamp.max() - pd.Timedelta("10D")
    assert result.decision.fitted_rows == is_old.sum()
    assert any(f"last {(~is_old).sum()} rows are younger" in line for line in said)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"entity": "customer_id"}, "need --time"),
        (ROLES | {"label_delay": 7}, "needs a unit, as in 7d"),
        (ROLES | {"label_delay": "400d"}, "older than --label-delay"),
        (ROLES | {"entity": "Fraud"}, "cannot be an entity"),
    ],
)
def test_bad_roles_name_their_remedy(arguments, message):
    with pytest.raises(SkewbenchError, match=message):
        skewbench.compare(PAST, "fraud", **arguments, **QUICK)


def test_a_log_needs_no_other_column_and_a_delay_may_be_a_timedelta():
    bare = PAST[["timestamp", "customer_id", "fraud"]]
    roles = {"time": "timestamp", "entity": "customer_id", "label_delay": pd.Timedelta("36h")}
    model = skewbench.compare(bare, "fraud", **roles, **QUICK).model
    assert model.recipe.reading.history.label_delay == 36 * 3600
    assert model.predict_proba(NEW, history=bare)[:, 1].std() > 0
