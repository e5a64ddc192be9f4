"""The fits of finished folds, kept for another metric and for a run that was interrupted."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.files import atomic, digest, report_corruption
from skewbench.models.packing import pack, unpack


@dataclass(frozen=True)
class FitStore:
    """Results are held in memory and, given a `folder`, there too; they may consist of `classes`.

    `checkpoint` is called before new work, and may raise to end it.
    """

    folder: Path | None = None
    classes: Mapping[str, type] = field(default_factory=dict)
    checkpoint: Callable[[], object] = lambda: None
    scope: tuple[object, ...] = ()
    held: dict[str, Any] = field(default_factory=dict)

    def within(self, *scope: object) -> "FitStore":
        """The same store, with keys that cannot meet those of another scope."""
        return replace(self, scope=(*self.scope, *scope))

    def recall(self, key: object, work: Callable[[], Any]) -> Any:
        name = digest(self.scope, key)[:32]
        path = self.folder and self.folder / f"{name}.npz"
        if name not in self.held and path and path.is_file():
            with suppress(SkewbenchError), report_corruption(path):  # a damaged one is made again
                self.held[name] = unpack(path.read_bytes(), self.classes)
        if name not in self.held:
            self.checkpoint()
            self.held[name] = work()
            if path:
                with atomic(path) as temporary:
                    temporary.write_bytes(pack(self.held[name], self.classes))
        return self.held[name]
