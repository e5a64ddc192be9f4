"""Results of fits that were made before: for another metric, or by a run that was interrupted."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from skewbench.errors import SkewbenchError
from skewbench.files import digest
from skewbench.packing import pack, unpack


@dataclass(frozen=True)
class Memo:
    """With a `folder`, results are kept there too; they may be made of these `classes`.

    `go_on` is called before new work, and may raise to end it.
    """

    folder: Path | None = None
    classes: Sequence[type] = ()
    go_on: Callable[[], object] = lambda: None
    scope: tuple[object, ...] = ()
    held: dict[str, Any] = field(default_factory=dict)

    def within(self, *scope: object) -> "Memo":
        return replace(self, scope=(*self.scope, *scope))

    def recall(self, key: object, work: Callable[[], Any]) -> Any:
        name = digest(self.scope, key)[:32]
        path = self.folder and self.folder / f"{name}.npz"
        if name not in self.held and path and path.is_file():
            with suppress(SkewbenchError):  # a damaged one is made again
                self.held[name] = unpack(path, self.classes)
        if name not in self.held:
            self.go_on()
            self.held[name] = work()
            if path:
                pack(path, self.held[name])
        return self.held[name]
