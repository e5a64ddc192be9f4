import zipfile

import pandas as pd
import pytest

from skewbench.data.load import load_dataset
from skewbench.data.sources.declared import READERS
from skewbench.errors import SkewbenchError


def read_keel(text):
    return READERS["keel"](text.encode())


HEADER = "@relation r\n@attribute a real [0, 1]\n@attribute c {positive, negative}\n@data\n"


def test_spelling_variants_and_missing_values():
    frame, output = read_keel(
        "@RELATION r\r\n@Attribute Class{positive,negative}\r\n@attribute 'a b' INTEGER[0,9]\r\n"
        "@attribute code {1, 2}\r\n@inputs 'a b', code\r\n@output Class\r\n@DATA\r\n"
        "positive, 3 , 1\r\n\r\nnegative,?,<null>\r\n"
    )
    expected = {"Class": ["positive", "negative"], "a b": [3.0, None], "code": ["1", None]}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
    assert output == "Class"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows under @data"),
        ("@data\n1,2", "2 values for 0 attributes"),
        ("@attribute a blob\n@data", "Line 1 is not a numeric"),
        (HEADER + "1, positive\n2", "Line 6 has 1 value for 2"),
    ],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(SkewbenchError, match=message):
        read_keel(text)


@pytest.mark.parametrize("name", ["abalone9-18", "page-blocks0", "pima", "yeast5"])
def test_files_as_keel_serves_them_equal_the_packaged_ones(name, mirror):
    with zipfile.ZipFile(mirror / "keel" / f"{name}.zip") as archive:
        frame, output = read_keel(archive.read(f"{name}.dat").decode())
    packaged = load_dataset(name)
    assert ((frame.pop(output) == "positive") == packaged.y).all()
    pd.testing.assert_frame_equal(frame, packaged.X)
