"""Parse fetched files into a data set. Nothing here learns from the rows."""

from dataclasses import replace
from pathlib import Path
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from skewbench.config.sources import Source
from skewbench.data.dataset import Dataset, Kind
from skewbench.data.files.load import load_table
from skewbench.data.sources.declared import PREPARATIONS, READERS
from skewbench.data.sources.generators import GENERATORS
from skewbench.data.sources.payments import card_payments
from skewbench.data.sources.tabular import mark_stale
from skewbench.errors import SkewbenchError, needed, unknown


def prepare(source: Source, manifest: dict[str, Any]) -> Dataset:
    """Build the data set from the manifest that :func:`~skewbench.data.fetch.fetch` returned."""
    try:
        dataset = _parse(source, manifest)
    except SkewbenchError:
        mark_stale(source)
        raise
    return replace(dataset, notes=[source.note, *dataset.notes]) if source.note else dataset


def _parse(source: Source, manifest: dict[str, Any]) -> Dataset:
    if source.has_images:
        needed("PIL")
        from skewbench.data.sources.images.prepare import prepare_images

        return prepare_images(source, manifest)
    paths = [Path(path) for path in manifest["files"]]
    if source.generator in GENERATORS and not paths:
        return GENERATORS[source.generator](source.ratio)
    if source.format == "table" and source.has_files:
        return load_table(paths[0], source)
    frame, target = _read(source, paths)
    if not (target := source.target or target):
        raise SkewbenchError("The source names no single label column. Set `target`.")
    kinds: dict[str, Kind] = {"text": "text"} if source.format == "messages" else {}
    dataset = Dataset.from_frame(frame, target, kinds=kinds | source.kinds, **source.roles)
    if source.counts:
        counts = frame[target].astype("str").value_counts().sort_index().to_dict()
        if counts != source.counts:
            raise SkewbenchError(
                f"The labels number {counts} instead of {source.counts}. "
                "Replace the copy in the mirror, or delete the one in the cache."
            )
    return dataset


def _read(source: Source, paths: list[Path]) -> tuple[pd.DataFrame, str | None]:
    """The columns, and the name of the usual label column."""
    if source.generator and not paths:
        return card_payments(), "fraud"
    if not source.has_files:
        frame = pd.read_parquet(paths[0])
        return frame, frame.attrs["targets"][0] if len(frame.attrs["targets"]) == 1 else None
    if source.preparation and source.preparation not in PREPARATIONS:
        raise unknown("preparation", source.preparation, PREPARATIONS)
    try:
        if source.preparation:
            frame = PREPARATIONS[source.preparation](*paths)
            return frame.drop(columns="rownames", errors="ignore"), None
        return READERS[source.format](b"\n".join(path.read_bytes() for path in paths))
    except SkewbenchError:
        raise
    except (ValueError, KeyError, EOFError, BadZipFile, TarError) as error:
        raise SkewbenchError(
            f"{paths[0].name} is not in the format {source.format!r} ({str(error).strip()}). "
            "Replace the file, or set `format: table` to infer its layout."
        ) from error
