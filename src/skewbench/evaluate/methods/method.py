"""One interface over the built-in methods and users' own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name

from sklearn.model_selection import ParameterGrid

from skewbench.config.entries import MethodEntry
from skewbench.evaluate.methods.registry import MethodInfo, describe
from skewbench.evaluate.methods.task import Fitted, Setting, Task


@dataclass(frozen=True)
class Method:
    name: str
    info: MethodInfo
    grid: Callable[[Task], list[Setting]]
    fit: Callable[..., Fitted]

    def at_ratios(self, ratios: list[float]) -> "Method":
        """The same method with these ratios in its grid, crossed with its other settings."""

        def grid(task: Task) -> list[Setting]:
            own = self.grid(task)
            crossed = [s | {"ratio": r} if "ratio" in s else s for r in ratios for s in own]
            return [s for place, s in enumerate(crossed) if s not in crossed[:place]]

        return replace(self, grid=grid)


def load_method(name: str, entry: MethodEntry | None = None) -> Method:
    info = describe(name, entry)
    run = resolve_name(f"{__package__}.{info.fit}")
    if entry is None:
        grid = resolve_name(f"{__package__}.{info.grid or 'task.no_grid'}")
        return Method(name, info, grid, partial(run, kind=info.kind) if info.kind else run)

    def fit(task: Task, /, **setting: object) -> Fitted:
        return run(task, str(entry.estimator), entry.params | setting)

    return Method(name, info, lambda _: list(ParameterGrid(entry.grid)), fit)
