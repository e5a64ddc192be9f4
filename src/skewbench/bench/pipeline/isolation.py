"""Run work in a child process, so that a hang or a death costs only that work."""

import faulthandler
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import psutil

Result = TypeVar("Result")
_POLL_SECONDS = 0.2


class Lost(Exception):
    """The child hung or died. `status` is `timeout` or `failed`."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def isolated(
    work: Callable[[int], Result], items: Sequence[int], seconds: float, memory_gb: float | None
) -> Iterator[Result]:
    """Yield `work(item)` for each item, allowing each `seconds`; or raise `Lost`."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(work, items, sender, seconds))
    child.start()
    sender.close()
    try:
        for _ in items:
            yield _awaited(child, receiver, seconds, memory_gb)
    finally:
        with suppress(psutil.NoSuchProcess):
            for descendant in psutil.Process(child.pid).children(recursive=True):
                descendant.kill()
        child.kill()
        child.join()
        receiver.close()


def _serve(
    work: Callable[[int], Any], items: Sequence[int], sender: Connection, seconds: float
) -> None:
    with suppress(OSError):  # Linux only: when memory runs out, take this process first.
        Path("/proc/self/oom_score_adj").write_text("900")
    for item in items:
        faulthandler.dump_traceback_later(0.9 * seconds, file=2)  # shows where a hang sits
        sender.send(work(item))


def _awaited(child: Any, receiver: Connection, seconds: float, memory_gb: float | None) -> Any:
    deadline = time.monotonic() + seconds
    while not receiver.poll(_POLL_SECONDS):
        if time.monotonic() > deadline:
            raise Lost(
                "timeout", f"No result in {seconds / 60:g} minutes; raise `timeout_minutes`."
            )
        if memory_gb is not None and psutil.Process(child.pid).memory_info().rss > memory_gb * 1e9:
            raise Lost("failed", f"Ended for using more than {memory_gb:g} GB; raise `memory_gb`.")
    try:
        return receiver.recv()
    except EOFError:
        child.join()
    if child.exitcode == -signal.SIGKILL:
        raise Lost("failed", "The process was killed, probably for lack of memory.")
    raise Lost("failed", f"The process died with exit code {child.exitcode}; see its log.")
