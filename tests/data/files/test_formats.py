import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff

from skewbench.config.tables import TableOptions
from skewbench.data.dataset import Dataset
from skewbench.data.files import limits
from skewbench.data.files.load import load_table
from skewbench.data.files.raw import Expected
from skewbench.data.files.workbook import read_workbook
from skewbench.errors import SkewbenchError

ARFF = "% A comment\n@RELATION r\n@attribute 'body mass' numeric\n@attribute legs {4,2}\n"


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def test_arff_agrees_with_scipy(load):
    rows = [f"{'?' if i == 3 else i * 1.125},{2 + i % 2 * 2},{'ab'[i % 3 == 0]}" for i in range(18)]
    text = ARFF + "@attribute kind {a,b}\n@data\n" + "\n".join(rows)
    dataset, (theirs, _) = load(text, target=None), arff.loadarff(io.StringIO(text))
    np.testing.assert_array_equal(dataset.X["body mass"], theirs["body mass"])
    np.testing.assert_array_equal(dataset.y, theirs["kind"] == b"b")
    assert dataset.kinds["legs"] == "categorical"


def test_arff_strings_and_sparse_rows(load, refusal):
    head = ARFF + "@attribute note string\n@attribute class {no,yes}\n@data\n"
    rows = "{0 1.5, 2 'Zoë\\'s, red', 3 yes}\n{1 2, 2 b}\n7, 2, \"c d\", no\n" * 5
    dataset = load(head + rows, target=None)
    assert dataset.X[:3].to_numpy().tolist() == [
        [1.5, "4", "zoë's, red"],
        [0, "2", "b"],
        [7, "2", "c d"],
    ]
    assert dataset.y[:3].tolist() == [1, 0, 0]
    assert "Line 8 has 2 values" in refusal(head + "1,2\n")


def test_keel_positive_class_is_named_not_counted(load):
    head = "@relation r\n@attribute Class {positive, negative}\n@attribute a real [0, 9]\n"
    rows = "".join(f"{'positive' if i % 3 else 'negative'}, {i / 8}\n" for i in range(18))
    dataset = load(head + "@inputs a\n@outputs Class\n@data\n" + rows, target=None)
    assert dataset.labels == ("negative", "positive")
    assert dataset.y.sum() == 12
    assert dataset.X.a.tolist() == [i / 8 for i in range(18)]


def test_npz(load, refusal):
    X, y = np.random.default_rng(0).normal(size=(30, 3)), np.where(np.arange(30) < 6, 1.0, -1.0)
    dataset = load(npz(data=X, label=y), target=None)
    np.testing.assert_array_equal(dataset.X, X)
    assert (dataset.labels, dataset.y.sum()) == (("-1", "1"), 6)
    assert list(load(npz(X=X, y=y, feature_names=list("abc")), target=None).X) == list("abc")
    assert "Python objects" in refusal(npz(X=X, y=y.astype(object)))
    assert "do not make one table" in refusal(npz(X=X, y=y[:5]))


def test_old_excel(load):
    dataset = load(Path(__file__).with_name("old_excel.xls").read_bytes())
    assert dataset.X.iloc[1].tolist() == [2.125, pd.Timestamp("2024-01-02"), "false"]
    assert dataset.y.sum() == 5


def test_a_workbook_keeps_its_types(frame, load):
    aside = np.where(frame.index < 3, frame.age / 7, np.nan)
    frame.assign(**{"": aside}).to_excel(buffer := io.BytesIO(), index=False)
    columns = read_workbook(buffer.getvalue(), TableOptions(), Expected()).columns
    types = [str(columns[name].type) for name in ("amount", "age", "joined")]
    assert types == ["double", "int64", "timestamp[us]"]
    given = {"kinds": {"joined": "categorical"}}
    pd.testing.assert_frame_equal(load(buffer.getvalue(), **given).X, load(frame, **given).X)


def test_a_workbook_keeps_every_digit_of_a_long_number(frame, load):
    frame.assign(customer_id=frame.index + 70_000).to_excel(buffer := io.BytesIO(), index=False)
    with zipfile.ZipFile(buffer) as book, zipfile.ZipFile(edited := io.BytesIO(), "w") as copy:
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(b"<v>700", b"<v>1234567890123400"))
    assert len(set(load(edited.getvalue(), group="customer_id").groups)) == 60


def test_numbers_saved_by_numpy_with_no_header(load):
    table = np.c_[np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) < 5]
    np.savetxt(buffer := io.BytesIO(), table)
    dataset = load(buffer.getvalue(), target="column_3")
    np.testing.assert_array_equal(dataset.X, table[:, :2])
    assert dataset.labels == ("0", "1")


def test_numeric_column_names_are_a_header(frame, load):
    table = pd.DataFrame({2019: frame.age, 2020: frame.amount, "status": frame.status})
    assert load(table).X.shape == (60, 2)


