"""The processes in which a job's step runs.

`run_step` calls a step and logs it. The worker is a process that has imported the libraries once,
and forks to do that for each job: importing takes seconds, which is longer than most jobs. It
schedules and caches nothing. A job ends when its command does, and the worker when Snakemake does.
Inside a step, `isolated` runs the code that may hang or crash.

Larger batches cannot replace the worker, since a batch holds only one cell.
"""

import faulthandler
import gc
import json
import logging
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin, get_type_hints

import psutil

from skewbench.errors import SkewbenchError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

# A fork is safe only in a process without threads, so no library may start its own.
ONE_THREAD = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")},
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
STEP_MODULES = {
    **dict.fromkeys(("fetch", "prepare"), "data_steps"),
    **dict.fromkeys(("split", "select", "run"), "run_steps"),
    **dict.fromkeys(("aggregate", "report", "advise"), "report_steps"),
}
ERROR = "Error: "
_WORKER = "SKEWBENCH_WORKER"
_LONGEST_ADDRESS = 100
_POLL_SECONDS = 0.2

Result = TypeVar("Result")


@cache
def find_step(name: str) -> Callable[..., None]:
    os.environ.update(ONE_THREAD)
    return getattr(import_module(f"skewbench.bench.pipeline.{STEP_MODULES[name]}"), name)


def arguments(step: Callable[..., None], words: list[str]) -> dict[str, Any]:
    """Each `--name` takes the words up to the next, as the type that the step declares."""
    types = get_type_hints(step)
    given: dict[str, list[str]] = {}
    for word in words:
        if word.startswith("--") and word[2:] in types:
            values = given[word[2:]] = []
        else:
            values.append(word)
    return {name: _parsed(types[name], values) for name, values in given.items()}


def _parsed(kind: Any, words: list[str]) -> Any:
    if get_origin(kind) is list:
        return [_parsed(get_args(kind)[0], [word]) for word in words]
    if type(None) in get_args(kind):
        return _parsed(get_args(kind)[0], words) if words else None
    (word,) = words
    return getattr(kind, "model_validate_json", kind)(word)


def run_step(name: str, words: list[str], log: str) -> int:
    """Return the exit code. After a failure the log's last line gives the cause."""
    with Path(log).open("a") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    ours = logging.getLogger("skewbench")  # of other libraries, only warnings are shown
    ours.addHandler(logging.StreamHandler())
    ours.setLevel(logging.INFO)
    warnings.formatwarning = _one_line
    try:
        step = find_step(name)
        step(**arguments(step, words))
    except Exception as error:
        sys.stdout.flush()
        text = " ".join(str(error).split())
        if not isinstance(error, SkewbenchError):
            traceback.print_exc()
            text = f"{type(error).__name__}: {text}"
        print(ERROR + text, file=sys.stderr)
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0


def _one_line(message: Any, category: type[Warning], *_: Any, **__: Any) -> str:
    """A log's last line is shown as progress, so a warning must not end in a line of code."""
    return f"{category.__name__}: {' '.join(str(message).split())}\n"


def launch() -> subprocess.Popen[bytes] | None:
    """Start a worker and tell later commands its address. Only Linux forks safely after imports."""
    if sys.platform != "linux" or len(tempfile.gettempdir()) + 30 > _LONGEST_ADDRESS:
        return None
    address = str(Path(tempfile.mkdtemp(prefix="skewbench-"), "socket"))  # only the user may enter
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(1024)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            process_group=0,  # Ctrl-C is for Snakemake, which then ends the jobs
        )
    os.environ[_WORKER] = json.dumps([address, os.getpid(), sys.prefix, str(Path.cwd())])
    return process


def is_reachable() -> bool:
    """The worker is not, for a job on a cluster, in a conda environment, or in another folder."""
    if _WORKER not in os.environ:
        return False
    address, owner, *place = json.loads(os.environ[_WORKER])
    is_ours = owner in (process.pid for process in psutil.Process().parents())
    return is_ours and place == [sys.prefix, str(Path.cwd())] and Path(address).exists()


def hand_over(step: str, words: list[str], log: str) -> int:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(json.loads(os.environ[_WORKER])[0])
        connection.sendall(json.dumps([step, words, log]).encode() + b"\n")
        return int(connection.recv(16) or 1)


