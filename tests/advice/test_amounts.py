"""Amounts at stake and a capacity per period, against plain loops."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

import skewbench
from skewbench import RareEventClassifier
from skewbench.cli.app import app
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.run import evaluate
from skewbench.evaluate.spec import Budget, RunSpec
from skewbench.evaluate.split import Split, make_splits, outer_folds
from skewbench.review import Quota

PERIODS = {
    "hour": lambda t: (t.date(), t.hour),
    "day": lambda t: t.date(),
    "week": lambda t: t.isocalendar()[:2],
    "month": lambda t: (t.year, t.month),
    "year": lambda t: t.year,
}


def payments(rows=3000, seed=0, days=30):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=rows)
    seconds = np.sort(rng.integers(0, days * 86_400, rows))
    return pd.DataFrame(
        {
            "payment_id": [f"P{seed}-{row}" for row in range(rows)],
            "ts": pd.Timestamp("2024-12-20") + pd.to_timedelta(seconds, "s"),
            "risk": risk,
            "paid": rng.lognormal(4, 1.2, rows).round(2),
            "y": (rng.random(rows) < expit(2 * risk - 4)).astype(int),
        }
    )


def best_of_each(keys, values, count):
    """The positions of the `count` highest values of each key, the earliest key first."""
    groups = defaultdict(list)
    for position, key in enumerate(keys):
        groups[key].append(position)
    ranked = (sorted(groups[key], key=lambda row: -values[row]) for key in sorted(groups))
    return [row for rows in ranked for row in rows[:count]]


@pytest.fixture(scope="module")
def daily(advised):
    given = {"time": "ts", "amount": "paid", "capacity": "5/day", "label_delay": "3d"}
    return advised(payments(), "org", **given)


@pytest.fixture(scope="module")
def new():
    return payments(1500, seed=1, days=15)


@pytest.mark.parametrize("period", PERIODS)
def test_top_keeps_the_best_of_each_calendar_period(daily, new, period):
    saving = daily.model.predict_proba(new)[:, 1] * new.paid.to_numpy()
    expected = best_of_each(map(PERIODS[period], new.ts), saving, 3)
    top = daily.model.score_rows(new, top=f"3/{period}")
    assert top.index.tolist() == expected
    assert top.expected_saving.to_numpy() == pytest.approx(saving[expected])
    ranks = top.groupby(top.ts.map(PERIODS[period])).cumcount() + 1
    assert top["rank"].tolist() == ranks.tolist()


def test_periods_before_1970_are_calendar_periods_too():
    dates = np.random.default_rng(0).uniform(-3e7, 3e7, 300)
    moments = [datetime.fromtimestamp(date, UTC) for date in dates]
    for period, key in PERIODS.items():
        found = Quota(count=1, period=period).periods(dates)
        assert (pd.factorize(found)[0] == pd.factorize(pd.Series(map(key, moments)))[0]).all()


def test_the_stored_model_flags_the_capacity_in_each_day(daily, new, tmp_path):
    daily.save(tmp_path)
    model = skewbench.load(tmp_path)
    saving = model.score_rows(new).expected_saving.to_numpy()
    expected = best_of_each(new.ts.dt.date, saving, 5)
    assert np.flatnonzero(model.predict(new)).tolist() == sorted(expected)


def test_a_single_row_or_one_without_a_time_must_pass_the_threshold(daily, new):
    model = daily.model
    passes = model.score_rows(new).expected_saving > model.threshold_
    assert passes.mean() == pytest.approx(0.05, abs=0.02)
    for row in (passes.idxmax(), passes.idxmin()):
        assert model.predict(new.loc[row].to_dict()).tolist() == [passes[row]]
    undated = new.assign(ts=new.ts.mask(new.index > 0))
    table = model.score_rows(undated)
    assert (table.label == (table.expected_saving > model.threshold_)).all()
    with pytest.raises(SkewbenchError, match="needs a date in 'ts' for every row"):
        model.score_rows(undated, top="5/day")


def test_ties_do_not_follow_the_order_of_the_rows(advised):
    def coarse(frame):
        return frame.assign(risk=frame.risk.round(), ts=frame.ts.dt.floor("D")).drop(columns="paid")

    model = advised(coarse(payments()), "org", time="ts", capacity="5/day").model
    new = coarse(payments(600, seed=1, days=6))
    shuffled = new.sample(frac=1, random_state=0)
    for top in (None, 20, "5/day"):
        first, second = (model.score_rows(rows, top=top).sort_index() for rows in (new, shuffled))
        pd.testing.assert_frame_equal(first, second)
    assert set(pd.Series(model.predict(new)).groupby(new.ts).sum()) == {5}


def held_out(frame, metric, method="org", protocol="heldout", folder=None, **roles):
    data = Dataset.from_frame(frame, "y", drop=["payment_id"], **roles)
    spec = RunSpec(
        protocol=protocol,
        dataset="payments",
        classifier="logistic",
        method=method,
        metrics=[metric, "mcc"],
        seed=0,
        budget=Budget(grid_size=2, max_fits=20),
        inner_folds=2,
        classifier_entry=CLASSIFIERS["logistic"],
    )
    splits = list(make_splits(data, None, outer_folds(data, None, protocol, 3, 1, 0)))
    if folder:
        for split in splits:
            split.save(folder / "split.npz")
            yield evaluate(spec, 0, Split.load(folder / "split.npz"))
    else:
        yield from (evaluate(spec, run, split) for run, split in enumerate(splits))


@pytest.mark.parametrize("method", ["org", "rus", "threshold"])
def test_the_workflow_scores_what_a_loop_saves(method, tmp_path):
    frame = payments()
    roles = {"time": "ts", "amount": "paid", "folder": tmp_path}
    for outcome in held_out(frame, "amount_saved:8", method, **roles):
        tested = outcome.predictions[0]
        saved = lost = 0
        for row, probability in zip(tested["row"], tested["calibrated"], strict=True):
            lost += frame.y[row] * frame.paid[row]
            if probability * frame.paid[row] > 8:
                saved += frame.y[row] * frame.paid[row] - 8
        assert outcome.rows[0]["score"] == pytest.approx(saved / lost)


@pytest.mark.parametrize("metric", ["amount_saved:0:4/day", "recall_at_top:30/week"])
def test_a_period_at_the_edge_of_a_fold_has_one_capacity(metric):
    frame = payments()
    count, period = metric.rpartition(":")[2].split("/")
    keys = frame.ts.map(PERIODS[period])
    flagged, tested, folds = Counter(), Counter(), Counter()
    for outcome in held_out(frame, metric, time="ts", amount="paid"):
        own = outcome.predictions[0]
        flagged.update(keys[own["row"][own["flagged_tuned"]]])
        tested.update(keys[own["row"]])
        folds.update(set(keys[own["row"]]))
    assert max(folds.values()) == 2
    for key, rows in tested.items():
        due = int(count) * rows / Counter(keys)[key]
        assert due - folds[key] < flagged[key] <= np.ceil(due)


def test_a_sample_gets_its_part_of_each_capacity():
    table = np.arange(10_000) * 864.0  # 100 rows on each of 100 days
    places = Quota(count=4, period="day").places(table[::10], table)[1]
    assert places.sum() == 40
    assert places.max() == 1


@pytest.mark.parametrize(
    ("metric", "others", "words"),
    [
        ("amount_saved", {}, "`amount`"),
        ("amount_saved:0:5/day", {"amount": "paid"}, "holds dates"),
        ("amount_saved", {"amount": "paid", "protocol": "paper"}, "held-out"),
    ],
)
def test_a_metric_without_its_columns_costs_no_other_score(metric, others, words):
    refused, other = next(held_out(payments(600), metric, **others)).rows
    assert refused["status"] == "not_applicable"
    assert words in refused["message"]
    assert other["status"] == "ok"


def test_the_cost_of_a_review_is_the_threshold(daily, new):
    result = daily.decide(cost_false_alarm=8)
    table = result.model.score_rows(new)
    assert result.model.threshold_ == 8
    assert table.expected_saving.tolist() == pytest.approx(table.probability * new.paid - 8)
    assert (table.label == (table.expected_saving > 0)).all()
    caught = result.decision.amount
    assert f"leaves {caught.caught - 8 * caught.reviews:,.0f} saved" in repr(result)
    assert caught.caught > caught.by_largest


def test_a_capacity_and_a_cost_both_hold(daily, new):
    table = daily.decide(cost_false_alarm=30, capacity="5/day").model.score_rows(new)
    expected = best_of_each(new.ts.dt.date, table.expected_saving, 5)
    paying = sorted(row for row in expected if table.expected_saving[row] > 0)
    assert np.flatnonzero(table.label).tolist() == paying
    assert 0 < len(paying) < len(expected)


def test_costs_of_mistakes_go_with_a_capacity_per_period(advised, new):
    result = advised(
        payments(), "org", time="ts", cost_false_alarm=1, cost_miss=2, capacity="5/day"
    )
    table = result.model.score_rows(new)
    expected = best_of_each(new.ts.dt.date, table.probability, 5)
    paying = sorted(row for row in expected if table.probability[row] > 1 / 3)
    assert np.flatnonzero(table.label).tolist() == paying
    counts = result.decision.chosen.counts
    saved = (2 * counts.caught - counts.false_alarms) / (2 * counts.positives)
    assert result.decision.chosen.score == pytest.approx(saved, abs=0.02)


@pytest.mark.parametrize(("capacity", "share"), [(None, 0.068), ("2%", 0.02)])
def test_amounts_alone_do_not_flag_every_row(daily, new, capacity, share):
    result = daily.decide(capacity=capacity)
    assert result.model.predict(new).mean() == pytest.approx(share, rel=0.35)
    assert ("as many rows are reviewed as are positive" in repr(result)) == (capacity is None)


def test_the_amounts_choose_the_model(advised):
    """A tree finds the many small frauds, and only a line finds the few large ones."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 21))).add_prefix("x")
    is_large = rng.random(3000) < 0.5
    is_fraud = np.where(is_large, frame.iloc[:, 1:].sum(axis=1) > 7, frame.x0.abs() < 0.3)
    frame = frame.assign(paid=np.where(is_large, 1000, 1), y=is_fraud.astype(int))
    given = {"classifier": "logistic,tree", "random_folds": True, "capacity": "6%"}
    by_count, by_amount = (
        advised(frame, "org", amount=amount, **given).decision for amount in (None, "paid")
    )
    assert (by_count.chosen.classifier, by_amount.chosen.classifier) == ("tree", "logistic")
    line, tree = (pair.standing for pair in by_amount.pairs)
    assert line.clearly_beats(tree)


