"""The field data sets against independently prepared tables, and OpenML against a mock."""

import hashlib
import json
import os

import numpy as np
import pandas as pd
import pytest

from skewbench.bench.config import halves, load_config
from skewbench.config.catalogue import catalogue, field_groups, field_names
from skewbench.config.sources import Source
from skewbench.data.fetch import fetch, probe
from skewbench.data.load import load_dataset
from skewbench.data.prepare import prepare
from skewbench.data.sources import tabular, web
from skewbench.errors import Unavailable

# Their files take 5 to 40 seconds to read.
SLOW = {"disk_failure", "retail_return", "strike_engine_shutdown"}
PUBLISHED = [name for name in field_names() if not name.endswith(("_events", "card_payments"))]


@pytest.fixture
def sets(mirror):
    if not (mirror / "field/prepared").is_dir():
        pytest.skip("needs field/prepared in the mirror")
    return pd.read_csv(mirror / "field/sets.csv", dtype="str", index_col="name").fillna("")


@pytest.mark.parametrize("name", PUBLISHED)
def test_preparation_gives_the_reference_table(name, sets, mirror):
    if name in SLOW and not os.environ.get("SKEWBENCH_TEST_SLOW"):
        pytest.skip("is slow to read: set SKEWBENCH_TEST_SLOW=1")
    facts = sets.loc[name]
    source = Source(**catalogue()[name])
    texts = facts.text_columns.split()
    categorical = [*filter(None, facts.categorical.split(";")), *source.entity]
    table = pd.read_csv(
        mirror / f"field/prepared/{name}.csv.gz",
        dtype=dict.fromkeys([*categorical, *texts, "target"], "str"),
        keep_default_na=False,
        na_values=[""],
    )
    assert halves()[source.family] == facts.half
    assert (source.amount or "") == facts.amount_column
    if source.time:
        assert source.entity[:1] == facts.entity_column.split()

    # Without their roles, the entities and the amount are columns like any other.
    source = source.model_copy(update={"entity": [], "amount": None})
    data = prepare(source, fetch(source, mirror=mirror, allow_large=False))
    if facts.positive_label:
        assert np.array_equal(data.y, table.pop("target") == facts.positive_label)
    else:
        assert np.array_equal(np.array(data.labels)[data.y], table.pop("target"))
    if source.time:
        time = table.pop(facts.time_column)
        if time.dtype == "str":
            time = (pd.to_datetime(time) - pd.Timestamp(0)).dt.total_seconds()
        assert np.array_equal(data.time, time)
    elif facts.group_column:
        assert np.array_equal(data.groups, pd.factorize(table.pop(facts.group_column))[0])
    kinds = dict.fromkeys(categorical, "categorical") | dict.fromkeys(texts, "text")
    assert list(data.kinds.values()) == [kinds.get(column, "numeric") for column in table]
    # Only the pulsars' columns are named otherwise.
    pd.testing.assert_frame_equal(data.X.set_axis(table.columns, axis=1), table, check_dtype=False)


def test_the_rare_sets_are_those_with_under_three_percent(sets):
    rare = sets[(sets.kind == "binary") & (sets.minority_share.astype(float) < 0.03)]
    assert set(field_groups()["field_rare"]) == {*rare.index, "credit_fraud"}


@pytest.mark.parametrize("name", ["covid_test", "fleet_claim"])
def test_a_variant_has_the_same_rows_forward_in_time(name, sets, mirror, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(mirror))
    table = pd.read_csv(mirror / f"field/prepared/{name}.csv.gz")
    data = load_dataset(f"{name}_events")
    assert data.groups is None
    assert np.array_equal(data.time, table[sets.time_column[name]])
    assert catalogue()[f"{name}_events"]["entity"] == sets.group_column[name]


def test_a_return_is_a_later_credit_note_within_30_days(tmp_path):
    rdata = pytest.importorskip("rdata")
    lines = [
        ("1", "cup", 2, 0),
        ("1", "jug", 2, 0),
        ("1", "pot", 2, 0),
        ("C2", "pot", 2, 0),  # not later
        ("3", "cup", 4, 1),  # another customer
        ("4", "cup", 5, 1),  # an odd customer
        ("C5", "cup", 2, 30),
        ("C6", "jug", 2, 31),
        ("7", "cup", 2, 320),  # too near the end of the data
    ]
    frame = pd.DataFrame(lines, columns=["InvoiceNo", "StockCode", "CustomerID", "InvoiceDate"])
    frame["InvoiceDate"] = pd.Timestamp("2011-01-01").timestamp() + frame.InvoiceDate * 86400.0
    frame = frame.assign(Description="a thing", Quantity=2.0, UnitPrice=1.5)
    texts = dict.fromkeys(["InvoiceNo", "StockCode", "Description"], pd.StringDtype("python"))
    rdata.write_rda(tmp_path / "retail.rda", {"retail": frame.astype(texts)})
    source = Source(
        **catalogue()["retail_return"] | {"file": tmp_path / "retail.rda", "sha256": None}
    )
    data = prepare(source, fetch(source, mirror=None, allow_large=False))
    assert data.y.tolist() == [1, 0, 0, 0]
    assert data.X.invoice_amount.tolist() == [9, 9, 9, 3]


