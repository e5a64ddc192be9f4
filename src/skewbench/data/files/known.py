"""Readers for files of a known layout. Each returns the columns and the usual label column."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
import pandas as pd

from skewbench.data.files.arff import read_arff

Table = tuple[pd.DataFrame, str]


def _keel(content: bytes) -> Table:
    table = read_arff(content.decode("utf-8-sig"))
    frame = pd.DataFrame(table.columns, dtype="str")
    frame = frame.mask(frame.isin(["?", "<null>", ""]))
    return frame.astype(dict.fromkeys(set(frame) - table.categorical, float)), str(table.target)


def _csv(content: bytes) -> Table:
    frame = pd.read_csv(BytesIO(content))
    return frame, frame.columns[-1]


def _spaced(content: bytes) -> Table:
    """Read columns that are separated by spaces, with no header and the label last."""
    frame = pd.read_csv(BytesIO(content), sep=r"\s+", header=None).add_prefix("x")
    return frame.rename(columns={frame.columns[-1]: "label"}), "label"


def _messages(content: bytes) -> Table:
    """Read lines of a label, a tab and a text in which quotes mean nothing."""
    # Latin-1 gives the paper's vocabulary of 8,749 terms.
    rows = [line.decode("latin-1").split("\t", 1) for line in content.splitlines() if line]
    return pd.DataFrame(rows, columns=["label", "text"], dtype="str"), "label"


def _imblearn(content: bytes) -> Table:
    with np.load(BytesIO(content)) as arrays:
        frame = pd.DataFrame(arrays["data"].astype(float)).add_prefix("x")
        return frame.assign(label=arrays["label"].astype(int)), "label"


READERS: dict[str, Callable[[bytes], Table]] = {
    "keel": _keel,
    "csv": _csv,
    "spaced": _spaced,
    "messages": _messages,
    "imblearn": _imblearn,
}