def test_tabs_with_unescaped_quotes(load):
    rows = [f'{"ok" if i % 3 else "bad"}\t"Well, he said it {i} times' for i in range(18)]
    assert load("status\tnote\n" + "\n".join(rows)).X.note[17] == '"Well, he said it 17 times'


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["£a", "€b"]),
        ("utf-8", ["~{<:ky~}", "x"]),  # also valid HZ
        *((encoding, ["são paulo", "ação"]) for encoding in ("cp1252", "utf-8")),
        ("cp1250", ["łódź", "gdańsk"]),
        ("cp1254", ["muğla", "eskişehir"]),
        ("cp1257", ["šiauliai", "panevėžys"]),
        ("cp874", ["กรุงเทพ", "เชียงใหม่"]),
        ("big5", ["臺北市", "高雄市"]),
        ("cp932", ["東京都", "さいたま市"]),
        ("euc_jp", ["東京都", "さいたま市"]),
        ("cp1251", ["москва", "казань"]),
        ("cp1253", ["αθήνα", "πάτρα"]),
        ("cp1255", ["ירושלים", "חיפה"]),
        ("cp1256", ["القاهرة", "بيروت"]),
        ("gbk", ["北京", "上海"]),
    ],
)
def test_legacy_encodings(frame, load, encoding, words):
    text = frame[["status"]].assign(v=words * 30).to_csv(index=False)
    assert load(text.encode(encoding)).X.v[:2].tolist() == words


def test_options_override_detection(frame, load, refusal):
    text = "a:b:c:d:e:f:g\n" + frame.assign(city=["Łódź", "x"] * 30, comment="").to_csv(sep=":")
    dataset = load(text.encode("cp1250"), encoding="cp1250", separator=":", header_row=2)
    assert dataset.X.city[0] == "łódź"
    assert "'utf-8' codec can't decode" in refusal(text.encode("cp1250"), encoding="utf-8")
    assert "unknown encoding: klingon" in refusal(text, encoding="klingon")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\n \n,,\n", "empty"),
        (b"a,status\n", "no rows"),
        (np.random.default_rng(0).bytes(3000), "binary"),
        (bytes(3000), "binary"),
        (b'[{"status": 1}]', "JSON"),
        (b"<!DOCTYPE html><p>Log in", "HTML"),
        (b"a,b,status\n1,2,x\n3,y\n4,5,x\n", "Line 3 has 2 fields where 3"),
        (b"a,b,status\n1,2,x\n3,1,5,y\n4,5,x\n", "Line 3 has 4 fields where 3"),
        (b"a,b,status,\n1,2,x,\n3,1,5,y,\n4,5,x,\n", "Line 3 has 5 fields where 4"),
        (b'a,b,status\n1,2,x\n3,"4,y\n4,5,x\n', "Line 3 has a quote"),
        (b"a,status,status\n1,x,y\n", "Several columns"),
        (gzip.compress(b"a,status\n" * 99)[:-9], "damaged"),
        (b"PK\x03\x04 cut", "damaged"),
        (b"PAR1\x15 cut short", "damaged"),
        (Path(__file__).with_name("old_excel.xls").read_bytes()[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(900), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_absent_file(tmp_path):
    with pytest.raises(SkewbenchError, match="No such file"):
        load_table(tmp_path / "absent.csv", TableOptions())


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_BYTES", 999), ("MAX_ROWS", 50), ("MAX_COLUMNS", 6), ("MAX_CELLS", 400)],
)
def test_limits(frame, refusal, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    frame.to_excel(workbook := io.BytesIO(), index=False)
    for content in (frame, frame.to_parquet(), workbook.getvalue()):
        assert "limit of" in refusal(content)


def test_compressed_bombs(refusal, monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 100_000)
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("x.csv", bytes(2_000_000))
    for bomb in (gzip.compress(bytes(2_000_000)), archive.getvalue(), npz(X=np.zeros(300_000))):
        assert "200 times its size" in refusal(bomb)


def test_data_set_survives_saving(frame, load, tmp_path):
    dataset = load(frame)
    dataset.save(tmp_path / "saved")
    again = Dataset.load(tmp_path / "saved")
    pd.testing.assert_frame_equal(again.X, dataset.X)
    assert again.details == dataset.details


@pytest.mark.parametrize(
    ("name", "target", "shape", "positives"),
    [
        ("keel/page-blocks0.zip", None, (5472, 10), 559),
        ("keel/abalone9-18.zip", None, (731, 8), 42),
        ("spam.csv", "v1", (5572, 1), 747),
        ("SMSSpamCollection", "column_1", (5574, 1), 747),
    ],
)
def test_published_files(mirror, name, target, shape, positives):
    dataset = load_table(mirror / name, TableOptions(target=target))
    assert (dataset.X.shape, dataset.y.sum()) == (shape, positives)
