"""A row's answer depends neither on the parts of its file nor on other threads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import skewbench
from skewbench.cli.app import app
from skewbench.data.sources.payments import card_payments

STORED = Path(__file__).parents[1] / "stored/format_3"


@pytest.fixture
def run(monkeypatch):
    def call(*arguments, part_bytes=10**9):
        for module in ("data.files.formats", "advice.model"):
            monkeypatch.setattr(f"skewbench.{module}.PART_BYTES", part_bytes)
        result = CliRunner().invoke(app, list(map(str, arguments)))
        return result.exit_code, result.stdout, sorted(result.stderr.splitlines()), result.exception

    return call


def assert_same_in_parts(run, *arguments):
    whole, divided = (run(*arguments, part_bytes=size)[:3] for size in (10**9, 9000))
    assert whole[0] in (0, 3)
    assert divided == whole


@pytest.fixture(scope="module")
def daily(advised, tmp_path_factory):
    """A model with a history, an amount and a capacity, and later rows in no order."""
    folder = tmp_path_factory.mktemp("daily")
    log = card_payments(rows=3000, days=60, fraud_share=0.05)
    roles = {"time": "timestamp", "entity": "customer_id", "amount": "amount"}
    result = advised(log[:2200], "org", target="fraud", label_delay="2d", capacity="3/day", **roles)
    result.model.save(folder / "model")
    log[:2200].to_csv(folder / "past.csv", index=False)
    new = log[2200:].assign(amount=log.amount.mask(log.index % 50 == 0))
    new.sample(frac=1, random_state=0).to_csv(folder / "new.csv", index=False)
    return folder / "model", folder / "new.csv", "--history", folder / "past.csv"


@pytest.mark.parametrize(
    "command",
    [
        *("predict", "predict --top 2/week --reasons 1", "predict --top 7"),
        "check --json --by channel,amount,timestamp,merchant_id",
    ],
)
def test_history_and_capacity_reach_across_parts(run, daily, command):
    name, *flags = command.split()
    assert_same_in_parts(run, name, *daily, *flags)


@pytest.mark.parametrize("name", ["rare_event", "many_classes_costs"])
def test_tied_rows_rank_alike_in_parts(run, tmp_path, name):
    new = pd.read_csv(STORED / "new.csv")
    pd.concat([new] * (1 + 300 // len(new))).to_csv(tmp_path / "new.csv", index=False)
    assert_same_in_parts(run, "predict", STORED / name, tmp_path / "new.csv", "--top", 25)


def test_check_counts_groups_and_labels_of_all_parts(run, advised, claims, tmp_path):
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        return claims(rows, seed).assign(
            agent=rng.integers(80, size=rows),
            extras=rng.exponential(size=rows) * (rng.random(rows) < 0.2),
            branch=[f"b{number}" for number in rng.integers(30 + 9 * seed, size=rows)],
        )

    advised(table(600, 0), "org", target="outcome", group="agent").model.save(tmp_path / "model")
    new = table(900, 1)
    new.loc[::7, ["agent", "outcome"]] = None
    new.loc[::100, "outcome"] = "Pending"
    new.to_parquet(tmp_path / "new.parquet")
    assert_same_in_parts(run, "check", tmp_path / "model", tmp_path / "new.parquet", "--json")


def test_a_bad_last_row_leaves_no_output(run, daily, tmp_path):
    model, new, *history = daily
    bad = tmp_path / "bad.csv"
    bad.write_text(new.read_text() + "2025-02-28 25:61:00,C1,M1,5,home,online,domestic,0\n")
    (out := tmp_path / "out.csv").write_text("as before")
    for flags in ([], ["--out", out]):
        _, printed, _, error = run("predict", model, bad, *history, *flags, part_bytes=9000)
        assert "Line 802 " in str(error) and not printed
    assert out.read_text() == "as before"
    assert sorted(tmp_path.iterdir()) == [bad, out]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["rare_event", "booster", "many_classes_costs"])
def test_one_fresh_model_on_many_threads(name):
    new = pd.read_csv(STORED / "new.csv")

    def answers(model, row):
        one = new.iloc[row].to_dict()
        table = model.score_rows(new[row:], reasons=1)
        return model.predict_proba(one).tolist(), model.predict(one).tolist(), table.to_csv()

    alone = skewbench.load(STORED / name)
    shared = skewbench.load(STORED / name)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(answers, [shared] * 16, range(16)))
    finally:
        sys.setswitchinterval(interval)
    assert found == [answers(alone, row) for row in range(16)]
    together = alone.predict_proba(new)[:16]
    np.testing.assert_allclose([own[0][0] for own in found], together, rtol=1e-12)
