import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks import related as tables
from skewbench.data.dataset import Dataset
from skewbench.models.related import find_relation
from skewbench.splits import make_folds


def generated(make, rows=2000):
    return make(rows, np.random.default_rng(0))


def found(table, **others):
    data = Dataset.from_frame(table, "y")
    return find_relation(data.X, data.kinds, data.y, **others)


@pytest.mark.parametrize("make", tables.INDEPENDENT)
def test_independent_rows_keep_random_folds(make):
    relation = found(generated(make))
    assert relation.groups is None
    assert relation.time is None
    assert relation.reason.startswith("Folds are random")


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_real_independent_tables_keep_random_folds(load):
    table = load(as_frame=True).frame.rename(columns={"target": "y"})
    assert found(table).reason.startswith("Folds are random")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (tables.identifier, "Rows with the same 'customer_id' share a fold, because"),
        (tables.profile, "Rows with the same 'age', 'sex', 'height', 'weight' share a fold"),
        (tables.copies, "Rows that differ only in 'batch' share a fold"),
        (tables.near_copies, "Rows with nearly the same numbers share a fold"),
        (tables.bursts, "Folds go forward in 'date'"),
        (tables.shuffled_bursts, "Folds go forward in 'd'"),
        (tables.drift, "Folds go forward in 'date'"),
    ],
)
def test_related_rows_are_found_and_named(make, words):
    assert found(generated(make)).reason.startswith(words)


@pytest.mark.parametrize("make", [tables.copies, tables.near_copies])
def test_copies_share_a_group_with_each_other_and_hardly_another_row(make):
    groups = found(generated(make, 1800)).groups.reshape(3, 600)
    assert (groups == groups[0]).all(axis=0).mean() > 0.95
    assert len(np.unique(groups)) > 0.95 * 600


def test_an_identifier_that_was_set_aside_is_found():
    table = generated(tables.identifier)
    codes = pd.factorize(table.pop("customer_id"))[0]
    relation = found(table, identifiers={"who": codes})
    assert relation.column == "who"
    assert (relation.groups == codes).all()


def test_a_column_with_no_telling_name_is_found_by_the_likeness_of_its_rows():
    rng = np.random.default_rng(0)
    who = rng.integers(150, size=1500)
    table = pd.DataFrame(rng.normal(size=(150, 4))[who] + rng.normal(0, 0.1, (1500, 4)))
    table = table.add_prefix("x").assign(bed=who.astype(str), y=(rng.random(150) < 0.2)[who])
    assert found(table).column == "bed"


def test_a_table_sorted_by_birth_date_keeps_random_folds():
    table = generated(tables.birth_date).sort_values("d").rename(columns={"d": "date_of_birth"})
    assert found(table).time is None


def test_the_same_table_gives_the_same_relation():
    table = generated(tables.identifier, 1000)
    assert found(table).skill == found(table).skill


ODD_COLUMNS = {
    "empty": lambda rows, rng: np.full(rows, np.nan),
    "huge": lambda rows, rng: rng.choice([np.inf, -np.inf, 1e300, 0], rows),
    "user_id": lambda rows, rng: np.where(rng.random(rows) < 0.3, np.nan, np.arange(rows) // 4),
    "year": lambda rows, rng: np.arange(rows) // 7,
    "date": lambda rows, rng: tables.days(np.arange(rows) // 3),
    "gappy": lambda rows, rng: tables.days(np.arange(rows)).where(rng.random(rows) < 0.9),
    "word": lambda rows, rng: rng.choice(["a", "b", None], rows),
    "block": lambda rows, rng: (np.arange(rows) // 3).astype(str),
    "flag": lambda rows, rng: np.arange(rows) % 2 == 0,
}


@settings(max_examples=30)
@given(
    names=st.lists(st.sampled_from(list(ODD_COLUMNS)), min_size=1, unique=True),
    rows=st.integers(30, 300),
    run=st.sampled_from([1, 4, 10]),
    classes=st.integers(2, 3),
)
def test_what_is_found_in_odd_tables_allows_folds(names, rows, run, classes):
    rng = np.random.default_rng(rows)
    y = rng.permutation(np.arange(rows // run + 1) % classes).repeat(run)[:rows]
    table = pd.DataFrame({name: ODD_COLUMNS[name](rows, rng) for name in names})
    relation = found(table.assign(y=np.array(list("abc"))[y]))
    assert len(make_folds(y, 2, 0, relation.groups, relation.time)) == 2


def test_an_identifier_is_found_where_only_its_count_tells_the_label():
    """A drive's rows end when it fails, so few rows mean a failure, but only in hindsight."""
    rng = np.random.default_rng(0)
    fails = rng.random(500) < 0.3
    drive = np.repeat(np.arange(500), np.where(fails, 2, 12))
    is_last = np.r_[drive[1:] != drive[:-1], True]
    table = pd.DataFrame({"serial_number": drive.astype(str), "x": rng.normal(size=len(drive))})
    assert found(table.assign(y=is_last & fails[drive])).column == "serial_number"
