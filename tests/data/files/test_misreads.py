"""A value is read rightly, or refused with a way out."""

import bz2
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits
from skewbench.data.files.load import load_new_rows, load_table
from skewbench.errors import SkewbenchError

THOUSANDS = [f"{1000 + 37.25 * i:.2f}" for i in range(30)]
DAYS = [f"{2023 + i % 2}-{1 + i % 12:02}-{1 + i % 28:02}" for i in range(30)]
BIRTHS = [f"{1940 + 2 * i}-03-14" for i in range(30)]
moment = pd.Timestamp


@pytest.fixture
def later(column, save):
    def read(trained, values, sep=",", training=None, **options):
        schema = json.loads(json.dumps(column(trained, **training or {}).details["schema"]))
        text = pd.DataFrame({"v": values, "n": 1}).to_csv(index=False, sep=sep)
        return load_new_rows(save(text), schema, TableOptions(**options)).X.v.tolist()

    return read


@pytest.mark.parametrize(
    ("trained", "values", "how", "read"),
    [
        (THOUSANDS, ["1.234", "980"], {"sep": ";"}, [1234, 980]),
        (["1.5", "2.25"], ["1,234", "2"], {"sep": ";"}, [1.234, 2]),
        (BIRTHS, ["3/14/55", "7/20/69"], {}, [moment("1955-03-14"), moment("1969-07-20")]),
        (DAYS, ["24-01-31", "24-02-15"], {}, [moment("2024-01-31"), moment("2024-02-15")]),
        (DAYS, ["31-01-24"], {}, [moment("2024-01-31")]),
        (["20k", "79k"], ["45"], {}, [45]),
        (["12%", "130%"], ["0.12", "0.3"], {}, [0.12, 0.3]),
        (["0", "1"], ["TRUE", "FALSE"], {}, [1, 0]),
        (["poor", "average", "good"], ["good", "poor", "average"], {}, ["good", "poor", "average"]),
        (["poor", "good"], ["good", "poor", "mean"], {}, ["good", "poor", "mean"]),
        (["0.5", "2"], ["1.5"], {"sep": "~", "training": {"sep": "~", "separator": "~"}}, [1.5]),
    ],
)
def test_training_settles_what_is_safe(later, trained, values, how, read):
    assert later(trained, values, **how) == read


@pytest.mark.parametrize(
    ("trained", "values", "how", "message"),
    [
        (THOUSANDS, ["1.234", "2.500"], {}, "'1.234' in column 'v'.* --decimal"),
        (["0.5", "5000.5"], ["1.234"], {"sep": ";"}, "--decimal"),
        (["20k", "79k"], ["45000"], {}, "in training they were in 'k'"),
        (["0.1%", "0.7%"], ["0.45"], {}, "in training they were in '%'"),
        (["0:10", "23:00"], ["0.5"], {}, "in training they were in 'h:m'"),
        (["2", "7"], ["yes"], {}, "not a number"),
    ],
)
def test_the_rest_goes_back_to_the_user(later, trained, values, how, message):
    with pytest.raises(SkewbenchError, match=message):
        later(trained, values, **how)


@pytest.mark.parametrize(
    ("written", "flag", "option", "read"),
    [
        (["3/14/55", "7/20/69"], "--century-from", {"century_from": 1930}, "1955-03-14"),
        (["24-01-31", "24-02-15"], "--year-first", {"year_first": True}, "2024-01-31"),
    ],
)
def test_each_refusal_has_a_way_out(column, written, flag, option, read):
    with pytest.raises(SkewbenchError, match=f"'{written[0]}' in column 'v'.*{flag}"):
        column(written)
    assert column(written, **option).X.v[0] == moment(read)


@pytest.mark.parametrize(
    ("code", "written"), [("-99.9", "-99.90"), ("-999.0", "-999"), ("-9.9", "-9,9")]
)
def test_a_missing_code_is_a_number(column, code, written):
    assert column([written, "1", "2"], sep=";", missing=[code]).X.v.isna().sum() == 10


def test_an_accountants_zero(column):
    assert column([" $ -   ", " $ 1.5 ", "$2"]).X.v[:2].tolist() == [0, 1.5]


@pytest.mark.parametrize("times", [1, 4])
@pytest.mark.parametrize(
    "write",
    [
        "le {} janvier 2024",
        "{} stycznia 2024",
        "MNT {}.50",
        "N{},250.50",
        "{}.5 x10^9/L",
        "2024-01-{:02} 9 Uhr",
        "Ł{}.25",
    ],
)
def test_amounts_and_dates_in_an_unknown_spelling_are_refused(column, write, times):
    values = [write.format(n) for n in range(1, 31)]
    with pytest.raises(SkewbenchError, match=r"Line 2 has .* unknown spelling.* --kind"):
        column(values, times=times)
    assert column(values, times=times, kinds={"v": "categorical"}).X.v.nunique() == 30


