"""A file in parts, and one plain row, are read as the whole table is."""

import csv
import gzip
import io
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits
from skewbench.data.files.formats import read_raw
from skewbench.data.files.load import load_new_rows, load_table
from skewbench.data.files.new_rows import open_new_rows
from skewbench.data.files.plain_row import PlainRowReader
from skewbench.data.files.raw import Expected
from skewbench.data.files.schema import Schema
from skewbench.errors import SkewbenchError

QUICK = {"suppress_health_check": list(HealthCheck), "deadline": None, "derandomize": True}


def schema_of(dataset):
    return Schema.stored(dataset.details["schema"])


def outcome(path, schema, part_bytes):
    """All that a user learns of a file, and the number of parts."""
    try:
        with open_new_rows(path, schema, None, part_bytes) as parts:
            parts = list(parts)
    except SkewbenchError as error:
        return str(error), 0
    tables = (pd.concat([own.X, own.identifiers], axis=1).set_axis(own.lines) for own in parts)
    return (pd.concat(tables).to_csv(), sorted(parts[-1].notes), parts[-1].far), len(parts)


def assert_same_in_parts(path, schema, part_bytes):
    whole, _ = outcome(path, schema, None)
    divided, count = outcome(path, schema, part_bytes)
    assert divided == whole
    assert count != 1
    return whole


