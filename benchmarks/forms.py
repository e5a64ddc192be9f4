"""What each option of the published method adds, and what limits its learning.

Usage: `python -m benchmarks.forms run FOLDER [DATASET ...]`, which resumes, and then
`python -m benchmarks.forms show FOLDER`; or `python -m benchmarks.forms teach|long`. Scores are on
the training rows, as the paper's are. The seeds are not those of the `paper` preset.
"""

import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks import learning
from skewbench import RandomSearchUnderSampler, TrainableUnderSampler
from skewbench.bench.config import load_config
from skewbench.bench.layout import lay_out
from skewbench.data.load import load_dataset
from skewbench.evaluate.run import make_classifier
from skewbench.evaluate.split import make_splits, outer_folds
from skewbench.files import read_json, write_json
from skewbench.seeds import derive_seed

# The classifier, the paper's score, and the rate to which the authors pre-train the majority.
TASKS = {
    "vehicle": ("svm_rbf", 0.964, 0.2),
    "page_blocks": ("svm_rbf", 0.915, 0.1),
    "sms_spam": ("logistic_c100", 0.967, 0.1),
    "credit_fraud": ("tree", 0.880, 0.05),
}
FITS, SEEDS, POINTS = 4000, range(100, 103), 20


def options(dataset: str) -> dict[str, dict[str, Any] | None]:
    """Each changes the default in one way, but for the last two."""
    curricula = {"Negatives added at random": {"form": {"adds_mistakes": False}}}
    return {
        "Default": {},
        "Gated": {"form": {"gated": True}},
        "Full pre-training": {"form": {"weak_pretraining": False}},
        "The authors' keep rates": {"form": {"majority_rate": TASKS[dataset][2]}},
        **(curricula if dataset == "credit_fraud" else {}),  # the others start with all rows
        "Inputs not standardised": {"form": "code"},
        "One output": {"form": {"two_outputs": False}},
        "No penalty": {"form": {"penalised": False}},
        "Step size 0.0003": {"learning_rate": 0.0003},
        "Step size 0.003": {"learning_rate": 0.003},
        "40 episodes": {"episodes": 40},
        "The paper's text": {"form": "text"},
        "Random search": None,
    }


@cache
def task(dataset: str) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """The rows, classifier and metric, as the `paper` preset has them."""
    config = load_config({"preset": "paper", "datasets": dataset, "methods": "org"}, Path())
    cell, entry = (
        lay_out(config).cells[f"{dataset}/{TASKS[dataset][0]}/org"],
        config.datasets[dataset],
    )
    data, seed = load_dataset(dataset), derive_seed(cell.seed, dataset, "split")
    folds = outer_folds(data, None, "paper", 1, 1, seed)
    (split,) = make_splits(
        data,
        None,
        folds,
        seed,
        entry.text_terms,
        scaling=entry.scaling,
        standardise=entry.standardise,
    )
    return split.X, split.y, {"estimator": make_classifier(cell, split), "scoring": cell.metrics[0]}


def measured(dataset: str, option: dict[str, Any] | None, seed: int) -> dict[str, Any]:
    X, y, arguments = task(dataset)
    arguments, started = arguments | {"max_fits": FITS, "random_state": seed}, time.process_time()
    if option is None:
        history, signs = RandomSearchUnderSampler(**arguments).fit(X, y).history_, dict
    else:
        sampler = TrainableUnderSampler(variant="published", form="mixed", **arguments)
        policy, search = learning.trained(sampler.set_params(**option), X, y)
        history, signs = sampler.history_, partial(learning.signs, policy, search, sampler.episodes)
    cost = {"ms a fit": 1000 * (time.process_time() - started) / FITS}
    places = np.searchsorted(history["fits"], np.arange(1, POINTS + 1) * FITS // POINTS - 1)
    curves = {name: history[name][places].round(4).tolist() for name in ("best", "reward")}
    return curves | cost | signs()


def run(folder: Path, datasets: list[str]) -> None:
    for seed, dataset in product(SEEDS, datasets or TASKS):
        path = folder / f"{dataset}.json"
        runs = read_json(path) if path.exists() else []
        for title, option in options(dataset).items():
            if not any((run["option"], run["seed"]) == (title, seed) for run in runs):
                runs.append({"option": title, "seed": seed} | measured(dataset, option, seed))
                write_json(path, runs)


def long() -> Iterator[str]:
    """On credit fraud, the options that lead in a short search, at the `paper` preset's budget."""
    X, y, arguments = task("credit_fraud")
    for option in ({"episodes": 40}, {"episodes": 100}, {"form": "code"}):
        sampler = TrainableUnderSampler(variant="published", max_fits=20_000, **arguments, **option)
        runs = (sampler.set_params(random_state=seed).fit(X, y) for seed in range(100, 105))
        best = pd.Series([run.history_["best"][-1] for run in runs])
        yield f"{option}: {best.mean():.3f} ± {best.sem():.3f}, at most {best.max():.3f}"


def tables(runs: pd.DataFrame) -> Iterator[str]:
    """The mean over seeds, and for the score its standard error."""
    runs = runs.assign(score=runs.best.str[-1])
    cells = runs.groupby(["option", "dataset"], sort=False)
    shown = {"score": cells.score.agg(lambda s: f"{s.mean():.3f} ± {s.sem():.3f}")}
    for name in ("ms a fit", "decided", "agreement"):
        shown[name] = cells[name].mean().round(3)
    for name, values in shown.items():
        yield values.unstack(sort=False).rename_axis(index=name, columns=None).to_string()


def picture(runs: pd.DataFrame) -> Figure:
    figure, fits = Figure((9, 6), layout="constrained"), np.arange(1, POINTS + 1) * FITS // POINTS
    for axes, (dataset, own) in zip(
        figure.subplots(2, 2).flat, runs.groupby("dataset", sort=False), strict=False
    ):
        for title in ("Default", "The paper's text", "Inputs not standardised", "Random search"):
            axes.plot(fits, np.mean(own.best[own.option == title].tolist(), axis=0), label=title)
        axes.axhline(TASKS[str(dataset)][1], color="grey", linestyle=":", label="Published")
        axes.set(title=dataset, xlabel="Classifier fits", ylabel="Best training score so far")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def show(folder: Path) -> None:
    stored = {name: pd.DataFrame(read_json(folder / f"{name}.json")) for name in TASKS}
    runs = pd.concat(stored, names=["dataset", None]).reset_index(level=0)
    print(*tables(runs), sep="\n\n")
    picture(runs).savefig(folder / "curves.png", dpi=90)


if __name__ == "__main__":
    with threadpool_limits(1):
        match sys.argv[1:]:
            case ["run", folder, *names] if set(names) <= set(TASKS):
                run(Path(folder), names)
            case ["show", folder]:
                show(Path(folder))
            case ["teach"]:
                for name in list(TASKS)[:3]:
                    print(name, learning.taught(*task(name)), flush=True)
            case ["long"]:
                print(*long(), sep="\n")
            case _:
                sys.exit(__doc__)
