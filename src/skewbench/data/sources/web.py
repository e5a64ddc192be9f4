"""Plain HTTP, with limits on how long a silent server can hold up a run."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import pooch
import requests

from skewbench.errors import Unavailable

PROBE_SECONDS = 4.0
PROGRESS_SECONDS = 10.0
STALL_SECONDS = 400.0  # Kaggle's client retries a broken transfer after 300

T = TypeVar("T")
log = logging.getLogger(__name__)


def is_offline() -> bool:
    return os.environ.get("SKEWBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")


def file_name(url: str) -> str:
    name = unquote(urlsplit(url).path).rsplit("/", 1)[-1]
    return name if name.strip(".") else "download"


def obstacle(url: str, *, any_answer: bool = False) -> str | None:
    """Say in a few words why the address cannot be read, if it cannot. No body is read."""

    def ask() -> None:
        with requests.get(url, stream=True, timeout=PROBE_SECONDS) as response:
            if not any_answer:
                response.raise_for_status()

    try:
        # The request's own timeout does not cover name resolution.
        _start(ask).result(PROBE_SECONDS)
    except (requests.RequestException, TimeoutError) as error:
        return describe(urlsplit(url).hostname or url, error)
    return None


def describe(host: str, error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"{host} answered {error.response.status_code}"
    if isinstance(error, requests.ConnectionError | requests.Timeout | TimeoutError):
        return f"{host} cannot be reached"
    if isinstance(error, OSError) and error.strerror:
        return f"The download from {host} failed ({error.strerror})"
    return f"The download from {host} is truncated or damaged"


def download(url: str, folder: Path, remedy: str) -> Path:
    path = folder / file_name(url)
    downloader = pooch.HTTPDownloader(timeout=60, chunk_size=1 << 20)
    try:
        watch(lambda: downloader(url, str(path), None), folder, path.name)
    except OSError as error:
        raise Unavailable(f"{describe(urlsplit(url).hostname or url, error)}. {remedy}") from error
    return path


def watch(transfer: Callable[[], object], folder: Path, name: str) -> None:
    """Run a transfer into `folder`, logging its progress. Raise TimeoutError if it stalls."""
    log.info("Downloading %s", name)
    future = _start(transfer)
    size, idle = 0, 0.0
    while not wait([future], PROGRESS_SECONDS).done:
        before, size = size, folder_bytes(folder)
        idle = idle + PROGRESS_SECONDS if size == before else 0.0
        if idle >= STALL_SECONDS:
            raise TimeoutError(name)
        log.info("%s: %.1f MB so far", name, size / 1e6)
    future.result()
    log.info("%s: %.1f MB, complete", name, folder_bytes(folder) / 1e6)


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # renamed by a running transfer
            total += path.stat().st_size if path.is_file() else 0
    return total


def _start(work: Callable[[], T]) -> Future[T]:
    """Use a daemon thread, which unlike an executor's cannot keep the process from exiting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