EDITS = {
    "titles": lambda lines: ["Monthly export", "", *lines],
    "joined files": lambda lines: [*lines[:9], "Page 2", *lines[:1], *lines[9:], *lines[:3]],
    "blank lines": lambda lines: [*lines[:20], *[""] * 300, *lines[20:], "", ""],
    "footers": lambda lines: [*lines, "Total,12.5,,,,,", *[""] * 300, "Made by a program"],
    "row numbers": lambda lines: [lines[0], *(f"{n},{x}" for n, x in enumerate(lines[1:], 1))],
    "a late unnamed cell": lambda lines: [*(f"{line}," for line in lines[:-1]), f"{lines[-1]},x"],
    "an empty twin": lambda lines: [f"age,{lines[0]}", *(f",{line}" for line in lines[1:])],
    "line breaks in quotes": lambda lines: [line.replace("paid, ", "paid,\n\n") for line in lines],
    "space after a quote": lambda lines: [*lines[:-1], lines[-1].replace(",ok", ',"ok"  ')],
    "a field too many": lambda lines: [*lines[:-2], f"{lines[-2]},1", lines[-1]],
    "an open quote": lambda lines: [*lines[:-1], f'{lines[-1]},"'],
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_layout_is_that_of_the_whole_file(frame, load, save, edit):
    schema = schema_of(load(frame))
    lines = EDITS[edit](frame[:30].to_csv(index=False).splitlines())
    for part_bytes in (1, 700):
        assert_same_in_parts(save("\n".join(lines)), schema, part_bytes)


@pytest.mark.parametrize(
    "write",
    [
        lambda f: f.to_parquet(row_group_size=25),
        lambda f: gzip.compress(f.to_csv(sep="\t", lineterminator="\r\n").encode()),
        lambda f: f.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y").encode("cp1252"),
        lambda f: f.to_csv().encode("utf-16"),
    ],
)
def test_counts_are_of_all_parts(frame, load, save, write):
    new = frame.assign(
        age=np.where(frame.index % 4, frame.age, 900),
        amount=frame.amount.mask(frame.index % 20 == 1, np.inf),
        city=frame.city.mask(frame.index % 10 == 0, "Oslo"),
        comment=None,
    )
    schema = schema_of(load(frame))
    _, notes, far = assert_same_in_parts(save(write(new)), schema, 500)
    assert "'amount' has 3 infinite values, read as missing." in notes
    assert "'comment' is missing in every row." in notes
    assert "in 6 rows: 'oslo'" in " ".join(notes) and "in 15 rows" in far["age"]


@pytest.mark.parametrize(
    ("trained", "usual", "late", "expected"),
    [
        (["1.5", "2000"], "1.234", "1.234,5", "1234.0"),
        (["01/31/2024", "01/02/2024"], "03/04/2024", "13/04/2024", "2024-04-03"),
        (["0:30:00", "1:10:05"], "20:30", "1:02:03", "could start with hours or with minutes"),
        (["1 kg", "9 kg"], "3 kg", "4", "Line 29,992 has '4' in column 'v'"),
        (["1.5", "2"], "1.25", "n/k", "Line 29,992 has 'n/k' in column 'v'"),
        (["2024-01-01", "2024-03-01"], "2024-02-03", "2024-02-30", "Line 29,992 has '2024-02-30'"),
        (["2024-01-01T10:00Z", "2024-03-01T10:00Z"], "2024-02-03", "2024-02-03T09:00Z", "09:00"),
    ],
)
def test_one_late_value_settles_every_part(column, save, trained, usual, late, expected):
    schema = schema_of(column(trained))
    values = [usual] * 30_000
    values[-10] = late
    path = save(pd.DataFrame({"v": values, "n": 1}).to_csv(index=False, sep=";"))
    assert expected in str(assert_same_in_parts(path, schema, 60_000))


def test_the_limits_on_size_are_for_a_part(frame, load, save, monkeypatch):
    schema = schema_of(load(frame))
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    for content in (frame, frame.to_parquet()):
        assert "limit of" in outcome(save(content), schema, None)[0]
        assert outcome(save(content), schema, 1000)[1] > 1


@settings(max_examples=100, **QUICK)
@given(
    rows=st.lists(
        st.lists(st.text('7é ",\n', max_size=3), min_size=2, max_size=2), min_size=1, max_size=3
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_fields_are_those_that_the_csv_module_wrote(save, rows, quoting):
    csv.writer(text := io.StringIO(), quoting=quoting).writerows([*row, "1"] for row in rows)
    options = TableOptions(separator=",", header_row=0, encoding="utf-8")
    columns = list(read_raw(save(text.getvalue()), options, Expected()).columns.values())
    for place in range(2):
        assert columns[place].to_pylist() == [row[place].strip() for row in rows]


TRAINED = {
    "number": [1.5, 7, -3, 40],
    "price": ["$5", "$7.50"],
    "share": ["5%", "20%"],
    "word": ["Gold", "None", "São Paulo", "blue"],
    "answer": ["yes", "no"],
    "code": ["0263", "263", "041.90", "Aa", "AA"],
    "zip": ["01.50", "7", "a"],
    "note": [f"paid late again on day {n}" for n in range(20)],
    "day": ["2024-01-05", "2024-06-01"],
    "local": ["2024-01-05 10:30", "2024-06-01 08:00"],
    "zoned": ["2024-01-05T10:30Z", "2024-06-01T08:00+02:00"],
}
VALUES = [
    *(None, np.nan, pd.NaT, np.inf, 0, 1, 7, 7.0, 1.5, 0.1, -99, 263, 41.9, 1e9, 2**60, 10**400),
    *(np.float32(0.1), np.int64(7), True, np.False_, "", " GOLD ", "None", "n/a", "unknown", "Y"),
    *("7", "007", "1,5", "0263", "Aa", "aA", "SÃO\xa0paulo", "S?o Paulo", "ß", "a  b\nc", [1]),
    *("2024-03-04", "2024-03-04 05:06", "2024-03-04T05:06:07.89", "2024-03-04T05:06:07-03:30"),
    *("2024-03-04T23:00Z", "2024-02-30", "2024-03-04T24:00", "2999-01-01", "03/04/2024"),
    *(date(2024, 3, 4), datetime(2024, 3, 4, 5), pd.Timestamp("2024-03-04 05:06:07.123456789")),
    *(datetime(2024, 3, 4, tzinfo=zone) for zone in (UTC, timezone(timedelta(hours=9)))),
]


@pytest.mark.parametrize("name", TRAINED)
def test_a_plain_row_is_read_as_the_parser_reads_it(name, monkeypatch):
    monkeypatch.setenv("PYARROW_IGNORE_TIMEZONE", "1")  # as importing FLAML does
    table = pd.DataFrame({"v": TRAINED[name] * 20})
    hours = pd.to_timedelta(7 * table.index, "h")
    table = table.assign(at=pd.Timestamp("1969-12-20") + hours, y=table.index % 3 == 0)
    schema = schema_of(load_table(table, TableOptions(target="y", time="at", missing=["-99"])))
    reader = PlainRowReader(schema)
    accepted = 0
    for value, at in zip(VALUES, table["at"].tolist() * 2, strict=False):
        if (columns := reader.read(row := {"v": value, "at": at, "unused": "x"})) is None:
            continue
        accepted += 1
        rows = load_new_rows(row, schema)
        assert not rows.far, value
        assert columns.keys() == rows.columns.keys()
        for key, values in rows.columns.items():
            np.testing.assert_array_equal(columns[key], values, err_msg=repr(value))
    assert accepted >= (2 if name == "share" else 5)
    assert reader.read({"v": None, " V": None, "at": None}) is reader.read({"at": None}) is None
