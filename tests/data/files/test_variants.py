"""An ordinary variant of a file gives the data set of the clean one."""

import bz2
import csv
import gzip
import io
import lzma
import tarfile
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest


def text(frame, **how):
    return frame.to_csv(index=False, **how)


def amounts(frame, write, **how):
    return text(frame.assign(amount=frame.amount.map(write, na_action="ignore")), **how)


def edit_lines(frame, edit):
    return "\n".join(edit(text(frame).splitlines())) + "\n"


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(sheets, **how):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for name, sheet in sheets.items():
            sheet.to_excel(writer, sheet_name=name, index=False, **how)
    return buffer.getvalue()


def half_as_text(frame):
    mixed = [european(v) if i % 2 and pd.notna(v) else v for i, v in enumerate(frame.amount)]
    return workbook({"Data": frame.assign(amount=mixed)})


def tarred(content):
    entry = tarfile.TarInfo("a/x.csv")
    entry.size = len(content)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


NOTES = pd.DataFrame({"About": ["Monthly export", "Do not edit"]})
VARIANTS = {
    **{f"separator {s!r}": lambda f, s=s: text(f, sep=s) for s in ";\t|"},
    **{f"line end {e!r}": lambda f, e=e: text(f, lineterminator=e) for e in ("\r\n", "\r")},
    **{
        encoding: lambda f, encoding=encoding: text(f).encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    **{
        f"missing as {word}": lambda f, word=word: text(f, na_rep=word)
        for word in ("NA", "n/a", "NaN", "NULL", "?", "-", "#N/A", "#DIV/0!", " ", "\\N")
    },
    **{
        f"dates as {form}": lambda f, form=form: text(f, date_format=form)
        for form in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%y"),
            *("%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%a, %d %b %Y"),
        )
    },
    "decomposed accents": lambda f: unicodedata.normalize("NFD", text(f)),
    "curly quotes": lambda f: text(f).replace("'", "’"),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "padded quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "padded numbers": lambda f: amounts(f, lambda v: f"  {v:12.2f} "),
    "decimal comma": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal comma": lambda f: text(f, decimal=","),
    "thousands commas": lambda f: amounts(f, "{:,.2f}".format),
    "thousands points": lambda f: amounts(f, european, sep=";"),
    "thousands spaces": lambda f: amounts(f, lambda v: european(v).replace(".", "\xa0"), sep=";"),
    "exponents": lambda f: amounts(f, "{:.8E}".format),
    "currency": lambda f: amounts(f, lambda v: f"{'-' * (v < 0)}${abs(v):,.2f}"),
    "units": lambda f: amounts(f, "{} kg".format),
    "brackets": lambda f: amounts(f, lambda v: f"({-v})" if v < 0 else v),
    "trailing minus": lambda f: amounts(f, lambda v: f"{-v}-" if v < 0 else v),
    "minus sign": lambda f: amounts(f, lambda v: str(v).replace("-", "−")),
    "whole numbers with a point": lambda f: text(f.astype({"age": float})),
    "mixed case": lambda f: text(f).replace("ok\n", " OK\n", 3).replace("New York", "NEW  york", 2),
    "title": lambda f: "Customer report\n\n" + text(f),
    "export details": lambda f: "Exported by:,Ann,,,,,\nRows:,60,,,,,\n,,,,,,\n" + text(f),
    "sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "group names": lambda f: "Who,Money,Who,Who,When,What,What\n" + text(f),
    "units row": lambda f: edit_lines(f, lambda x: [x[0], ",EUR,years,,,,", *x[1:]]),
    "blank rows": lambda f: edit_lines(f, lambda x: [*x[:9], "", "  ", ",,,,,,", *x[9:], "", ",,"]),
    "joined files": lambda f: edit_lines(f, lambda x: [*x[:30], x[0], *x[30:]]),
    "trailing separator": lambda f: edit_lines(f, lambda x: [line + "," for line in x]),
    "total row": lambda f: text(f) + "Total,1234.5,,,,,12\n",
    "footer": lambda f: text(f) + "\n(60 rows affected)\n",
    "code fence": lambda f: f"```csv\n{text(f)}```\n",
    "pandas index": lambda f: f.to_csv(),
    "R row names": lambda f: f.set_axis(f.index + 1).to_csv(index_label=False),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode()),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zip": lambda f: zipped({"a/x.csv": text(f), "__MACOSX/._x.csv": "", "README.txt": "Hi"}),
    "tar.gz": lambda f: tarred(text(f).encode()),
    "parquet": lambda f: f.to_parquet(),
    "parquet with an index": lambda f: f.set_axis(f.index[::-1].tolist()).to_parquet(),
    "excel": lambda f: workbook({"Data": f}),
    "excel, later sheet": lambda f: workbook({"Notes": NOTES, "Data": f}, startrow=2, startcol=1),
    "excel, some numbers as text": half_as_text,
    "excel in a zip": lambda f: zipped({"x.xlsx": workbook({"Data": f})}),
}


@pytest.mark.parametrize("write", [text, *VARIANTS.values()], ids=["clean", *VARIANTS])
def test_variant_gives_the_values_that_were_saved(frame, load, write):
    dataset = load(write(frame))

    expected = frame.drop(columns=["customer_id", "status"])
    expected = expected.assign(city=frame.city.str.lower(), age=frame.age.astype(float))
    pd.testing.assert_frame_equal(dataset.X, expected, check_exact=True)
    assert list(dataset.kinds.values()) == ["numeric", "numeric", "categorical", "date", "text"]
    np.testing.assert_array_equal(dataset.y, frame.status == "fraud")
    assert dataset.labels == ("ok", "fraud")
    assert dataset.details["warnings"] == []


@pytest.mark.parametrize(
    ("variant", "note"),
    [
        ("cp1252", "a guess. If it is wrong, give --encoding"),
        ("decimal comma", "decimal mark is a comma in 'amount'"),
        ("dates as %d/%m/%Y", "day first"),
        ("title", "Skipped 1 line above"),
        ("total row", "line 62 below the table: 'Total'"),
        ("excel, later sheet", "sheet 'Data'"),
    ],
)
def test_inferences_are_stated(frame, load, variant, note):
    assert note in " ".join(load(VARIANTS[variant](frame)).notes)


def test_several_fitting_sheets_or_files_need_a_choice(frame, load, refusal):
    sheets = workbook({"2023": frame, "2024": frame[:40]})
    assert "'2023', '2024'" in refusal(sheets)
    assert len(load(sheets, sheet=2024).y) == 40
    assert "Did you mean '2024'" in refusal(sheets, sheet="2O24")
    assert "Did you mean 'status'" in refusal(sheets, target="stats")

    files = zipped({"d/train.csv": text(frame), "d/test.csv": text(frame[:40])})
    assert "--sheet" in refusal(files)
    assert len(load(files, sheet="test.csv").y) == 40
