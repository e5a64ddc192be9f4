"""Names, addresses and numbers that fewer than five rows have are in no file that we write."""

import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import skewbench

ROWS = 300


@pytest.fixture(scope="module")
def planted():
    """A table, and its secrets. Each is in four rows, all of them events, so it would be useful."""
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("bcdfgklmnprstaeiou"), 9)) for _ in range(12)]
    passports = [f"x{number}" for number in rng.integers(10**7, 10**8, 12)]
    words = ["late", "lost", "parcel", "refund", "thanks", "broken", "twice", "urgent"]
    table = pd.DataFrame(
        {
            "agent": rng.choice(["front desk", "back office"], ROWS),
            "contact": rng.choice([f"team{n}@example.org" for n in range(30)], ROWS),
            "note": [" ".join(rng.choice(words, 5)) for _ in range(ROWS)],
            "amount": rng.normal(size=ROWS).round(2),
            # Some events are by chance: where nothing is left to chance, boosting runs long.
            "event": ((np.arange(ROWS) < 48) | (rng.random(ROWS) < 0.1)).astype(int),
        }
    )
    for row in range(48):
        name, passport = names[row // 4], passports[row // 4]
        table.loc[row, ["agent", "contact"]] = name, f"{name}@example.org"
        table.loc[row, "note"] += f" {name} gave passport {passport}"
    return table.sample(frac=1, random_state=0), names + passports


def content(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def found(secrets, data):
    """NumPy writes strings as UTF-32."""
    data = data.lower()
    return [
        s for s in secrets if s.lower().encode() in data or s.lower().encode("utf-32-le") in data
    ]


@pytest.mark.parametrize("pick", ["logistic:org", "own:rare_event"])
def test_no_file_of_the_folder_holds_a_rare_value_or_a_path(planted, pick, tmp_path):
    table, secrets = planted
    source = tmp_path / "confidential" / "claims.csv"
    source.parent.mkdir()
    table.to_csv(source, index=False)
    skewbench.compare(
        source,
        "event",
        classifier="logistic",
        methods=pick.split(":")[1],
        pick=pick,
        keep="agent,contact",
        kinds={"agent": "categorical", "contact": "categorical", "note": "text"},
        progress=False,
    ).save(tmp_path / "out")
    files = {path.name: content(path) for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert found(["front desk"], next(data for name, data in files.items() if "model-" in name))
    unwanted = [*secrets, "confidential", str(tmp_path)]
    assert {name: leak for name, data in files.items() if (leak := found(unwanted, data))} == {}


def test_a_pickled_estimator_holds_no_rare_value(planted):
    table, secrets = planted
    model = skewbench.RareEventClassifier(random_state=0).fit(
        table.drop(columns="event"), table.event
    )
    model.predict(table.drop(columns="event"))
    assert found(["front desk", *secrets], pickle.dumps(model)) == ["front desk"]


@pytest.mark.parametrize("time", [None, np.arange(3000)])
def test_no_rate_is_stored_for_a_pair_of_codes_that_few_rows_have(time):
    rng = np.random.default_rng(0)
    shops, tills = rng.integers(60, size=3000), rng.integers(12, size=3000)
    table = pd.DataFrame({"shop": shops, "till": tills}).astype("category")
    model = skewbench.RareEventClassifier(members=["shallow"], random_state=0)
    rates = model.fit(table, rng.random(3000) < 0.1, time=time).scorer_.rates
    sizes = table.value_counts()
    assert (sizes == 1).any()
    assert [len(keys) for keys in rates.keys] == [60, (sizes >= 5).sum()]
