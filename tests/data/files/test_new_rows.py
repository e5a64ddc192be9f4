import json
import subprocess
import sys

import pandas as pd
import pytest

from skewbench.data.files.load import load_new_rows
from skewbench.errors import SkewbenchError


@pytest.fixture
def read(save):
    def new_rows(dataset, content):
        return load_new_rows(save(content), json.loads(json.dumps(dataset.details["schema"])))

    return new_rows


@pytest.mark.parametrize(
    "write",
    [
        lambda f: f,
        lambda f: f[f.columns[::-1]].drop(columns="status").assign(extra=1),
        lambda f: f.rename(columns=str.upper).assign(CITY=f.city.str.upper(), STATUS=""),
        lambda f: f.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y").encode("cp1252"),
        lambda f: f.to_parquet(),
    ],
)
@pytest.mark.parametrize("rows", [slice(None), slice(0, 1), slice(3, 4), slice(5, 7)])
def test_rows_are_read_as_in_training(frame, load, read, write, rows):
    dataset = load(frame)
    new = read(dataset, write(frame[rows]))
    pd.testing.assert_frame_equal(new.X, dataset.X[rows].reset_index(drop=True))
    assert new.identifiers.to_dict("list") == {"customer_id": frame.customer_id[rows].tolist()}


def test_empty_columns_keep_their_kinds(frame, load, read):
    dataset = load(frame)
    new = read(dataset, frame.assign(**dict.fromkeys(dataset.kinds, "")))
    assert new.X.isna().all(axis=None)
    assert len(new.X) == 60
    assert new.X.dtypes.equals(dataset.X.dtypes)


def test_group_and_time_come_back_as_written_and_are_optional(frame, load, read):
    dataset = load(frame, group="city", time="joined")
    new = read(dataset, frame[:1].assign(city="ZÜRICH", joined="1/2/24"))
    assert new.identifiers.iloc[0].tolist() == ["00003", "ZÜRICH", "1/2/24"]
    assert read(dataset, frame[list(dataset.X)]).identifiers.shape == (60, 0)


def test_new_categories_are_kept_and_noted(frame, load, read):
    new = read(load(frame), frame[:2].assign(city=["Oslo", "new york"]))
    assert new.X.city.tolist() == ["oslo", "new york"]
    assert "not seen in training, in 1 row: 'oslo'" in " ".join(new.notes)


@pytest.mark.parametrize(
    ("trained", "how", "later", "value"),
    [
        (["31/01/2024", "01/02/2024"], {}, "v,n\n03/04/2024,1", pd.Timestamp("2024-04-03")),
        (["01/31/2024", "01/02/2024"], {}, "v,n\n03/04/2024,1", pd.Timestamp("2024-03-04")),
        (["01/31/2024", "01/02/2024"], {}, "v,n\n13/04/2024,1", pd.Timestamp("2024-04-13")),
        (["1,5", "2"], {"sep": ";"}, "v;n\n1.234;1", 1234),
        (["1,5", "2"], {"sep": ";"}, "v;n\n1,234;1", 1.234),
        (["1,5", "2"], {"sep": ";"}, "v,n\n1.234,1", 1.234),
        (["5%", "9%"], {}, "v,n\n0.07,1", 0.07),
        (["02134", "10001"], {"kinds": {"v": "categorical"}}, "v,n\n2134.0,1", "2134"),
        (["Yes", "No"], {}, "v,n\nTRUE,1", "yes"),
        (["None", "mild"], {}, "v,n\nNone,1", "none"),
    ],
)
def test_training_settles_doubts(column, read, trained, how, later, value):
    assert read(column(trained, **how), later).X.v.tolist() == [value]


@pytest.mark.parametrize(
    ("trained", "later", "message"),
    [
        (["1.5", "2"], "n\n1", "lacks 'v'"),
        (["1.5", "2"], "v,n\n1,1\nabc,2", "Line 3 has 'abc' in column 'v'"),
        (["1.5", "2"], "v,n\nabc,\n1,2\n3,4", "Line 2 has 'abc' in column 'v'"),
        (["1.5", "2"], "v,n,v\n1,1,2", "Several columns"),
        (["1.5", "2"], "v,n\n", "no rows"),
        (["1 kg", "2 kg"], "v,n\n3 lb,1", "in 'lb', but in training they were in 'kg'"),
        (["5%", "9%"], "v,n\n7,1", "plain numbers, but in training"),
        (["2024-01-01", "2024-01-02"], "v,n\nsoon,1", "'soon' .* not a date"),
        (["2024-01-01", "2024-01-02"], "v,n\n03/04/2024,1", "--day-first"),
    ],
)
def test_misfits_are_refused(column, read, trained, later, message):
    with pytest.raises(SkewbenchError, match=message):
        read(column(trained), later)


def test_one_text_column_with_an_empty_row(frame, load, read):
    dataset = load(frame[["comment", "status"]])
    new = read(dataset, pd.DataFrame({"comment": ["a b, c", None, "d e"]}))
    assert new.X.comment.fillna("gap").tolist() == ["a b, c", "gap", "d e"]


def test_files_without_names_go_by_position(frame, load, read):
    dataset = load(
        frame[["status", "age", "amount"]].to_csv(header=False, index=False), target="column_1"
    )
    assert read(dataset, "41,2.5\n").X.to_numpy().tolist() == [[41, 2.5]]
    assert read(dataset, "ok,41,2.5\n").X.to_numpy().tolist() == [[41, 2.5]]


def test_schema_of_a_later_version(frame, load, save):
    with pytest.raises(SkewbenchError, match="later version"):
        load_new_rows(save(frame), load(frame).details["schema"] | {"version": 3})


def test_a_long_tail_gets_a_note_and_another_unit_a_warning(frame, load, read):
    dataset, many = load(frame), pd.concat([frame] * 10, ignore_index=True)
    many.loc[0, "amount"] = 1e9
    new = read(dataset, many.assign(age=many.age * 365, joined="2099-01-31"))
    assert list(new.far) == ["age", "joined"] and "as with 2099-01-31" in new.far["joined"]
    assert "A few values lie far outside the training range of 'amount'." in new.notes


def test_reading_a_row_to_score_loads_nothing_of_the_benchmark(frame, load):
    code = """
import json, sys
from skewbench.data.files.load import load_new_rows
assert len(load_new_rows(*json.load(sys.stdin)).X) == 1
print(*sys.modules)
"""
    row = frame.astype({"joined": str}).iloc[0].to_dict()
    given = json.dumps([row, load(frame).details["schema"]])
    loaded = subprocess.check_output([sys.executable, "-c", code], input=given, text=True).split()
    benchmark = {"skewbench.config.catalogue", "skewbench.config.sources", "skewbench.data.sources"}
    assert "skewbench.data.files.load" in loaded
    assert not {*benchmark, "yaml", "sklearn", "openpyxl", "requests"}.intersection(loaded)