def serve(listener: socket.socket) -> None:
    jobs: dict[int, socket.socket] = {}
    selector = selectors.DefaultSelector()
    selector.register(listener, selectors.EVENT_READ)
    selector.register(sys.stdin, selectors.EVENT_READ)
    try:
        while True:
            for ready, _ in selector.select(0.01 if jobs else None):
                if ready.fileobj is sys.stdin:
                    return
                if ready.fileobj is not listener:  # the job's command has gone
                    _kill(ready.data)
                    continue
                client = listener.accept()[0]
                with client.makefile() as stream:
                    request = stream.readline()
                if request:
                    step, words, log = json.loads(request)
                    pid = _fork(step, words, log, [listener, client, *jobs.values()])
                    jobs[pid] = client
                    selector.register(client, selectors.EVENT_READ, pid)
            for pid in list(jobs):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    _kill(pid)
                    selector.unregister(jobs[pid])
                    with jobs.pop(pid) as client, suppress(OSError):
                        client.sendall(b"%d" % os.waitstatus_to_exitcode(status))
    finally:
        for pid in jobs:
            _kill(pid)
        shutil.rmtree(Path(listener.getsockname()).parent)


def _fork(step: str, words: list[str], log: str, inherited: list[socket.socket]) -> int:
    with suppress(Exception):  # the job meets the same error, and logs it
        _preload(step, words)
    if pid := os.fork():
        os.setpgid(pid, pid)
        return pid
    code = 1
    try:
        os.setpgid(0, 0)
        for connection in inherited:
            connection.close()
        code = run_step(step, words, log)
    finally:
        os._exit(code)


def _preload(name: str, words: list[str]) -> None:
    """Import what the job will need, so that later forks find it loaded."""
    step = find_step(name)
    if name == "run":
        for module in arguments(step, words)["cell"].modules():
            import_module(module)
    if "numba" in sys.modules:
        _start_numba()
    gc.freeze()  # or else each fork's first collection would copy every page


@cache
def _start_numba() -> None:
    """Numba builds its tables of types on first use, even to load a cached kernel."""
    import_module("numba").njit(lambda: 0)()


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


class ChildLost(Exception):
    """The child hung or died. `status` is `timeout` or `failed`."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def isolated(
    work: Callable[[int], Result], items: Sequence[int], seconds: float, memory_gb: float | None
) -> Iterator[Result]:
    """Yield `work(item)` for each item from a child process, so that a hang or a crash costs
    only that work. Each item may take `seconds`. Raises `ChildLost`.
    """
    import multiprocessing  # here, since every job's command imports this module

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_send_results, args=(work, items, sender, seconds))
    child.start()
    sender.close()
    try:
        for _ in items:
            yield _receive(child, receiver, seconds, memory_gb)
    finally:
        with suppress(psutil.NoSuchProcess):
            for descendant in psutil.Process(child.pid).children(recursive=True):
                descendant.kill()
        child.kill()
        child.join()
        receiver.close()


def _send_results(
    work: Callable[[int], Any], items: Sequence[int], sender: "Connection", seconds: float
) -> None:
    with suppress(OSError):  # Linux only: when memory runs out, take this process first.
        Path("/proc/self/oom_score_adj").write_text("900")
    for item in items:
        faulthandler.dump_traceback_later(0.9 * seconds, file=2)  # shows where a hang sits
        sender.send(work(item))


def _receive(child: Any, receiver: "Connection", seconds: float, memory_gb: float | None) -> Any:
    deadline = time.monotonic() + seconds
    while not receiver.poll(_POLL_SECONDS):
        if time.monotonic() > deadline:
            raise ChildLost(
                "timeout", f"No result in {seconds / 60:g} minutes; raise `timeout_minutes`."
            )
        if memory_gb is not None and psutil.Process(child.pid).memory_info().rss > memory_gb * 1e9:
            raise ChildLost(
                "failed", f"Ended for using more than {memory_gb:g} GB; raise `memory_gb`."
            )
    try:
        return receiver.recv()
    except EOFError:
        child.join()
    if child.exitcode == -signal.SIGKILL:
        raise ChildLost("failed", "The process was killed, probably for lack of memory.")
    raise ChildLost("failed", f"The process died with exit code {child.exitcode}; see its log.")


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
