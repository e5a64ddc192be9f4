"""The field data sets against independently prepared tables, and OpenML against a mock."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import _openml

from skewbench.bench.config import halves, load_config
from skewbench.config.catalogue import catalogue, field_names
from skewbench.config.sources import Source
from skewbench.data.fetch import fetch, probe
from skewbench.data.load import load_dataset
from skewbench.data.prepare import prepare
from skewbench.errors import Unavailable


@pytest.mark.parametrize("name", field_names())
def test_preparation_gives_the_reference_table(name, mirror, monkeypatch):
    if not (mirror / "field/prepared").is_dir():
        pytest.skip("needs field/prepared in the mirror")
    monkeypatch.setenv("SKEWBENCH_MIRROR", str(mirror))
    facts = (
        pd.read_csv(mirror / "field/sets.csv", dtype="str", index_col="name").fillna("").loc[name]
    )
    categorical = [column for column in facts.categorical.split(";") if column]
    table = pd.read_csv(
        mirror / f"field/prepared/{name}.csv.gz",
        dtype=dict.fromkeys([*categorical, "target"], "str"),
        keep_default_na=False,
        na_values=[""],
    )
    data = load_dataset(name)
    assert halves()[catalogue()[name]["family"]] == facts.half
    if facts.positive_label:
        assert np.array_equal(data.y, table.pop("target") == facts.positive_label)
    else:
        assert np.array_equal(np.array(data.labels)[data.y], table.pop("target"))
    if facts.group_column:
        assert np.array_equal(data.groups, pd.factorize(table.pop(facts.group_column))[0])
    assert [kind == "categorical" for kind in data.kinds.values()] == [
        c in categorical for c in table
    ]
    # Only the pulsars' columns are named otherwise.
    pd.testing.assert_frame_equal(data.X.set_axis(table.columns, axis=1), table, check_dtype=False)


def test_the_groups_of_the_field(tmp_path):
    def named(group):
        return set(load_config({"preset": "field", "datasets": group}, tmp_path).datasets)

    assert len(named("field_binary")) == 23
    assert named("field_development") ^ named("field_evaluation") == named("field_binary")
    assert len(named("multiclass_development")) == len(named("multiclass_evaluation")) == 5
    assert not named("field_multiclass") & named("field_binary")
    assert "credit_fraud" in named("field_development")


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


def test_openml(server, monkeypatch):
    monkeypatch.setattr(_openml, "_DATA_INFO", server.url + "/data/{}")
    monkeypatch.setattr(_openml, "_DATA_FEATURES", server.url + "/features/{}")
    monkeypatch.setattr(_openml, "_DATA_QUALITIES", server.url + "/qualities/{}")
    monkeypatch.setattr(_openml.time, "sleep", lambda seconds: None)
    with pytest.raises(Unavailable, match="OpenML's data set 7 cannot be had"), pytest.warns():
        fetch(Source(openml=7), mirror=None, allow_large=False)

    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": str(i), "name": name, "data_type": kind, "is_target": str(i == 2).lower()} | flags
        for i, (name, kind) in enumerate(
            [("amount", "numeric"), ("shop", "nominal"), ("fraud", "nominal")]
        )
    ]
    about = {"id": "7", "name": "claims", "version": "1", "status": "active", "format": "ARFF"}
    about |= {"url": f"{server.url}/claims.arff", "description": "", "file_id": "7"}
    answers = {
        "data/7": {"data_set_description": about | {"md5_checksum": hashlib.md5(ARFF).hexdigest()}},
        "features/7": {"data_features": {"feature": features}},
        "qualities/7": {"data_qualities": {"quality": []}},
    }
    server.files |= {path: json.dumps(answer).encode() for path, answer in answers.items()}
    server.files["claims.arff"] = ARFF
    source = Source(openml=7)
    manifest = fetch(source, mirror=None, allow_large=False)
    data = prepare(source, manifest)
    assert (data.y.tolist(), data.labels) == ([0, 0, 1], ("no", "yes"))
    assert data.kinds == {"amount": "numeric", "shop": "categorical"}
    assert data.X.isna().sum().tolist() == [1, 1]

    monkeypatch.setenv("SKEWBENCH_OFFLINE", "1")
    assert fetch(source, mirror=None, allow_large=False) == manifest
    assert "SKEWBENCH_OFFLINE" in probe(Source(openml=8), mirror=None, allow_large=False)
