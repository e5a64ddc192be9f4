"""Pair images with their labels and groups."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from skewbench.config.sources import Source
from skewbench.data.dataset import Dataset
from skewbench.data.images.features import embed
from skewbench.data.sources.albums import open_album
from skewbench.errors import SkewbenchError, unknown


def prepare_images(source: Source, manifest: dict[str, Any]) -> Dataset:
    labels = Path(manifest["labels"])
    table = _read_labels(labels)
    column = source.image_column or table.columns[0]
    if column not in table:
        raise unknown("column", column, table.columns)
    with open_album([Path(path) for path in manifest["images"]]) as album:
        table.index = _locate(table[column].fillna(""), album)
        rows = table[table.index.notna()]
        _check_pairing(rows, column)
        _roles(rows, source)  # bad labels must fail before hours of embedding
        backbone = Path(manifest["backbone"]["folder"])
        features = embed({name: album[name] for name in rows.index}, backbone, crop=source.crop)
    if not features:
        raise SkewbenchError(f"None of the {len(rows):,} images can be read. Replace the files.")
    roles = _roles(rows.loc[list(features)], source)
    details = {
        "backbone": manifest["backbone"]["name"],
        "images": len(features),
        "unreadable": [name for name in rows.index if name not in features],
        "labels_without_image": len(table) - len(rows),
        "images_without_label": len(album) - len(rows),
    }
    notes = _notes(details) + roles.notes
    if source.sha256 and manifest["checksums"][labels.name] != source.sha256.lower():
        notes.append(f"{labels.name} differs from the published label file.")
    labelled = rows.loc[list(features), source.target].notna()
    embedded = Dataset.from_arrays(np.stack(list(features.values()))[labelled], roles.y)
    return replace(roles, X=embedded.X, kinds=embedded.kinds, notes=notes, details=details)


def _read_labels(path: Path) -> pd.DataFrame:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            separator = csv.Sniffer().sniff(stream.readline(), ",;\t|").delimiter
        table = pd.read_csv(
            path, sep=separator, dtype="str", keep_default_na=False, index_col=False
        )
    except (ValueError, csv.Error, OSError) as error:
        raise SkewbenchError(
            f"Cannot read {path.name}. Save it as a UTF-8 CSV file with a header row."
        ) from error
    table = table.rename(columns=str.strip).apply(lambda column: column.str.strip())
    return table.mask(table == "").dropna(how="all")


def _locate(names: Iterable[str], files: Iterable[str]) -> pd.Index:
    """Find the file that each name means. Leading folders and the extension may be left out."""
    meanings = defaultdict(list)
    for file in files:
        for path in (PurePosixPath(file), PurePosixPath(file).with_suffix("")):
            for start in range(len(path.parts)):
                meanings[path.parts[start:]].append(file)
    located = []
    for name in names:
        matches = meanings[PurePosixPath(name.replace("\\", "/")).parts]
        if len(matches) > 1 and name not in matches:
            raise SkewbenchError(
                f"The label of {name!r} fits both {matches[0]} and {matches[1]}. "
                "Write the whole path, or remove one of them."
            )
        located.append(name if name in matches else next(iter(matches), None))
    return pd.Index(located, dtype=object)


def _check_pairing(rows: pd.DataFrame, column: str) -> None:
    if rows.empty:
        raise SkewbenchError(
            f"No value of column {column!r} names one of the images. "
            "Check `images`, or set `image_column` to the column with their names."
        )
    if rows.index.has_duplicates:
        name = rows.index[rows.index.duplicated()][0]
        raise SkewbenchError(f"The image {name} has several rows of labels. Keep one.")


def _roles(rows: pd.DataFrame, source: Source) -> Dataset:
    roles = source.roles
    if source.group_pattern and not source.group:
        groups = [_group(name, source.group_pattern) for name in rows.index]
        rows, roles["group"] = rows.assign(group_pattern=groups), "group_pattern"
    return Dataset.from_frame(rows, str(source.target), **roles)


def _group(name: str, pattern: str) -> str:
    if not (match := re.search(pattern, PurePosixPath(name).stem)):
        raise SkewbenchError(
            f"The name {name} does not fit `group_pattern`. Rename it, or set `group`."
        )
    return match[0]


def _notes(details: dict[str, Any]) -> list[str]:
    notes = [
        f"The features are those of the frozen backbone {details['backbone']}, "
        f"on {details['images']:,} images."
    ]
    if names := details["unreadable"]:
        shown = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
        notes.append(f"Unreadable images, left out: {len(names):,} ({shown}).")
    if count := details["labels_without_image"]:
        notes.append(f"Labels without an image, left out: {count:,}.")
    if count := details["images_without_label"]:
        notes.append(f"Images without a label, left out: {count:,}.")
    return notes
