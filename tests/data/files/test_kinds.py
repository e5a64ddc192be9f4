"""The rules that decide a column's kind and keep its values apart, each with several cases."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from skewbench.config.tables import TableOptions
from skewbench.data.files.load import load_new_rows, load_table
from skewbench.data.labels import known_labels
from skewbench.errors import SkewbenchError

RNG = np.random.default_rng(0)
MANY = [f"{number}.5" for number in range(10, 40)]
CITIES = ["Genève", "Zürich", "Málaga", "La Coruña", "Bern"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["Rs. 1,200.50", "Rs 3", "Rs.45/-"], [1200.5, 3, 45]),
        (["1.200,- kr.", "3,50 kr"], [1200, 3.5]),
        (["SEK 12.5", "SEK -3"], [12.5, -3]),
        (["R 12.50", "R7.25"], [12.5, 7.25]),
        (["Rp1.250.000", "Rp950"], [1250000, 950]),
        (["12,5 руб.", "3 руб."], [12.5, 3]),  # noqa: RUF001
        (["KWD 1.250", "KWD 0.5"], [1.25, 0.5]),
        (["Php 1,200.50", "Php 3"], [1200.5, 3]),
        (["12.5 m2", "3 m2"], [12.5, 3]),
        (["1200 sq ft", "950 sq ft"], [1200, 950]),
        (["1 day", "2 days", "30 days"], [1, 2, 30]),
        (["1 days 02:30:00", "0 days 00:15:00"], [26.5, 0.25]),
        (["<0.5", "≥ 100", "90+", *MANY], [0.5, 100, 90]),
        (["58:20", "1:01:40"], [3500 / 3600, 3700 / 3600]),
        (["0:30.5", "1:00.0"], [30.5 / 3600, 60 / 3600]),
        (["12:15 AM", "1:30 pm"], [0.25, 13.5]),
        (["238", "950", "7", *(f"{n}.471" for n in range(13, 40))], [238, 950, 7, 13471]),
        (["2024010001", "2024010002"], [2024010001, 2024010002]),
    ],
)
def test_amounts(column, written, read):
    assert column(written, sep="\t").X.v[: len(read)].tolist() == pytest.approx(read, rel=1e-13)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["2024-01-31 10:00 EST", "2024-07-31 10:00 EDT"], "2024-01-31 15:00"),
        (["2024-07-31 10:00:00 Europe/Berlin", "2024-01-31 10:00 CET"], "2024-07-31 08:00"),
        (["2024-01-31 10:00 America/New_York", "2024-01-30 10:00Z"], "2024-01-31 15:00"),
        (["31/Jan/2024:10:00:00 +0100", "30/Jan/2024:10:00:00 +0100"], "2024-01-31 09:00"),
        (["Mar2024", "Apr2024"], "2024-03-01"),
        (["Wed Jan 31 10:00:00 PST 2024", "Thu Feb 1 10:00:00 PST 2024"], "2024-01-31 18:00"),
        (["2024-01-31 10:00:00 +0100 CET", "2024-01-30 10:00 GMT+1"], "2024-01-31 09:00"),
        (["2024-01-31 10:00 IST", "2024-01-30 10:00 IST"], "2024-01-31 10:00"),
        *(
            ([form.format("03"), form.format("11")], "2024-03-01")
            for form in ("{}/2024", "2024/{}", "{}.2024", "2024M{}", "2024年{}月")
        ),
        *(
            ([form.format(31), form.format(30)], "2024-01-31 16:58")
            for form in (
                "202401{}T165800",
                "2024-01-{}_16-58-00",
                "{}.01.2024 16.58",
                "{}/01/2024 16h58",
                "16:58 {}/01/2024",
                "{}/01/2024 4:58 p.m.",
                "{}-JAN-24 04.58.00.000000 PM",
                "2024-01-{} 16:58 Eastern Time",
            )
        ),
        (["1/31/2024 4PM", "1/30/2024 12AM"], "2024-01-31 16:00"),
        (["2024-01-31 16:58", "NA", "2024-01-30"], "2024-01-31 16:58"),
        (["Mar-24", "Dec-15"], "2024-03-01"),
        (["March, 2024", "2024 Apr"], "2024-03-01"),
        (["2024Q2", "Q1 2023"], "2024-04-01"),
        (["2024-W05", "2024-W06"], "2024-01-29"),
        (["3. März 2024", "12 de enero de 2024", "1er août 2023"], "2024-03-03"),
        (["2024年1月31日", "2024年2月1日"], "2024-01-31"),
    ],
)
def test_dates(column, written, read):
    assert column(written).X.v[0] == pd.Timestamp(read)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["13.471", "238", "950"], "--decimal"),
        ([f"{n}{'KMB'[n % 3]}" for n in range(30)], "not a number in 'K'"),
        (["12:20", "1:01:40"], "hours or with minutes"),
        (["2024-01-31 10:00", "2024-01-31 10:00+09:00"], "mixes times"),
        (["2024-01-31 10:00 IST", "2024-01-31 10:00 UTC"], "mixes times"),
    ],
)
def test_what_could_mean_two_things_is_refused(column, written, message):
    with pytest.raises(SkewbenchError, match=message):
        column(written)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("id_age_days", RNG.integers(1, 4000, 60), "numeric"),
        ("id_02", RNG.integers(1, 4000, 60), "numeric"),
        ("price_index", RNG.permutation(5000)[:60], "numeric"),
        ("price_ref", RNG.permutation(5000)[:60], "numeric"),
        ("id_client", RNG.permutation(5000)[:60], "ignored"),
        ("row_index", np.arange(60) + 500, "ignored"),
        ("v", ["041.9", "276.50", "414.0"] * 20, "categorical"),
        ("diagnosis_code", [41.9, 276.5, 414.0] * 20, "categorical"),
        ("v", [*MANY[:26], "V57", "E800", "V45.1", "250"] * 2, "categorical"),
        ("v", ["0263", "263", "7712"] * 20, "categorical"),
        ("v", [f"{n:07.2f}" for n in range(30)] * 2, "numeric"),
        ("v", [f"{n:02}" for n in range(12)] * 5, "numeric"),
        ("v", np.tile(RNG.integers(-(2**63), 2**63, 10), 6), "categorical"),
        ("v", ["<30", ">30"] * 30, "categorical"),
        ("v", [f"R{n}" for n in range(30)] * 2, "categorical"),
        ("v", ["2009/10", "2010/11", "2011/12"] * 20, "categorical"),
        ("v", ["Mar-01", "Apr-30"] * 30, "categorical"),
        ("v", ["Set-01", "Set-02"] * 30, "categorical"),
        ("v", [f"01.23.45.67.{n}" for n in range(10, 40)] * 2, "categorical"),
        ("v", ["40-47-84", "20-00-00", "60-83-71"] * 20, "categorical"),
        ("v", ["8471.30.01", "8517.12.00", "6109.10.10"] * 20, "categorical"),
        ("v", ["1036-07", "1041-02"] * 30, "categorical"),
        ("v", [f"{n}{'AB'[n % 2]}" for n in range(30)] * 2, "categorical"),
        ("v", [f"{1000 + n} A{chr(65 + n % 12)}" for n in range(30)] * 2, "categorical"),
        ("v", [f"Chrome {n}.10" for n in range(30)] * 2, "categorical"),
        ("v", [f"2024-01-{1 + n % 30:02} called back {n}" for n in range(60)], "text"),
        ("lines_of_code", np.arange(60) ** 2, "numeric"),
        ("orders_per_zip", np.arange(60) % 9, "numeric"),
        ("sales_to_date", 30_000 + 7 * np.arange(60), "numeric"),
        ("amount_paid", 100_001 + 7 * np.arange(60), "numeric"),
        ("seen", 1_700_000_000_000_000 + 10**9 * np.arange(60), "numeric"),
        ("v", ["Nil", ""] * 30, "categorical"),
    ],
)
def test_values_decide_and_the_name_breaks_ties(frame, load, name, values, kind):
    assert load(frame.assign(**{name: values})).details["columns"][name]["kind"] == kind


@pytest.mark.parametrize(
    ("written", "given", "distinct"),
    [
        (["AA", "Aa", "aa"], {}, 3),
        (["AaBb", "AABb", "aabb"], {}, 3),
        (["TP53", "Tp53"], {}, 2),
        (["0263", "263", "V31"], {}, 3),
        (["Yes", "yes", "NO", "no", "AA", "aa"], {}, 4),
        (["Y", "y", "N", "n"], {}, 2),
        (["M", "m", "F", "f"], {}, 2),
        (["PayPal", "PAYPAL", "paypal", "cash"], {}, 2),
        (["Polish", "polish"], {"kinds": {"v": "categorical"}}, 2),
        (["Yes", "yes", "No"], {"kinds": {"v": "categorical"}}, 2),
    ],
)
def test_spellings_meet_only_where_they_cannot_be_two_values(column, written, given, distinct):
    dataset = column(written, **given)
    assert dataset.X.v.nunique() == distinct
    for row, value in enumerate(written):
        alone = load_new_rows({"v": value, "n": 1}, dataset.details["schema"])
        assert alone.X.v[0] == dataset.X.v[row]


def test_a_schema_of_version_1_folds_every_spelling():
    columns = {"v": {"kind": "categorical"}, "t": {"kind": "numeric", "unit": "h:mm"}}
    columns["at"] = {"kind": "date", "span": [19000, 20000]}
    schema = {"target": "y", "labels": ["a", "b"], "columns": columns, "identifiers": []}
    rows = {"v": ["Aa", "0263"], "t": ["58:30", "1:00:36"]}
    rows["at"] = ["2024-01-01 09:00+09:00", "2024-01-01 09:00"]
    X = load_new_rows(rows, schema | {"version": 1}).X
    assert (X.v.tolist(), X.t.tolist()) == (["aa", "263"], [58.5, 1.01])
    assert X["at"].dt.hour.tolist() == [0, 9]


@pytest.mark.parametrize(
    ("labels", "given", "classes"),
    [
        (["Nil", "Minor", "Major"], {}, {"Nil", "Minor", "Major"}),
        (["sent", "sent", "missing", "N/A"], {}, {"sent", "missing"}),
        (["None", "None", "Minor", "N/A"], {}, {"None", "Minor"}),
        (["None", "1", "2"], {}, {"None", "1", "2"}),
        (["None", "0", "1"], {}, {"0", "1"}),
        (["AA", "Aa", "aa"], {}, {"AA", "Aa", "aa"}),
        (["T", "F", "N"], {}, {"T", "F", "N"}),
        (["K", "K", "Cl", "Na"], {}, {"K", "Cl", "Na"}),
        (["EU", "EU", "APAC", "NA"], {}, {"EU", "APAC", "NA"}),
        (["01", "1", "2"], {}, {"01", "1", "2"}),
        (["-", "-", "a", "b"], {"kinds": {"status": "categorical"}}, {"-", "a", "b"}),
        (["-", "-", "a", "b"], {"missing": ["-"]}, {"a", "b"}),
    ],
)
def test_no_class_is_dropped(frame, load, labels, given, classes):
    table = frame.assign(status=(labels * 20)[:60])
    dataset = load(table, **given)
    assert set(dataset.labels) == classes
    later = known_labels(load_new_rows(table, dataset.details["schema"]).target, dataset.labels)
    assert later[later >= 0].tolist() == dataset.y.tolist()


@pytest.mark.parametrize("labels", [["null", "null", "a", "b"], ["null", "alt", "alt", "alt"]])
def test_a_gap_that_is_the_commonest_or_the_only_other_label_needs_a_choice(frame, refusal, labels):
    assert "may be a class" in refusal(frame.assign(status=labels * 15))


@pytest.mark.parametrize(
    "labels", [("Geschäft", "Größe"), ("€ high", "€ low"), ("café", "tea"), ("£5", "£10")]
)
def test_western_labels_are_read_rightly_or_refused(load, labels):
    text = "x,status\n" + "".join(f"{n / 8},{labels[n % 2]}\n" for n in range(40))
    assert set(load(text).labels) == set(labels)
    if labels[0] == "£5":  # which chardet takes for Thai
        with pytest.raises(SkewbenchError, match="--encoding"):
            load(text.encode("cp1252"))
    else:
        assert set(load(text.encode("cp1252")).labels) == set(labels)


def test_amounts_with_a_garbled_currency_are_refused(refusal):
    rows = "".join(f"Ł{n},{'Łódź' if n % 3 else 'Gdańsk'}\n" for n in range(60))
    assert "--encoding" in refusal(f"v,status\n{rows}".encode("cp1250"))


def test_the_schema_holds_no_value_of_a_few_rows(frame, load):
    table = frame.assign(who=["ann"] * 52 + ["secret"] * 4 + ["Q7", "q7"] * 2)
    table.loc[:3, "comment"] += " 秘"
    text = json.dumps(load(table).details["schema"], ensure_ascii=False)
    assert "ann" in text and not re.search("secret|q7|秘", text)


TIMES = ["2024-01-31 10:00", "2024-02-01 23:30"]


@pytest.mark.parametrize(
    ("trained", "later", "read"),
    [
        (["3", "50", "100"], ["90%", "2%"], [90, 2]),
        (["0.03", "0.5", "1"], ["90%", "2%"], [0.9, 0.02]),
        (["2 days", "3 days"], ["1 day"], [1]),
        (["58:20", "1:01:40"], ["45:00"], [0.75]),
        (["2024-01-31", "2024-02-01"], ["2024-02-01T00:00+09:00"], [pd.Timestamp("2024-02-01")]),
        ([f"{t}Z" for t in TIMES], ["2024-02-01 09:00 JST"], [pd.Timestamp("2024-02-01")]),
        (["041.9", "276.50", "414.0"], [41.9, 276.5], ["041.9", "276.50"]),
    ],
)
def test_another_habit_is_converted_where_that_is_certain(column, trained, later, read):
    assert load_new_rows({"v": later}, only_v(column(trained))).X.v.tolist() == read


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["0.2", "0.9", "3", "40"], ["90%"]),
        (["1%", "100%"], ["0.5", "1.5", "3"]),
        (["58:20", "12:05"], ["58:20", "1:01:40"]),
        (TIMES, ["2024-02-01 10:00+09:00"]),
        (TIMES, pd.to_datetime(TIMES).tz_localize("Asia/Tokyo")),
        ([f"{t}+09:00" for t in TIMES], TIMES),
        ([f"{t}+09:00" for t in TIMES], ["2024-02-01"]),
        ([f"{t} IST" for t in TIMES], ["2024-02-01 10:00Z"]),
        (["0263", "263", "7712"], [263]),
        ([str(2**62 + 1), str(2**62 + 2)], [float(2**62)]),
        (CITIES, [city.encode().decode("cp1252") for city in CITIES] * 2),
    ],
)
def test_another_habit_is_otherwise_refused_by_column(column, trained, later):
    with pytest.raises(SkewbenchError, match="olumn 'v'"):
        load_new_rows({"v": later}, only_v(column(trained)))


def only_v(dataset):
    schema = dataset.details["schema"]
    return schema | {"columns": {"v": schema["columns"]["v"]}}


def test_mostly_unseen_categories_get_a_warning_and_a_few_a_note(column):
    schema = only_v(column(["m", "f", "x"]))
    assert "most rows" in load_new_rows({"v": ["male", "female"] * 10}, schema).far["v"]
    assert not load_new_rows({"v": ["male", "f", "m"] * 20}, schema).far


def test_a_row_of_units_is_skipped_and_held_to_that_of_training(load, save):
    body = "".join(f"{n}.5,{n % 7},{'ok' if n % 3 else 'bad'}\n" for n in range(30))
    plain, in_kg, in_lb = (f"a,b,status\n{units}{body}" for units in ("", "kg,,\n", "lb,,\n"))
    for trained in (plain, in_kg):
        schema = load(trained).details["schema"]
        assert len(load_new_rows(save(in_kg), schema).X) == 30
    with pytest.raises(SkewbenchError, match="in 'lb', but in training they were in 'kg'"):
        load_new_rows(save(in_lb), schema)


def test_a_unit_may_be_spelt_as_a_category_of_another_column(load, save):
    body = "".join(f"{n}.5,{'mf'[n % 2]},{'ok' if n % 3 else 'bad'}\n" for n in range(30))
    text = f"height,sex,status\nm,,\n{body}"
    assert len(load_new_rows(save(text), load(text).details["schema"]).X) == 30


@pytest.mark.parametrize("kind", ["categorical", "text"])
@pytest.mark.parametrize("trained_as", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "values",
    [CITIES, ["£5 off", "£9 off", "none left"], ["crème", "thé", "café", "eau"], ["è", "ñ", "ø"]],
)
def test_no_guess_of_a_code_page_changes_a_value_in_silence(save, values, trained_as, kind):
    table = pd.DataFrame({"v": values * 12, "n": 1})
    table["status"] = np.where(table.index % 7, "ok", "bad")
    options = TableOptions(target="status", kinds={"v": kind})
    dataset = load_table(save(table.to_csv(index=False).encode(trained_as)), options)
    for rows in (table, *(table[row : row + 1] for row in range(len(values)))):
        for encoding in ("utf-8", "cp1252"):
            file = save(rows.to_csv(index=False).encode(encoding))
            try:
                new = load_new_rows(file, dataset.details["schema"])
            except SkewbenchError as error:
                assert "--encoding" in str(error)
            else:
                assert new.X.v.tolist() == dataset.X.v[rows.index].tolist() or "v" in new.far
