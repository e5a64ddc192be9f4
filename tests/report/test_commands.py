import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from skewbench.cli.app import app
from skewbench.errors import SkewbenchError
from skewbench.evaluate.provenance import read_provenance
from skewbench.folder import OutputFolder

NAMES = ("dataset", "classifier", "method", "metric")


def skewbench(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def store(results, folder):
    OutputFolder(folder).publish(results.files())


def contents(folder):
    paths = (
        path for path in folder.rglob("*") if ".skewbench" not in str(path.relative_to(folder))
    )
    return {p.relative_to(folder): p.read_bytes() for p in paths if p.is_file()}


def test_a_rebuild_gives_the_same_bytes(make_results, tmp_path):
    cells = {("checkerboard_5", "svm_rbf", m, "f1_macro"): [0.8] for m in ("rus", "tu")}
    history = {"fits": [10, 20], "seconds": [0.1, 1], "reward": [0.1, 0.7], "best": [0.5, 0.8]}
    picture = {"axes": [[0, 1], [0, 1]], "surface": [[-1, 1], [-1, 1]]}
    picture |= {"points": [[0, 0], [1, 1]], "labels": [0, 1]}
    trace = dict(zip(NAMES, list(cells)[1], strict=True))
    trace |= {"score": 0.8, "history": history, "picture": picture}
    results = make_results("paper", cells, details={"traces": [trace]})
    store(results, tmp_path / "run")
    skewbench("report", tmp_path / "run")
    skewbench("report", tmp_path / "run", "--out", tmp_path / "again")
    first, again = contents(tmp_path / "run"), contents(tmp_path / "again")
    assert {path.name for path in first.keys() - again.keys()} == {
        *("results.csv", "provenance.json", "details.json")
    }
    assert again.items() <= first.items()
    assert (tmp_path / "again/figures/figure2.pdf").is_file()
    pixels = np.asarray(Image.open(tmp_path / "again/figures/figure1.png").convert("RGB"))
    shaded = np.nonzero(np.isclose(pixels, (0xFB, 0xE3, 0xCF), atol=4).all(axis=-1))[1]
    assert shaded.mean() > 0.6 * pixels.shape[1]  # the surface is positive on the right


def test_parts_merge_into_one_report(make_results, make_cells, tmp_path):
    curve = {"precision": [0.5] * 20, "predicted": [0.2], "observed": [0.1], "rows": [50]}
    for part in "ab":
        cells = make_cells({"org": 0, "mine": 0.1}, [f"{part}{i}" for i in range(3)])
        curves = [dict(zip(NAMES, cell, strict=True)) | curve for cell in cells]
        results = make_results("heldout", cells, details={"curves": curves})
        results.provenance["methods"]["mine"]["title"] = r"$\bad{ <b>"
        store(results, tmp_path / part)
    skewbench("merge", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "all")
    assert pd.read_csv(tmp_path / "all/summary.csv").dataset.nunique() == 6
    assert "&lt;b&gt; has the best mean rank" in (tmp_path / "all/report.html").read_text("utf-8")
    pictures = {path.stem: Image.open(path) for path in tmp_path.glob("all/figures/*.png")}
    assert pictures.keys() == {
        *("critical_difference-all-logistic_mcc", "score_against_time-all-logistic_mcc"),
        "curves",
    }
    for picture in pictures.values():
        with picture:
            assert np.asarray(picture.convert("L")).std() > 10  # it is not blank


def test_one_page_joins_several_reports(make_results, make_cells, tmp_path, undrawn):
    for part, gain in {"a": 0.1, "b c": -0.1}.items():
        cells = make_cells({"org": 0, "rus": gain}, [f"set{i}" for i in range(6)])
        store(make_results("heldout", cells), tmp_path / part)
    skewbench("report", tmp_path / "a", tmp_path / "b c", "--out", tmp_path / "all", "--brief")
    _, first, second, *_ = (tmp_path / "all/report.md").read_text("utf-8").split("\n## ")
    assert "RUS has the best mean rank" in first and "(../a/report.md)" in first
    assert "ORG has the best mean rank" in second and "(../b%20c/report.md)" in second
    assert {path.suffix for path in contents(tmp_path / "all")} == {".md", ".html", ".png"}
    with pytest.raises(SkewbenchError, match="Name a new folder"):
        skewbench("report", tmp_path / "a", tmp_path / "b c")


@pytest.fixture
def run(make_results, tmp_path):
    def save(name, **config):
        cells = {(name, "tree", "org", "mcc"): [0.5]}
        store(make_results("paper", cells, **config), tmp_path / name)
        return tmp_path / name

    return save


def test_parts_with_different_settings_refuse_to_merge(run, tmp_path):
    with pytest.raises(SkewbenchError, match="`seed` is 0 in one and 1 in the other"):
        skewbench("merge", run("a"), run("b", seed=1), "--out", tmp_path / "all")
    assert not (tmp_path / "all").exists()


@pytest.mark.parametrize(
    ("key", "names"),
    [("classifiers", ["tree", "forest"]), ("metrics", ["mcc", "f1"])],
)
@pytest.mark.parametrize("prefix", ["", "default_"])
def test_merged_settings_name_what_each_part_asked_for(run, tmp_path, undrawn, prefix, key, names):
    parts = [run(name, **{prefix + key: [name]}) for name in names]
    skewbench("merge", *parts, "--out", tmp_path / "all")
    config = read_provenance(tmp_path / "all")["config"]
    assert sorted(config[prefix + key]) == sorted(names)


def test_a_merged_report_names_each_parts_source(make_results, tmp_path):
    for name, source in {"a": "s1", "b": "s2", "c": "s1"}.items():
        part = make_results("paper", {(name, "tree", "org", "mcc"): [0.5]})
        part.provenance.update(source_hash=source, commit=name if name == "a" else "")
        store(part, tmp_path / name)
    skewbench("merge", *(tmp_path / name for name in "abc"), "--out", tmp_path / "all")
    assert "(source s1 and s2, commit a and unknown)" in (tmp_path / "all/report.md").read_text(
        "utf-8"
    )


def test_a_cell_with_another_grid_refuses_to_merge(run, make_results, tmp_path):
    narrow = make_results("paper", {("a", "tree", "org", "mcc"): [0.5]})
    narrow.provenance["cells"]["a/tree/org"]["ratios"] = [64]
    store(narrow, tmp_path / "narrow")
    with pytest.raises(SkewbenchError, match=r"`ratios` of a/tree/org is \[\] in one and \[64"):
        skewbench("merge", run("a"), tmp_path / "narrow", "--out", tmp_path / "all")


def test_a_part_that_standardises_other_columns_refuses_to_merge(run, make_results, tmp_path):
    other = make_results("paper", {("a", "tree", "rus", "mcc"): [0.5]})
    other.provenance["datasets"]["a"]["standardise"] = ["Amount"]
    store(other, tmp_path / "other")
    with pytest.raises(SkewbenchError, match="`standardise` of a"):
        skewbench("merge", run("a"), tmp_path / "other", "--out", tmp_path / "all")


@pytest.mark.parametrize("command", ["report", "merge"])
def test_a_users_own_files_survive_and_stale_ones_go(command, run, tmp_path):
    out = tmp_path / "thesis"
    mine = [out / name for name in ("tables/mine.csv", "tables/mine.tex", "figures/mine.pdf")]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    skewbench(command, run("vehicle"), "--out", out)
    assert (out / "tables/table3.tex").is_file()
    if command == "merge":  # it replaces results only if they are among its parts
        skewbench(command, out, run("other"), "--out", out)
    else:
        skewbench(command, run("other"), "--out", out)
        assert not (out / "tables/table3.tex").exists()
    assert (out / "tables/other_datasets.tex").is_file()
    assert [path.read_text() for path in mine] == ["mine"] * 3


@pytest.mark.parametrize("command", ["report", "merge"])
def test_a_users_file_is_not_replaced_by_one_of_the_same_name(command, run, tmp_path):
    mine = tmp_path / "thesis/tables/datasets.csv"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(SkewbenchError, match="skewbench did not write it"):
        skewbench(command, run("a"), "--out", tmp_path / "thesis")
    assert list(contents(tmp_path / "thesis").values()) == [b"mine"]


def test_other_results_are_not_replaced(run):
    with pytest.raises(SkewbenchError, match="holds other results"):
        skewbench("report", run("a"), "--out", run("b"))
    with pytest.raises(SkewbenchError, match="holds other results"):
        skewbench("merge", run("a"), run("b"), "--out", run("c"))


@pytest.mark.parametrize("name", ["results.csv", "provenance.json", "details.json"])
@pytest.mark.parametrize("text", ["", "a,b\n1,2\n", "{}", None])
def test_damaged_results_get_one_line(run, name, text):
    path = run("a") / name
    path.unlink() if text is None else path.write_text(text)
    with pytest.raises(SkewbenchError, match=r"damaged|has no"):
        skewbench("report", path.parent)
