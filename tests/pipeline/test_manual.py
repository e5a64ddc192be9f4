"""The manual's examples run, and its generated parts are current."""

import inspect
import itertools
import os
import pkgutil
import re
import runpy
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef

from skewbench.bench.config import load_config
from skewbench.bench.layout import lay_out

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("reports/*/notes.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("protocol", ["paper", "heldout"])
def test_the_examples_of_extending_run(project, protocol):
    """Those of one protocol share a run."""
    for code in blocks("docs/extending.md", "python"):
        project.write(re.match(r"# file: (\S+)", code)[1], code)
    project.write_churn()
    config = {"protocol": protocol, "define": {}}
    for example in map(yaml.safe_load, blocks("docs/extending.md", "yaml")):
        assert lay_out(load_config(example, project.folder)).cells
        if example.pop("protocol", "paper") != protocol:
            continue
        for kind, entries in example.pop("define").items():
            config["define"].setdefault(kind, {}).update(entries)
        for key, value in example.items():
            is_list = isinstance(value, list)
            config[key] = sorted({*config.get(key, []), *value}) if is_list else value
    project.out = project.folder / "results/quick"
    target = "worst_rows" if protocol == "heldout" else "results/quick/tables/focus.tex"
    project.run(target, **config, grid_size=2, outdir="results/quick")
    if protocol == "heldout":
        assert len(pd.read_csv(project.folder / "worst.csv").query("y == 1 and not flagged")) == 5
    summary = pd.read_csv(project.out / "summary.csv")
    assert set(summary.method) == set(config["methods"])
    assert set(summary.dataset) == set(config["datasets"])
    assert (summary.score > 0.4).all()


def run_example(page):
    names = {}
    exec("".join(blocks(page, "python")), names)
    return names


def run_shell(project, script):
    project.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{project.env['PATH']}"
    project.call(["bash", "-ec", script])


@pytest.fixture
def claims(project):
    rng = np.random.default_rng(0)
    size, agent = rng.normal(size=1200), rng.choice(["Ann", "Bo"], 1200)
    outcome = np.where(size + rng.normal(size=1200) / 2 > 1.4, "fraud", "paid")
    table = pd.DataFrame({"amount": 500 + 100 * size, "agent": agent, "outcome": outcome})
    table[:600].to_csv(project.folder / "claims.csv", index=False)
    table[600:].to_csv(project.folder / "january.csv", index=False)
    return project


def test_the_classifier_example_has_skill():
    names = run_example("docs/rare-events.md")
    assert matthews_corrcoef(names["y"], names["model"].predict(names["X"])) > 0.5


def test_the_commands_for_a_table_run(claims):
    commands = blocks("docs/your-data.md", "sh")[0].replace("5%", "5% --minutes 0.1")
    run_shell(claims, blocks("docs/files.md", "sh")[0] + commands)
    assert '"positive_label": "fraud"' in claims.output and "reason_3" in claims.output


def test_the_calls_for_a_table_run(claims):
    with chdir(claims.folder):
        result = run_example("docs/your-data.md")["result"]
    assert len(result.table) > 1 and (claims.folder / "results/claims/report.html").exists()


def test_parts_are_merged_and_rebuilt(project):
    run_shell(project, blocks("docs/workflow.md", "sh")[1])
    assert set(pd.read_csv(project.folder / "rebuilt/summary.csv").method) == {"org", "enn"}


@pytest.mark.parametrize(
    "settings",
    [
        dict(re.findall(r"(\w+)=(\S+)", line.partition("#")[0]))
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.replace("\\\n", "").splitlines()
        if "--config preset" in line
    ],
    ids=lambda settings: settings["preset"],
)
def test_each_long_command_plans_what_it_names(settings):
    ours = {key: value for key, value in settings.items() if not key.startswith("slurm_")}
    config = load_config(ours, ROOT)
    cells = lay_out(config).cells.values()
    preset = yaml.safe_load((ROOT / f"workflow/presets/{ours['preset']}.yaml").read_text())
    methods = ours["methods"].split(",") if "methods" in ours else preset["methods"]
    assert {cell.protocol for cell in cells} == {ours.get("protocol", preset["protocol"])}
    assert {cell.dataset for cell in cells} == set(config.datasets)
    planned = {cell.method for cell in cells}
    is_narrowed = "datasets" in ours and "methods" not in ours  # a preset limits some methods
    assert planned <= set(methods) if is_narrowed else planned == set(methods)


def test_the_sampler_example_drops_rows_and_beats_no_sampling():
    names = run_example("docs/reproducing.md")
    X, y = names["X"], names["y"]
    assert len(names["sampler"].sample_indices_) < len(y)
    plain = LogisticRegression().fit(X, y)
    assert matthews_corrcoef(y, names["model"].predict(X)) > matthews_corrcoef(y, plain.predict(X))


def test_the_readme_shows_commands_of_the_worked_example():
    commands = blocks("README.md", "sh")[1].splitlines()[1:]  # the first activates .venv
    assert commands and set(commands) <= set("".join(blocks("docs/example.md", "sh")).splitlines())


def test_each_name_in_the_reference_links_to_its_source():
    page = ROOT / "docs/api.md"
    links = re.findall(r"\[`(skewbench\.[\w.]+)`\]\((.+?)\)", page.read_text())
    assert links
    for name, path in links:
        assert (page.parent / path).samefile(inspect.getfile(pkgutil.resolve_name(name))), name


def test_the_configuration_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]
    assert (ROOT / "docs/configuration.md").read_text() == reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_each_difference_from_the_paper_has_its_cause():
    page = (ROOT / "reports/paper/notes.md").read_text()
    explained = {
        pair
        for row in re.findall(r"^\| (`.+?) \| (`.+?) \| \[", page, re.MULTILINE)
        for pair in itertools.product(*(re.findall(r"`(.+?)`", names) for names in row))
    }
    far = pd.read_csv(ROOT / "reports/paper/tables/differences.csv")
    assert explained == set(zip(far.dataset, far.method, strict=True))


def test_the_conda_file_pins_what_the_lock_does():
    conda = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())["dependencies"][-1]["pip"]
    assert conda == (ROOT / "envs/requirements.txt").read_text().splitlines()[1:]


def test_the_worked_example_runs(project):
    (project.folder / "examples").symlink_to(ROOT / "examples")
    run_shell(project, "".join(blocks("docs/example.md", "sh")))
    assert "at stake" in project.output and "Nothing needs attention" in project.output
    listed = pd.read_csv(project.folder / "review.csv")
    assert len(listed) == 3 and listed.reason_1.str.contains("customer_id|merchant_id").any()
    with chdir(project.folder):
        review = run_example("docs/example.md")["review"]
    np.testing.assert_allclose(review.expected_saving, listed.expected_saving)
