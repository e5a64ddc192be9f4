import numpy as np
import pandas as pd
import pytest

from skewbench.errors import SkewbenchError

NAN = np.nan
MANY = [f"{number}.5" for number in range(29)]


@pytest.mark.parametrize(
    ("written", "how", "read"),
    [
        (["12%", "7.5 %", "0"], {}, [0.12, 0.075, 0]),
        (["1'234.5", "12,34,567", "＋３"], {}, [1234.5, 1234567, 3]),  # noqa: RUF001
        (["$(1,200.50)", "($3)", "4"], {}, [-1200.5, -3, 4]),
        (["1.234,5 €", "2 €"], {"sep": ";"}, [1234.5, 2]),
        (["9:30", "17:15:00"], {}, [9.5, 17.25]),
        (["inf", "-Infinity", "1", "2"], {}, [NAN, NAN, 1, 2]),
        (["-999.0", "unknown", "1", "2"], {"missing": ["-999", "Unknown"]}, [NAN, NAN, 1, 2]),
        (["1.234", "950"], {}, [1.234, 950]),
        (["1,234", "950"], {}, [1234, 950]),
        (["1.234", "950"], {"sep": ";", "decimal": ","}, [1234, 950]),
        (["1,234", "950"], {"sep": ";", "decimal": ","}, [1.234, 950]),
        (["1,234", "0,950"], {"sep": ";"}, [1.234, 0.95]),
    ],
)
def test_numbers(column, written, how, read):
    np.testing.assert_array_equal(column(written, **how).X.v[: len(read)], read)


@pytest.mark.parametrize(
    ("written", "how", "read"),
    [
        (["01/02/2024", "03/04/2024"], {"day_first": True}, "2024-02-01"),
        (["01/02/2024", "03/04/2024"], {"day_first": False}, "2024-01-02"),
        (["01.02.2024", "03.04.2024"], {}, "2024-02-01"),
        (["1/2/24 3:04 PM", "1/13/24 9:00 AM"], {}, "2024-01-02 15:04"),
        (["2024-01-02T03:00:00+02:00", "2024-01-02"], {}, "2024-01-02 01:00"),
        (["2 Jan 2024 03:00 -0130", "2024-01-02"], {}, "2024-01-02 04:30"),
        (["Sept 3rd, 2024", "May 1st, 2024"], {}, "2024-09-03"),
        (["2024-03", "2024-04"], {}, "2024-03-01"),
        (["9999-12-31", "1600-01-01"], {}, "9999-12-31"),
        (["45322.5", "45000"], {"kinds": {"v": "date"}}, "2024-01-31 12:00"),
        (["20240131", "20240201"], {"kinds": {"v": "date"}}, "2024-01-31"),
    ],
)
def test_dates(column, written, how, read):
    assert column(written, **how).X.v[0] == pd.Timestamp(read)


@pytest.mark.parametrize(
    ("written", "how", "message"),
    [
        (["950", "1.234"], {"sep": ";"}, "Line 3 has '1.234' .* --decimal"),
        (["950", "1,234"], {"sep": "\t"}, "Line 3 has '1,234' .* --decimal"),
        (["01/01/2024", "03/04/2024"], {}, "Line 3 has '03/04/2024' .* --day-first"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "Line 4 has '01/15/2024'"),
        (["2024-02-30", "2024-01-01"], {}, "Line 2 has '2024-02-30' .* not a date"),
        *[
            ([*MANY, odd], {}, f"Line 31 has '{odd}' .* --kind")
            for odd in ("about 5", "2,5", "5k", "1.2.3", "--5")
        ],
        ([*(f"{number} kg" for number in MANY), "300 g"], {}, "'300 g' .* in 'kg'"),
        ([*(f"${number}" for number in MANY), "€3"], {}, "'€3'"),
    ],
)
def test_doubtful_values_are_refused_with_their_line(column, written, how, message):
    with pytest.raises(SkewbenchError, match=message):
        column(written, **how)


def test_other_columns_settle_a_doubt(load):
    rows = "1.234;2,5;01/02/2024;31/01/2024;ok\n950;3;03/04/2024;01/01/2024;bad\n" * 5
    X = load("a;b;c;d;status\n" + rows).X
    assert (X.a[0], X.c[0]) == (1234, pd.Timestamp("2024-02-01"))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["None", "mild", ""], ["none", "mild", "gap"]),
        (["None", "yes", "no"], ["gap", "yes", "no"]),
        (["NA", "EU", "AS", "AF"], ["na", "eu", "as", "af"]),
        (["NA", "M", "F"], ["gap", "m", "f"]),
        (["+", "-", "?"], ["+", "-", "gap"]),
        (["1", "2", "3", "4", "5+"], ["1", "2", "3", "4", "5+"]),
        (["X", ""], ["x", "gap"]),
    ],
)
def test_categories(column, written, read):
    assert column(written).X.v[: len(read)].fillna("gap").tolist() == read


def test_what_is_set_aside(frame, load):
    rows = np.arange(60)
    dataset = load(
        frame.assign(
            row=rows + 1,
            email=[f"user{row}@example.org" for row in rows],
            invoiceNo=rows * 37 + 1000,
            country="CH",
            blank="",
            income=rows**2 + 900,
            store_id=rows % 4,
            zip=["02134", "10001"] * 30,
            seat=[f"{row // 2}{'ABCD'[row // 2 % 4]}" for row in rows],
        ),
        drop=["Age, city"],
    )
    assert dataset.details["ignored"] == {
        **dict.fromkeys(["customer_id", "row", "email", "invoiceNo"], "an identifier"),
        **{"age": "dropped", "city": "dropped", "country": "constant", "blank": "empty"},
    }
    assert dataset.kinds["income"] == "numeric"
    assert {dataset.kinds[name] for name in ("store_id", "zip", "seat")} == {"categorical"}


def test_a_given_kind_keeps_a_column(frame, load, refusal):
    table = frame[["customer_id", "status"]]
    assert "identifier: 'customer_id'" in refusal(table)
    assert load(table, kinds={"customer id": "numeric"}).X.customer_id[1] == 10


def test_group_and_time_are_not_features(frame, load):
    dataset = load(frame, group="city", time="joined")
    assert list(dataset.X) == ["amount", "age", "comment"]
    assert pd.Series(dataset.groups).groupby(frame.city).nunique().eq(1).all()
    assert len(set(dataset.groups)) == 4  # the row with no city is alone
    np.testing.assert_array_equal(dataset.time, [day.timestamp() for day in frame.joined])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"target": "stauts"}, "Did you mean 'status'"),
        ({"target": "fraud"}, "Unknown column 'fraud'"),
        ({"target": None}, "--target"),
        ({"drop": ["amout"]}, "Did you mean 'amount'"),
        ({"group": "status"}, "is the target"),
        ({"time": "amount"}, "Line 5 has no time"),
        ({"time": "city"}, "needs dates or numbers"),
    ],
)
def test_misnamed_or_unfit_roles(frame, refusal, given, message):
    assert message in refusal(frame, **given)


def test_serial_dates_are_read_by_name_or_else_pointed_out(frame, load):
    serials = (frame.joined - pd.Timestamp("1899-12-30")).dt.days
    dataset = load(frame.assign(joined=serials, start_date=serials))
    assert dataset.X.start_date.tolist() == frame.joined.tolist()
    assert "give --kind 'joined=date'" in " ".join(dataset.notes)
