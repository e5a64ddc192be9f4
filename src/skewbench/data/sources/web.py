"""Plain HTTP, with limits on how long a silent server can hold up a run."""

import logging
import os
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import certifi
import requests

from skewbench import __version__
from skewbench.errors import SkewbenchError, Unavailable

PROGRESS_SECONDS = 10.0
STALL_SECONDS = 400.0  # Kaggle's client retries a broken transfer after 300
RETRIES = 4
# Byte ranges must count the file's own bytes, not those of a compressed transfer.
HEADERS = {"User-Agent": f"skewbench/{__version__}", "Accept-Encoding": "identity"}

T = TypeVar("T")
log = logging.getLogger(__name__)


def is_offline() -> bool:
    return os.environ.get("SKEWBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")


def patience() -> float:
    """The seconds for which to wait for a connection."""
    text = os.environ.get("SKEWBENCH_TIMEOUT") or "10"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise SkewbenchError(f"SKEWBENCH_TIMEOUT cannot be {text!r}. Give a number of seconds.")


def file_name(url: str) -> str:
    name = unquote(urlsplit(url).path).rsplit("/", 1)[-1]
    return name if name.strip(".") else "download"


class Prober:
    """Asks each address once, however many data sets and threads want to know."""

    def __init__(self) -> None:
        self._answers: dict[str, Future[requests.Response]] = {}
        self._lock = threading.Lock()

    def obstacle(
        self, url: str, *, any_answer: bool = False, headers: dict[str, str] | None = None
    ) -> str | None:
        """Say why the address cannot be read. A slow or busy server is left to the download."""
        seconds, host = patience(), urlsplit(url).hostname or url

        def ask() -> requests.Response:
            sent = HEADERS | (headers or {})
            with requests.get(url, headers=sent, stream=True, timeout=seconds) as response:
                return response

        with self._lock:
            if url not in self._answers:
                self._answers[url] = _start(ask)
        try:
            # The request's own timeout does not cover name resolution.
            status = self._answers[url].result(2 * seconds + 1).status_code
        except requests.ReadTimeout:
            return None
        except (requests.Timeout, TimeoutError):
            return f"{host} cannot be reached in {seconds:g} s (SKEWBENCH_TIMEOUT)"
        except requests.RequestException as error:
            return describe(host, error)
        refused = 400 <= status < 500 and status not in (408, 429)
        return f"{host} answered {status}" if refused and not any_answer else None


def status_of(error: BaseException | None) -> int:
    """The HTTP status behind an error of requests or of aiohttp, or 0."""
    response = getattr(error, "response", None)
    return getattr(response, "status_code", 0) or getattr(error, "status", 0)


def describe(host: str, error: BaseException | None) -> str:
    if status := status_of(error):
        return f"{host} answered {status}"
    if isinstance(error, requests.ConnectionError | requests.Timeout | TimeoutError):
        return f"{host} cannot be reached"
    if isinstance(error, OSError) and error.strerror:
        return f"The download from {host} failed ({error.strerror})"
    return f"The download from {host} is truncated or damaged"


def download(url: str, folder: Path, remedy: str) -> Path:
    """pypdl tries again after a failure, and resumes where the server allows it."""
    from aiohttp import ClientTimeout
    from pypdl import Pypdl

    path, host = folder / file_name(url), urlsplit(url).hostname or url
    errors: list[BaseException | None] = [None]

    def note(record: logging.LogRecord) -> bool:  # pypdl logs its errors in place of raising them
        if record.exc_info:
            errors.append(record.exc_info[1])
            log.warning("%s", describe(host, errors[-1]))
        return False

    listener = logging.Logger("pypdl")
    listener.addFilter(note)
    network = requests.Session().merge_environment_settings(url, {}, None, True, None)
    authorities = network["verify"] if isinstance(network["verify"], str) else certifi.where()
    client = Pypdl(logger=listener)

    def transfer() -> None:
        client.start(
            *(url, str(path)),
            segments=1,
            retries=RETRIES,
            display=False,
            headers=dict(HEADERS),
            timeout=ClientTimeout(sock_connect=patience(), sock_read=6 * patience()),
            proxy=requests.utils.select_proxy(url, network["proxies"]),
            ssl=ssl.create_default_context(cafile=authorities),
        )

    watch(transfer, folder, path.name)
    if not client.success:
        raise Unavailable(f"{describe(host, errors[-1])}. {remedy}") from errors[-1]
    with path.open("rb") as stream:
        if stream.read(512).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise Unavailable(f"{host} sent a web page in place of {path.name}. {remedy}")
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
