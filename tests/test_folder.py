"""An output folder loses none of the user's files, and never mixes two answers."""

import contextlib
import itertools
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skewbench
from skewbench.errors import SkewbenchError
from skewbench.folder import OutputFolder

STORED = Path(__file__).with_name("stored")
QUICK = {"classifier": "logistic", "methods": "org", "cores": 1, "progress": False}
MINE = {"figures/slide.png": b"mine", "tables/budget.csv": b"mine", "work/source.txt": b"mine"}


def answer(tag, *names):
    model = f"model-{tag * 16}.npz"
    return dict.fromkeys(("report.md", "recipe.json", model, "tables/a.csv", *names), tag.encode())


OLD, NEW = answer("a", "tables/old.csv"), answer("b", "figures/new.png")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    return {name: data for name, data in found.items() if not name.startswith((".", "work/fits"))}


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def table(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(fraud=frame.a + rng.normal(size=rows) > 1.3, churn=frame.b > 1)


@pytest.fixture(scope="module")
def results():
    return [skewbench.compare(table(seed), "fraud", **QUICK) for seed in (0, 1)]


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_leaves_one_answer_and_its_model(tmp_path, monkeypatch):
    """From the kill on, no call changes the disk, as if the process were gone."""
    outcomes = []
    for steps in itertools.count():
        folder = tmp_path / str(steps)
        OutputFolder(folder).publish(OLD)
        fill(folder, MINE)
        calls = itertools.count()

        def mortal(call, calls=calls, steps=steps):
            def wrapped(*arguments, **keywords):
                if next(calls) >= steps:
                    raise Killed
                return call(*arguments, **keywords)

            return wrapped

        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            for name in ("rename", "replace", "unlink", "rmdir", "fsync"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            OutputFolder(folder).publish(NEW)
            break
        left = contents(folder)
        tag = left["recipe.json"]
        assert f"model-{tag.decode() * 16}.npz" in left
        assert {data for name, data in left.items() if "model-" not in name} == {tag, b"mine"}
        with OutputFolder(folder).locked():
            outcomes.append(contents(folder))
    assert all(outcome in (OLD | MINE, NEW | MINE) for outcome in outcomes)
    assert outcomes[0] == OLD | MINE and outcomes[-1] == contents(folder) == NEW | MINE


def test_a_full_disk_leaves_the_earlier_answer(tmp_path):
    OutputFolder(tmp_path).publish(OLD)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            OutputFolder(tmp_path).publish(NEW | {"report.html": bytes(10**7 + 1)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == OLD
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 10**5


@pytest.mark.parametrize("name", ["figures/new.png", "figures"])
def test_a_users_file_of_the_same_name_stops_everything(tmp_path, name):
    OutputFolder(tmp_path).publish(OLD)
    fill(tmp_path, {name: b"mine"})
    with pytest.raises(SkewbenchError, match="did not write it"):
        OutputFolder(tmp_path).publish(NEW)
    assert contents(tmp_path) == OLD | {name: b"mine"}


def test_a_stale_file_that_the_user_has_edited_stays(tmp_path):
    OutputFolder(tmp_path).publish(OLD)
    fill(tmp_path, {"tables/old.csv": b"edited"})
    OutputFolder(tmp_path).publish(NEW)
    assert contents(tmp_path) == NEW | {"tables/old.csv": b"edited"}


def test_a_record_cannot_name_files_outside_its_folder(tmp_path):
    OutputFolder(tmp_path / "out").publish(OLD)
    record = tmp_path / "out/.skewbench.json"
    record.write_text(record.read_text().replace("tables/old.csv", "../mine.csv"))
    fill(tmp_path, {"mine.csv": b"a"})
    with pytest.raises(SkewbenchError, match="damaged"):
        OutputFolder(tmp_path / "out").publish(NEW)
    assert (tmp_path / "mine.csv").exists()


def test_two_writers_and_a_reader_always_find_a_model(tmp_path, results):
    models = [result.model for result in results]
    models[0].save(tmp_path)

    def work(turn):
        if turn % 3 < 2:
            with contextlib.suppress(SkewbenchError):  # one of two may be refused
                models[turn % 3].save(tmp_path)
        return skewbench.load(tmp_path).threshold_

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(work, range(45))) == {model.threshold_ for model in models}
    assert len(contents(tmp_path)) == 2


def test_compare_again_keeps_the_users_files(tmp_path, undrawn):
    fill(tmp_path, MINE)
    for seed in (0, 1):
        result = skewbench.compare(table(seed), "fraud", out=tmp_path, **QUICK)
    assert MINE.items() <= contents(tmp_path).items()
    assert skewbench.load(tmp_path).threshold_ == result.model.threshold_


@pytest.mark.parametrize(
    ("frame", "target", "more"),
    [
        (table(), "churn", {}),
        (table(), "fraud", {"positive": False}),
        (table().rename(columns={"a": "x", "b": "y", "c": "z"}), "fraud", {}),
    ],
)
def test_another_question_replaces_a_model_only_if_asked(
    tmp_path, undrawn, results, frame, target, more
):
    results[0].save(tmp_path)
    before = contents(tmp_path)
    other = skewbench.compare(frame, target, **QUICK | more)
    for write in (
        other.save,
        other.model.save,
        lambda out: skewbench.compare(frame, target, out=out, **QUICK | more),
    ):
        with pytest.raises(SkewbenchError, match="replace=True"):
            write(tmp_path)
    assert contents(tmp_path) == before
    other.save(tmp_path, replace=True)
    assert skewbench.load(tmp_path).threshold_ == other.model.threshold_


def test_a_report_stays_only_with_its_own_model(tmp_path, undrawn, results):
    results[0].save(tmp_path)
    skewbench.load(tmp_path).save(tmp_path)
    assert "report.md" in contents(tmp_path)
    results[1].model.save(tmp_path)
    assert {name.split("-")[0] for name in contents(tmp_path)} == {"recipe.json", "model"}


def test_a_model_does_not_replace_a_benchmark(tmp_path, results):
    OutputFolder(tmp_path).publish({"results.csv": b"hours of work"})
    with pytest.raises(SkewbenchError, match="holds other results"):
        results[0].model.save(tmp_path)


def test_a_folder_of_an_earlier_release_is_taken_over(tmp_path, undrawn):
    folder = shutil.copytree(STORED / "format_2/booster", tmp_path / "out")
    fill(folder, MINE | {"figures/scores.png": b"old", "tables/columns.md": b"old"})
    (model,) = folder.glob("model-*")
    rows = pd.read_csv(STORED / "format_2/new.csv").drop(columns=["cause", "claim_id"])
    skewbench.compare(rows, "outcome", positive="Fraud", out=folder, **QUICK)
    now = contents(folder)
    assert MINE.items() <= now.items() and b"old" not in now.values() and not model.exists()


def test_a_short_write_to_standard_output_is_an_error(tmp_path, results):
    results[0].model.save(tmp_path / "model")
    table(2, 3000).to_csv(tmp_path / "new.csv", index=False)
    with (tmp_path / "scored.csv").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-m", "skewbench", "predict", "model", "new.csv"],
            cwd=tmp_path,
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        )
    assert done.returncode and done.stderr.startswith("Error: ") and "Flagged" not in done.stderr