def test_no_gain_on_the_largest_amounts_is_a_warning(advised):
    frame = payments(1000).assign(paid=lambda t: t.paid + 1e5 * t.y)
    result = advised(frame, "org", amount="paid", drop="paid", time="ts", capacity="20%")
    assert any("no more than reviewing the largest" in text for text in result.model.warnings_)


def test_gaps_count_as_usual_and_refunds_as_nothing(daily, new):
    rows = new[:4].assign(paid=[np.nan, 0, -50, 50], risk=3.0)
    table = daily.model.score_rows(rows)
    usual = float(f"{payments().paid.median():.2g}")
    assert table.expected_saving.tolist() == pytest.approx(table.probability * [usual, 0, 0, 50])
    assert table.label.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("paid", "others"),
    [(np.arange(1, 601), {}), (25.0, {}), (np.arange(600) % 7 + 1.0, {"drop": "paid"})],
    ids=["like a row counter", "constant", "dropped"],
)
def test_an_amount_that_would_be_set_aside_decides_all_the_same(advised, paid, others):
    frame = payments(600).drop(columns="ts").assign(paid=paid)
    model = advised(frame, "org", amount="paid", random_folds=True, **others).model
    table = model.score_rows(frame)
    assert table.expected_saving.tolist() == pytest.approx(table.probability * frame.paid)
    with pytest.raises(SkewbenchError, match=r"lack.* 'paid'"):
        model.predict(frame.drop(columns="paid"))