def test_further_files_are_downloaded_checked_and_joined(server, monkeypatch):
    server.files["coups.csv"] = b"gwcode,year,pt_coup\n2,1950,0\n2,1951,1\n2,1952,0\n"
    server.files["leaders.csv"] = leaders = b"gwcode,year,age\n2,1950,60\n2,1951,61\n2,1952,40\n"

    def source(checksum):
        return Source(
            url=f"{server.url}/coups.csv",
            further_urls={f"{server.url}/leaders.csv": checksum},
            format="csv",
            preparation="coups",
            target="coup_next_year",
            positive="1",
        )

    with pytest.raises(Unavailable, match=r"checksum of leaders\.csv"):
        fetch(source("0" * 64), mirror=None, allow_large=False)
    sound = source(hashlib.sha256(leaders).hexdigest())
    with monkeypatch.context() as offline:
        offline.setenv("SKEWBENCH_OFFLINE", "1")
        assert "put leaders.csv" in probe(sound, mirror=None, allow_large=False)
    manifest = fetch(sound, mirror=None, allow_large=False)
    assert list(manifest["checksums"]) == ["coups.csv", "leaders.csv"]
    data = prepare(sound, manifest)
    assert (data.X.age.tolist(), data.y.tolist()) == ([60, 61], [1, 0])


def test_the_groups_of_the_field(tmp_path):
    def named(group):
        return set(load_config({"preset": "field", "datasets": group}, tmp_path).datasets)

    assert len(named("field_binary")) == 23
    assert named("field_development") ^ named("field_evaluation") == named("field_binary")
    assert len(named("multiclass_development")) == len(named("multiclass_evaluation")) == 5
    assert not named("field_multiclass") & named("field_binary")
    assert "credit_fraud" in named("field_development")
    assert named("events") == {name for name, entry in catalogue().items() if "entity" in entry}
    assert named("events_development") ^ named("events_evaluation") == named("events")
    assert named("rare_development") ^ named("rare_evaluation") == named("field_rare")
    assert not named("field_binary") & (named("events") | named("further_field"))


def test_a_users_data_set_may_have_a_groups_name(tmp_path):
    define = {"datasets": {"events": {"file": "mine.csv", "target": "junk"}}}
    assert list(load_config({"define": define, "datasets": "events"}, tmp_path).datasets) == [
        "events"
    ]


def test_a_users_data_set_may_have_a_field_sets_name(tmp_path):
    define = {"datasets": {"email_spam": {"file": "mine.csv", "target": "junk"}}}
    config = load_config({"define": define}, tmp_path)
    entry = config.datasets["email_spam"]
    assert (entry.format, entry.drop, entry.sha256, config.required) == (
        "table",
        [],
        None,
        {"email_spam"},
    )


ARFF = b"""@relation claims
@attribute amount numeric
@attribute shop {a,b}
@attribute fraud {no,yes}
@data
1.5,a,no
?,b,no
3,?,yes
"""


@pytest.fixture
def publish(server, monkeypatch):
    """Put a table on the mock as OpenML's data set 7."""
    monkeypatch.setattr(tabular, "OPENML_API", server.url)

    def put(content, **more):
        about = {"url": f"{server.url}/claims.arff", "default_target_attribute": "fraud"}
        about |= {"md5_checksum": hashlib.md5(content).hexdigest()} | more
        server.files["data/7"] = json.dumps({"data_set_description": about}).encode()
        server.files["claims.arff"] = content

    return put


def test_a_sparse_table_of_openml_is_read_without_its_identifier(publish):
    head = ARFF.partition(b"@data")[0] + b"@attribute id numeric\n@data\n"
    publish(head + b"{0 2,3 1}\n{1 b,3 2}\n{0 5,2 yes,3 3}\n", row_id_attribute="id")
    source = Source(openml=7)
    data = prepare(source, fetch(source, mirror=None, allow_large=False))
    assert data.X.to_dict("list") == {"amount": [2, 0, 5], "shop": ["a", "b", "a"]}


@pytest.mark.parametrize(
    ("fault", "message"),
    [("silent", "cannot be reached"), ("cut", "truncated"), ("changed", "checksum is wrong")],
)
def test_a_failing_openml_is_unavailable(fault, message, publish, server, monkeypatch):
    monkeypatch.setattr(web, "RETRIES", 0)
    publish(ARFF)
    if fault == "silent":
        server.delay = 0.3
        monkeypatch.setenv("SKEWBENCH_TIMEOUT", "0.01")
    server.cuts = int(fault == "cut")
    if fault == "changed":
        server.files["claims.arff"] += b"4,a,no\n"
    with pytest.raises(Unavailable, match=message):
        fetch(Source(openml=7), mirror=None, allow_large=False)


def test_openml(publish, monkeypatch):
    source = Source(openml=7)
    with pytest.raises(Unavailable, match=r"answered 404\. Check the ID"):
        fetch(source, mirror=None, allow_large=False)
    publish(ARFF)
    manifest = fetch(source, mirror=None, allow_large=False)
    data = prepare(source, manifest)
    assert (data.y.tolist(), data.labels) == ([0, 0, 1], ("no", "yes"))
    assert data.kinds == {"amount": "numeric", "shop": "categorical"}
    assert data.X.isna().sum().tolist() == [1, 1]

    monkeypatch.setenv("SKEWBENCH_OFFLINE", "1")
    assert fetch(source, mirror=None, allow_large=False) == manifest
    assert "SKEWBENCH_OFFLINE" in probe(Source(openml=8), mirror=None, allow_large=False)
