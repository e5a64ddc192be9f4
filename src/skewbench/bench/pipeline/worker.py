"""A process that has imported the libraries once, and forks for each job.

Importing costs seconds, which is more than most jobs; `python -m benchmarks.worker` measures what
that saves. The worker schedules and caches nothing: each job's command hands its step over. A job
ends when its command does, and the worker when Snakemake does.
"""

import gc
import json
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import psutil

from skewbench.bench.pipeline.job import arguments, find_step, run_step

_WORKER = "SKEWBENCH_WORKER"
_LONGEST_ADDRESS = 100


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


def is_at_hand() -> bool:
    """Not so for a job on a cluster, in a conda environment, or in another folder."""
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


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