@pytest.mark.parametrize(
    ("change", "others", "words"),
    [
        ({}, {"cost_miss": 5}, "either --amount or --cost-miss"),
        ({}, {"precision": 0.9}, "either --amount or --precision"),
        ({}, {"metric": "f1"}, "either --amount or --metric"),
        ({}, {"cost_false_alarm": -1}, "0 or more"),
        ({}, {"amount": None, "metric": "amount_saved"}, "Give --amount"),
        ({}, {"amount": "payd"}, "paid"),
        ({}, {"amount": "payment_id"}, "payment_id"),
        ({}, {"group": "paid"}, "no other role"),
        ({}, {"time": "ts", "capacity": "500/day"}, "covers all rows"),
        ({"paid": lambda t: -t.paid}, {}, "mostly negative"),
        ({"paid": lambda t: t.paid * t.y}, {}, "gives the target away"),
        ({"paid": lambda t: t.paid + 1e6 * t.y}, {}, "give it to --keep"),
        ({"y": np.arange(600) % 3}, {}, "no one positive class for --amount"),
    ],
)
def test_refusals(advised, change, others, words):
    with pytest.raises(SkewbenchError, match=words):
        advised(payments(600).assign(**change), "org", **{"amount": "paid"} | others)


def test_check_leaves_out_young_labels_and_counts_the_amount(daily, new):
    is_old = new.ts <= new.ts.max() - pd.Timedelta("3D")
    unsettled = new.assign(y=new.y * is_old)
    found = daily.model.check(unsettled)
    assert (found.too_recent, found.labelled) == ((~is_old).sum(), is_old.sum())
    assert found.label_notes == [
        f"Left out: {found.too_recent} labels younger than the label delay, counted back from the "
        "latest row."
    ]
    old = new.assign(flag=daily.model.predict(new))[is_old]
    largest = old.iloc[best_of_each(old.ts.dt.date, old.paid.to_numpy(), 5)]
    caught = old.eval("y * paid * flag").sum()
    assert found.amount.caught == pytest.approx(caught)
    assert found.amount.by_largest == pytest.approx(largest.eval("y * paid").sum(), rel=0.02)
    assert found.promises["amount"].achieved == pytest.approx(caught / old.eval("y * paid").sum())
    assert found.ok
    assert daily.model.check(unsettled[::-1]).promises == found.promises


