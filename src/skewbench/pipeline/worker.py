"""A process that has imported the libraries once, and forks for each job.

Importing costs seconds, which is more than most jobs. The worker schedules and caches nothing:
Snakemake starts it for a local run, and each job's command hands its step over. A job ends when
its command does, and the worker when Snakemake does.
"""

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
from pathlib import Path

from skewbench.pipeline.step import preload, run_step

ADDRESS = "SKEWBENCH_WORKER"
ONE_THREAD = dict.fromkeys(
    (f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")), "1"
)
_LONGEST_ADDRESS = 100


def launch(python: list[str], outdir: Path) -> subprocess.Popen[bytes] | None:
    """Start a worker and tell later commands its address. Only Linux forks safely after imports."""
    if sys.platform != "linux" or len(tempfile.gettempdir()) + 30 > _LONGEST_ADDRESS:
        return None
    address = str(Path(tempfile.mkdtemp(prefix="skewbench-"), "socket"))  # only the user may enter
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(1024)
        process = subprocess.Popen(
            [*python, "-m", __name__, str(listener.fileno())],
            cwd=outdir,
            env=os.environ | ONE_THREAD,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            process_group=0,  # Ctrl-C is for Snakemake, which then ends the jobs
        )
    os.environ[ADDRESS] = address
    return process


def stop(process: subprocess.Popen[bytes] | None) -> None:
    if process is not None:
        process.communicate()
        del os.environ[ADDRESS]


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
                    pid = _fork(json.loads(request), [listener, client, *jobs.values()])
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


def _fork(request: list[str], inherited: list[socket.socket]) -> int:
    with suppress(Exception):  # the job meets the same error, and logs it
        preload(*request[:2])
    if pid := os.fork():
        os.setpgid(pid, pid)
        return pid
    code = 1
    try:
        os.setpgid(0, 0)
        for connection in inherited:
            connection.close()
        code = run_step(*request)
    finally:
        os._exit(code)


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