@pytest.mark.parametrize(
    ("write", "is_noted"), [("{}.5 bis 100", True), ("ca. {}", True), ("S{}", False), ("{}", False)]
)
def test_only_what_may_be_an_amount_gets_advice_on_numbers(column, write, is_noted):
    dataset = column([write.format(n) for n in range(30)], times=1)
    assert ("is not read as numbers" in " ".join(dataset.notes)) == is_noted


def test_an_account_number_is_no_feature_but_a_price_is(frame, load):
    numbers = np.random.default_rng(0).permutation(10**6)[:60]
    dataset = load(frame.assign(CLIENTNUM=numbers + 7 * 10**8, price=numbers + 10**6))
    assert dataset.details["ignored"]["CLIENTNUM"] == "an identifier"
    assert dataset.kinds["price"] == "numeric" and "If it names them" in " ".join(dataset.notes)


def test_ordinary_files_are_not_refused(frame, load):
    text = frame.to_csv(index=False)
    blocks = "".join(
        f"{name} region\n{frame[at : at + 30].to_csv(index=False)}\n"
        for name, at in (("North", 0), ("South", 30))
    )
    twin = pd.concat([frame, pd.Series("", frame.index, name="status")], axis=1)
    binary = frame.assign(photo=b"\xff\xd8").to_parquet()
    for content in (blocks, twin, binary, bz2.compress(text.encode(), 1)):
        pd.testing.assert_frame_equal(load(content).X, load(text).X)


@pytest.mark.parametrize("row", ["{},{} % checked", "{}\t{}", "{}, {}, {{2.5}}"])
def test_arff_comments_tabs_and_weights(load, row):
    head = "@relation r\n@attribute a numeric % in mm\n@attribute class {no,yes}\n@data\n"
    dataset = load(
        head + "\n".join(row.format(i / 2, "no" if i % 3 else "yes") for i in range(18)),
        target=None,
    )
    assert (dataset.labels, dataset.X.a.sum()) == (("no", "yes"), 76.5)


def test_a_small_parquet_file_cannot_unpack_past_the_limit(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    pq.write_table(pa.table({"text": ["x" * 1000] * 5000}), buffer := io.BytesIO())
    assert len(buffer.getvalue()) < 10**4 and "limit of" in refusal(buffer.getvalue())


def test_typed_columns_keep_their_types(frame, load):
    table = frame.assign(
        exact=np.arange(60) / 7,
        branch=["007", "12"] * 30,
        grade=pd.Categorical([1, 2, 3] * 20),
        seen=frame.joined.dt.tz_localize("Asia/Tokyo"),
    )
    for dataset in (load(table.to_parquet()), load_table(table, TableOptions(target="status"))):
        assert np.array_equal(dataset.X.exact, table.exact)
        assert dataset.kinds["branch"] == dataset.kinds["grade"] == "categorical"
        assert (dataset.X.seen == frame.joined - pd.Timedelta(hours=9)).all()


LOCALES = st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")])
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%d %b %y"]


@settings(
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    seed=st.integers(0, 99),
    size=st.sampled_from([5, 5000, 5e6]),
    first_year=st.sampled_from([1945, 1995, 2021]),
    rows=st.sampled_from([1, 3, 20]),
    locale=LOCALES,
    decimals=st.sampled_from([0, 2, 3]),
    form=st.sampled_from(DATE_FORMS),
    sep=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_any_locale_gives_the_saved_values_or_a_refusal(
    save, seed, size, first_year, rows, locale, decimals, form, sep, encoding
):
    rng = np.random.default_rng(seed)
    true = pd.DataFrame(
        {
            "amount": rng.uniform(size / 5, size, 40).round(decimals),
            "day": (
                moment(first_year, 1, 1) + pd.to_timedelta(rng.integers(0, 900, 40), "D")
            ).as_unit("us"),
            "status": ["ok", "ok", "bad", "ok"] * 10,
        }
    )
    marks = str.maketrans({".": locale[0], ",": locale[1]})
    written = true.assign(
        amount=[f"{value:,.{decimals}f}".translate(marks) for value in true.amount]
    )
    schema = load_table(true, TableOptions(target="status")).details["schema"]
    file = save(written[:rows].to_csv(index=False, sep=sep, date_format=form).encode(encoding))
    try:
        read = load_new_rows(file, schema).X
    except SkewbenchError as error:
        assert "--" in str(error)
    else:
        pd.testing.assert_frame_equal(read, true[["amount", "day"]][:rows])