def test_check_sees_the_large_amounts_go_uncaught(daily):
    new = payments(9000, seed=2, days=90)
    blind = new.assign(risk=np.random.default_rng(0).permutation(new.risk))
    assert not daily.model.check(blind).promises["amount"].kept


def test_check_with_only_young_labels_judges_none(daily, new):
    found = daily.model.check(new[-150:])
    assert (found.too_recent, found.labelled, found.promises) == (150, 0, {})


def test_the_commands(tmp_path, new):
    def run(*words):
        done = CliRunner().invoke(app, list(map(str, words)))
        assert done.exit_code == 0, done.output
        return done.stdout

    file, out = tmp_path / "log.csv", tmp_path / "out"
    payments().assign(paid=lambda t: t.paid.map("${:,.2f}".format)).to_csv(file, index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    flags = (
        "--target y --time ts --amount paid --capacity 5/day --classifier logistic --methods org"
    )
    assert "the 5 rows of each day" in run("compare", file, *flags.split(), "--out", out)
    assert "By reviewing the largest amounts" in (out / "report.md").read_text()
    lines = run("predict", out, tmp_path / "new.csv", "--top", "2/day").splitlines()
    assert lines[0] == "payment_id,ts,probability,label,expected_saving,rank"
    assert len(lines) == 1 + 2 * 15
    assert json.loads(run("check", out, tmp_path / "new.csv", "--json"))["amount"]["reviews"] == 75


def test_the_classifier_decides_by_amounts(new):
    X = payments()[["risk", "paid"]].assign(paid=lambda t: t.paid.map("${:.2f}".format))
    given = {"members": ["linear"], "random_folds": True, "random_state": 0}
    model = RareEventClassifier(amount="paid", **given).fit(X, payments().y)
    rows = new[["risk", "paid"]]
    saving = model.predict_proba(rows)[:, 1] * new.paid
    assert model.predict(rows).mean() == pytest.approx(new.y.mean(), rel=0.3)
    costly = model.with_scoring("amount_saved:8")
    assert costly.expected_saving(rows) == pytest.approx(saving - 8)
    assert (costly.predict(rows) == (saving > 8)).all()
    assert ((costly.decision_function(rows) > 0) == (saving > 8)).all()
    limited = model.with_scoring("amount_saved:0:0.1")
    assert limited.predict(rows).mean() == pytest.approx(0.1, rel=0.25)
    for scoring in ("f1", "amount_saved:0:5/day"):
        with pytest.raises(SkewbenchError, match=r"amount|capacity"):
            model.with_scoring(scoring)
