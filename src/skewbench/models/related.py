"""Find rows that random folds would wrongly treat as independent.

The table's shape suggests candidates: an identifier, a time, a fixed profile, near copies. One rule
decides on each: a pilot model is scored under random folds and under folds that respect the
candidate, and the candidate is adopted if the score falls beyond chance.

The pilot is 20 extra trees on at most 2,400 rows, and its skill must fall by 0.02, by 5% of itself
and by about three standard errors. Likeness is sought in 8,000 rows, so near copies in a far larger
table can be missed. If a class is too small or too clustered for the folds, they stay random.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from skewbench.classwise import one_hot
from skewbench.data.dataset import group_codes
from skewbench.data.words import listing, name_words
from skewbench.errors import SkewbenchError
from skewbench.models import likeness
from skewbench.splits import Fold, make_folds

_SEED = 0  # what is found follows from the table alone
_SCREENED_ROWS = 8000
_PILOT_RARE_ROWS, _PILOT_ROWS, _PILOT_COLUMNS = 600, 2400, 60
_PILOT_TREES = 20
_PRIOR_ROWS = (2, 10, 50)  # how many rows of a group it takes to halve the say of the whole table
# The standard errors by which the pilot's loss must rise. It takes fewer where the table itself
# says what a column is, as of an identifier, or of a date that the rows follow.
_LEAST_ERRORS, _LEAST_ERRORS_IF_EVIDENT = 3.0, 2.5
_LEAST_FALL, _LEAST_SHARE = 0.02, 0.05  # of skill: outright, and of that in random folds
_NEARLY_AS_MUCH = 0.5
_MOST_OF_A_SORT = 2  # candidates

FEWEST_GROUPS = 15
_MANY_GROUPS = 50  # with fewer values, `store_id` is an ordinary category
_LARGEST_GROUP = 0.25  # of the rows
_FEWEST_RELATED = 0.1  # of the rare rows
_FEWEST_TIMES = 10
_STRETCHES = 100
_SAME_CLOCK = 0.95  # the correlation of two times, such as a day and its year
_IN_ORDER = 0.75  # of the steps from one row to the next

_KEY_WORDS = {"id", "uuid", "guid", "identifier", "key", "nbr", "serial", "mrn"}
_ENTITY_WORDS = {
    *("patient", "subject", "participant", "person", "household", "student", "employee"),
    *("customer", "client", "user", "member", "account", "session"),
}
_NUMBER_WORDS = {"no", "nr", "num", "number", "code", "ref", "name", *_KEY_WORDS}
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}
_TIME_WORDS = {"date", "datetime", "time", "timestamp", "ts", "year", "period"}
_CYCLE_WORDS = {"month", "week", "day", "hour", "step"}


@dataclass(frozen=True)
class Relation:
    """What folds must respect: `groups` of rows or a `time`, and the `column` that holds it.

    `folds` says so in words. `skill` is the pilot's Brier skill under random folds and under these.
    """

    folds: str
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    column: Any = None
    subject: str = ""
    rival: str = ""  # another column under which the skill falls
    is_doubtful: bool = False  # related rows were found, but no folds can respect them
    skill: tuple[float, float] = (0.0, 0.0)

    @property
    def fall(self) -> float:
        return self.skill[0] - self.skill[1]

    @property
    def reason(self) -> str:
        if self.groups is None and self.time is None:
            return f"{self.folds}."
        also = f" (it also falls in folds by {self.rival})" if self.rival else ""
        return (
            f"{self.folds}, because random folds flatter a model here: a pilot's skill falls from "
            f"{self.skill[0]:.2f} in random folds to {self.skill[1]:.2f} in these{also}."
        )


@dataclass(frozen=True)
class _Candidate:
    """The pilot's folds respect `groups`, or else go forward in the relation's time.

    Beside the columns, the pilot learns the labels of each group in each of the `known` groupings.
    An ordinary category has none: what its own values tell holds for new rows too.
    """

    relation: Relation
    groups: np.ndarray | None
    known: tuple[np.ndarray, ...]
    least_errors: float = _LEAST_ERRORS


def find_relation(
    table: pd.DataFrame,
    kinds: Mapping[Any, str],
    y: np.ndarray,
    identifiers: Mapping[Any, np.ndarray] | None = None,
) -> Relation:
    """Say which folds give the score that new rows will give.

    `identifiers` are columns that no model will see, as codes with -1 for a gap. Of several
    candidates that pass, the one that lowers the score most is taken, and a named column before
    others that lower it about as much.
    """
    search = _Search(table, kinds, y, identifiers or {})
    tried, passed = [], []
    for candidate in search.candidates():
        if (found := search.pilot(candidate)) is None:
            continue
        tried.append(candidate.relation.subject)
        relation, errors = found
        matters = relation.fall >= max(_LEAST_FALL, _LEAST_SHARE * relation.skill[0])
        if matters and errors >= candidate.least_errors:
            passed.append(relation)
    if usable := [relation for relation in passed if _allows_folds(relation, y)]:
        most = max(relation.fall for relation in usable)
        best = next(relation for relation in usable if relation.fall >= _NEARLY_AS_MUCH * most)
        others = (one.subject for one in usable if one is not best and one.column is not None)
        return replace(best, rival=next(others, ""))
    if passed:
        return Relation(
            f"Folds are random, and so flatter a model: a class is too small or too clustered for "
            f"folds by {passed[0].subject}, under which a pilot's skill falls from "
            f"{passed[0].skill[0]:.2f} to {passed[0].skill[1]:.2f}",
            is_doubtful=True,
        )
    if tried:
        subjects = " or ".join(dict.fromkeys(tried))
        return Relation(
            f"Folds are random: a pilot did not clearly do worse in folds by {subjects}"
        )
    return Relation("Folds are random: no repeated identifier, profile or order in time was found")


def column_values(column: pd.Series, kind: str) -> np.ndarray:
    """Numbers as they are, dates as seconds since 1970, and codes for the rest. A gap is NaN."""
    if kind == "date":
        moments = pd.to_datetime(column, format="ISO8601", utc=True)
        return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    if kind == "numeric" and column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)


class _Search:
    def __init__(
        self,
        table: pd.DataFrame,
        kinds: Mapping[Any, str],
        y: np.ndarray,
        identifiers: Mapping[Any, np.ndarray],
    ) -> None:
        self._names = list(kinds)
        self._kinds = kinds
        self._y = y
        self._identifiers = identifiers
        self._X = np.array([column_values(table[name], kinds[name]) for name in kinds]).T
        self._is_coded = np.array([kind in ("categorical", "text") for kind in kinds.values()])
        self._is_rare = y != np.bincount(y).argmax()

    def candidates(self) -> Iterator[_Candidate]:
        if len(self._y) < 2 * FEWEST_GROUPS:
            return
        found: list[np.ndarray] = []
        for sort in (self._group_columns(), self._times(), self._profiles(), self._near_copies()):
            new = (one for one in sort if one.groups is None or self._is_new(one.groups, found))
            for candidate in islice(new, _MOST_OF_A_SORT):
                if candidate.relation.groups is not None:
                    found.append(candidate.relation.groups)
                yield candidate

    def pilot(self, candidate: _Candidate) -> tuple[Relation, float] | None:
        """The relation with the pilot's skill, and by how many standard errors that falls.

        None if the classes are too small for such folds.
        """
        rng = np.random.default_rng(_SEED)
        relation = candidate.relation
        rows = self._pilot_rows(relation.groups, rng)
        y = self._y[rows]
        is_rare = self._is_rare[rows].astype(int)
        groups = None if candidate.groups is None else likeness.codes(candidate.groups[rows])
        try:
            if groups is None:
                assert relation.time is not None
                folds = make_folds(is_rare, 2, _SEED, time=relation.time[rows])
            else:
                folds = make_folds(is_rare, 3, _SEED, groups)
        except SkewbenchError:
            return None
        X = self._pilot_columns(rows, candidate)
        known = [likeness.codes(grouping[rows]) for grouping in candidate.known]
        informed = X
        if candidate.known and relation.groups is not None and relation.column in self._names:
            # A model also learns how often an identifier occurs, which it cannot know of a new one.
            sizes = np.bincount(relation.groups)[relation.groups[rows]]
            informed = np.column_stack([X, pd.Series(sizes).rank()])
        at_random = _losses(informed, y, _shuffled(folds, y, rng), known)
        respecting = _losses(X, y, folds, known)
        tested = y[np.concatenate([test for _, test in folds])]
        guessing = 1 - ((np.bincount(tested) / len(tested)) ** 2).sum()
        skill = 1 - at_random.mean() / guessing, 1 - respecting.mean() / guessing
        # Chance is that of independent rows, which is what random folds assume.
        rises = respecting - at_random
        errors = rises.mean() / rises.std() * np.sqrt(len(rises)) if rises.std() else 0.0
        return replace(relation, skill=(float(skill[0]), float(skill[1]))), float(errors)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Rows to look for likeness in, in random order. Up to half are rare ones."""
        rng = np.random.default_rng(_SEED)
        rare = rng.permutation(np.flatnonzero(self._is_rare))[: _SCREENED_ROWS // 2]
        common = rng.permutation(np.flatnonzero(~self._is_rare))[: _SCREENED_ROWS - len(rare)]
        return rng.permutation(np.r_[rare, common])

    def _group_columns(self) -> Iterator[_Candidate]:
        """Identifiers, and then other columns whose rows resemble each other."""
        for name, codes in self._identifiers.items():
            yield _by_column(
                name, group_codes(np.where(codes < 0, np.nan, codes)), is_identifier=True
            )
        others = []
        for place, name in enumerate(self._names):
            values = self._X[:, place]
            is_category = self._kinds[name] == "categorical"
            some = values[self._sample]
            is_whole = self._kinds[name] == "numeric" and not (np.floor(some) < some).any()
            if not (is_category or is_whole) or len(pd.unique(some)) < FEWEST_GROUPS:
                continue
            if _is_named_as_time(name):
                continue
            groups = group_codes(values)
            together = likeness.lie_together(groups)
            is_many = groups.max() >= _MANY_GROUPS
            is_key = _is_named_as_key(name) or (is_category and together)
            if _is_named_as_entity(name) or (is_key and is_many):
                yield _by_column(name, groups, is_identifier=True)
            elif is_many and (is_category or together):
                others.append((place, groups))
        for place, groups in others:
            rows = self._sample[: _SCREENED_ROWS // 4]
            rest = np.delete(self._X[rows], place, axis=1)
            if likeness.resemble(rest, np.delete(self._is_coded, place), groups[rows]):
                yield _by_column(self._names[place], groups, is_identifier=False)

    def _times(self) -> Iterator[_Candidate]:
        """Dates and counts of time, the finest first.

        A date that the rows do not follow may be an age, whose steady effect is no drift. So its
        pilot holds out short stretches, and falls only if the labels come in bursts.
        """
        found = []
        for name, time in zip(self._names, self._X.T, strict=True):
            words = set(name_words(str(name)))
            is_date = self._kinds[name] == "date"
            is_count = self._kinds[name] == "numeric" and _is_named_as_time(name)
            if not (is_date or is_count) or words & _BIRTH_WORDS or not np.isfinite(time).all():
                continue
            if (distinct := len(pd.unique(time))) < _FEWEST_TIMES:
                continue
            relation = Relation(
                f"Folds go forward in {name!r}", time=time, column=name, subject=repr(name)
            )
            # Hours and months start again, and so are a time only if they never do.
            order = _IN_ORDER if is_date or words <= _TIME_WORDS else 1
            runs = _share_in_order(time) >= order or (is_date and words <= _TIME_WORDS)
            if runs or is_date:
                stretches = (pd.Series(time).rank(pct=True).to_numpy() * _STRETCHES).astype(int)
                if runs:
                    candidate = _Candidate(relation, None, (stretches,), _LEAST_ERRORS_IF_EVIDENT)
                else:
                    candidate = _Candidate(relation, stretches, (stretches, stretches // 12))
                found.append((distinct + is_date, candidate))
        if not found:
            return
        finest, *others = (candidate for _, candidate in sorted(found, key=lambda pair: -pair[0]))
        yield finest
        for other in others:
            if np.corrcoef([finest.relation.time, other.relation.time])[0, 1] < _SAME_CLOCK:
                yield other

    def _profiles(self) -> Iterator[_Candidate]:
        for places in likeness.profiles(self._X[self._sample]):
            shared = [self._names[place] for place in places]
            if self._is_one_category(places):
                continue
            others = [name for name in self._names if name not in shared]
            if not others:
                rows = "equal rows"
            elif len(others) < len(shared):
                rows = f"rows that differ only in {listing(map(str, others))}"
            else:
                rows = f"rows with the same {listing(map(str, shared))}"
            yield _by_rows(rows, likeness.joint_codes(self._X[:, places]))

    def _is_one_category(self, places: list[int]) -> bool:
        """Whether the other columns only describe one of these, as a place does a town."""
        some = self._X[self._sample][:, places]
        distinct = likeness.joint_codes(some).max() + 1
        return any(
            self._kinds[self._names[place]] == "categorical" and len(pd.unique(column)) == distinct
            for place, column in zip(places, some.T, strict=True)
        )

    def _near_copies(self) -> Iterator[_Candidate]:
        groups = likeness.near_copies(self._X[:, ~self._is_coded], self._sample)
        if groups is not None:
            yield _by_rows("rows with nearly the same numbers", groups)

    def _is_new(self, groups: np.ndarray, found: list[np.ndarray]) -> bool:
        """Whether folds can respect the groups, and enough rare rows gain a relative by them."""
        sizes = np.bincount(groups)
        if np.count_nonzero(sizes) < FEWEST_GROUPS or sizes.max() > _LARGEST_GROUP * len(groups):
            return False
        related = sizes[groups] > 1
        for earlier in found:
            both = likeness.codes(groups * len(groups) + earlier)
            related &= np.bincount(both)[both] < sizes[groups]
        return bool(related[self._is_rare].mean() >= _FEWEST_RELATED)

    def _pilot_rows(self, groups: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        """Thin the large classes. Small groups are drawn whole first, or none would keep a pair."""
        rows = np.arange(len(self._y))
        if groups is not None:
            share = max(_PILOT_RARE_ROWS / self._is_rare.sum(), _PILOT_RARE_ROWS / groups.max())
            rows = np.flatnonzero(rng.random(groups.max() + 1)[groups] < share)
        rows = rng.permutation(rows)
        y = self._y[rows]
        place_in_class = pd.Series(y).groupby(y).cumcount().to_numpy()
        is_rare = self._is_rare[rows]
        rare = rows[is_rare][np.argsort(place_in_class[is_rare], kind="stable")]
        rare = rare[: _PILOT_ROWS // 2]
        common = rows[~is_rare][: min(_PILOT_ROWS - len(rare), max(5 * len(rare), 500))]
        return np.sort(np.r_[rare, common])

    def _pilot_columns(self, rows: np.ndarray, candidate: _Candidate) -> np.ndarray:
        """As ranks, which suit random cuts. Of very many columns, the most varied.

        The candidate's own column is blanked, unless it is a date that may be an age.
        """
        X = pd.DataFrame(self._X[rows])
        relation = candidate.relation
        may_be_age = relation.time is not None and candidate.groups is not None
        if relation.column in self._names and not may_be_age:
            X[self._names.index(relation.column)] = 0
        varied = np.argsort(-X.nunique().to_numpy(), kind="stable")[:_PILOT_COLUMNS]
        return X[varied].rank().fillna(0).to_numpy(np.float32)


def _allows_folds(relation: Relation, y: np.ndarray) -> bool:
    """Whether every class is on both sides of two folds, and of two more inside each."""
    related = relation.groups, relation.time
    try:
        for train, _ in make_folds(y, 2, _SEED, *related):
            groups, time = (None if a is None else a[train] for a in related)
            make_folds(y[train], 2, _SEED, groups, time)
    except SkewbenchError:
        return False
    return True


def _losses(X: np.ndarray, y: np.ndarray, folds: list[Fold], known: list[np.ndarray]) -> np.ndarray:
    """Each tested row's Brier loss, in the rows' order, by a forest that can learn rows by heart.

    A row's probabilities also lean towards the training labels of its `known` group, if that helps.
    """
    truth = one_hot(y, y.max() + 1).astype(float)
    shares = truth.mean(axis=0) + 1 / len(y)
    chances = np.tile(0.1 * shares, (len(y), 1))  # so that none is 0
    seen = np.zeros((len(known), *truth.shape))
    for train, test in folds:
        forest = ExtraTreesClassifier(
            _PILOT_TREES, max_features=0.3, min_samples_leaf=2, random_state=_SEED
        ).fit(X[train], y[train])
        chances[np.ix_(test, forest.classes_)] += forest.predict_proba(X[test])
        for labels, groups in zip(seen, known, strict=True):
            counts = np.zeros((groups.max() + 1, len(shares)))
            np.add.at(counts, groups[train], truth[train])
            labels[test] = counts[groups[test]]
    leaning = [chances * (rows + labels / shares) for labels in seen for rows in _PRIOR_ROWS]
    tested = np.sort(np.concatenate([test for _, test in folds]))
    errors = (odds / odds.sum(axis=1, keepdims=True) - truth for odds in (chances, *leaning))
    return min(((error[tested] ** 2).sum(axis=1) for error in errors), key=np.mean)


def _shuffled(folds: list[Fold], y: np.ndarray, rng: np.random.Generator) -> list[Fold]:
    """Random folds that test the same rows, and train on as many."""
    tested = rng.permutation(np.concatenate([test for _, test in folds]))
    tested = tested[np.argsort(y[tested], kind="stable")]
    shuffled = []
    for index, (train, _) in enumerate(folds):
        test = tested[index :: len(folds)]
        others = np.setdiff1d(np.arange(len(y)), test)
        shuffled.append((rng.permutation(others)[: len(train)], test))
    return shuffled


def _by_column(name: Any, groups: np.ndarray, *, is_identifier: bool) -> _Candidate:
    relation = Relation(
        f"Rows with the same {name!r} share a fold", groups, column=name, subject=repr(name)
    )
    if is_identifier:
        return _Candidate(relation, groups, (groups,), _LEAST_ERRORS_IF_EVIDENT)
    return _Candidate(relation, groups, ())


def _by_rows(rows: str, groups: np.ndarray) -> _Candidate:
    relation = Relation(
        f"{rows[0].upper()}{rows[1:]} share a fold", groups, subject="rows that look alike"
    )
    return _Candidate(relation, groups, (groups,))


def _is_named_as_key(name: Any) -> bool:
    words = name_words(str(name))
    return bool(_KEY_WORDS.intersection(words[:1] + words[-1:]))


def _is_named_as_entity(name: Any) -> bool:
    """As are `patient_id`, `customer` and `account number`, but not `customer_age`."""
    nouns = [word.removesuffix("id") for word in name_words(str(name)) if word not in _NUMBER_WORDS]
    return len(nouns) == 1 and nouns[0] in _ENTITY_WORDS


def _is_named_as_time(name: Any) -> bool:
    return bool((_TIME_WORDS | _CYCLE_WORDS).intersection(name_words(str(name))))


def _share_in_order(time: np.ndarray) -> float:
    """Of the changes from one row to the next, the share that go the commoner way."""
    steps = np.diff(time)
    rising = np.mean(steps[steps != 0] > 0)
    return float(max(rising, 1 - rising))
