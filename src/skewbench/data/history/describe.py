"""The values of history features. Training, one row and a batch all go through `describe`."""

from collections import defaultdict

import numpy as np
import pandas as pd

from skewbench.data.history.features import Feature, History
from skewbench.data.history.log import Log
from skewbench.data.history.timeline import LARGEST, Timeline, blocks, window_means, window_sums

_NOISE = 1e-12  # a relative difference this small comes from rounding a mean


def describe(history: History, log: Log, count: int | None = None) -> pd.DataFrame:
    """The features of the log's first `count` rows, in float32. All its rows are their past."""
    count = len(log) if count is None else count
    # A share is one count over another, which is computed whether or not it is a feature.
    wholes = {
        own: Feature(statistic="count", entity=own.entity, window=own.window)
        for own in history.features
        if own.statistic == "pair_share"
    }
    features = list(dict.fromkeys([*history.features, *wholes.values()]))
    values = _values(features, history, log, count)
    for share, whole in wholes.items():
        rows = values[:, features.index(whole)]
        values[:, features.index(share)] /= np.where(rows > 0, rows, np.nan)
    named = list(history.named)
    return pd.DataFrame(values[:, : len(named)], columns=named, copy=False)


def _values(features: list[Feature], history: History, log: Log, count: int) -> np.ndarray:
    """A column for each feature. Those of one entity, or of one pair, share a sort."""
    by_keys = defaultdict(list)
    for place, feature in enumerate(features):
        other = [feature.column] if feature.family == "pairs" else []
        by_keys[feature.entity, *other].append((place, feature))
    values = np.full((count, len(features)), np.nan, dtype=np.float32)
    for keys, alike in by_keys.items():
        codes = _codes([log.keys[name] for name in keys], count)
        read = {own.column for _, own in alike} & log.numbers.keys()
        for rows in blocks(codes, log.time):
            timeline = Timeline(codes[rows], log.time[rows])
            numbers = {name: log.numbers[name][rows] for name in read}
            events = log.events[rows]
            is_wanted = rows < count
            block = []
            for _, own in alike:
                column = events if own.family == "labels" else numbers.get(own.column)
                block.append(_statistic(own, history.lag(own), timeline, column)[is_wanted])
            places = [place for place, _ in alike]
            values[rows[is_wanted, None], places] = np.clip(block, -LARGEST, LARGEST).T
    return values


def _codes(keys: list[np.ndarray], count: int) -> np.ndarray:
    """Equal where all keys are. It is -1 for a gap, and where the first rows have no such key."""
    codes = pd.factorize(keys[0])[0]
    for key in keys[1:]:
        other, distinct = pd.factorize(key)
        is_gap = (codes < 0) | (other < 0)
        codes = pd.factorize(codes * len(distinct) + other)[0]
        codes[is_gap] = -1
    codes[codes > codes[:count].max(initial=-1)] = -1  # codes go by first appearance
    return codes.astype(np.min_scalar_type(-len(codes)))


def _statistic(
    feature: Feature, lag: float, timeline: Timeline, values: np.ndarray | None
) -> np.ndarray:
    window = first, stop = timeline.window(feature.window, lag)
    time = timeline.time
    if feature.statistic in ("count", "pair_count", "pair_share"):
        return np.asarray(stop - first)
    if feature.statistic == "since":
        return np.where(first < stop, time - time[stop - 1], np.nan)
    if feature.statistic == "pair_age":
        return np.where(first < stop, time - time[first], np.nan)
    assert values is not None
    if feature.statistic in ("sum", "hits"):
        return window_sums(values, window)
    if feature.statistic == "change":
        window = timeline.last_instant(feature.window)
    usual = window_means(values, window)
    if feature.statistic == "rate":
        return usual
    if feature.statistic == "ratio":
        return np.asarray(values / np.where(usual > 0, usual, np.nan))
    difference = values - usual
    return np.where(np.abs(difference) < _NOISE * np.abs(values), 0, difference)
