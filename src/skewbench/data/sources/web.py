"""Downloads over HTTP, with limits on how long a silent server can hold up a run."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from urllib.parse import unquote, urlsplit

from skewbench import __version__
from skewbench.errors import SkewbenchError, Unavailable, needed

PROGRESS_SECONDS = 10.0
STALL_SECONDS = 400.0  # Kaggle's client retries a broken transfer after 300
RETRIES = 4
LONGEST_WAIT_SECONDS = 300.0  # in all, for one file of a busy server
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
_HEADERS = {"User-Agent": f"skewbench/{__version__}", "Accept-Encoding": "identity"}

log = logging.getLogger(__name__)


def is_offline() -> bool:
    return os.environ.get("SKEWBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")


def check_online(remedy: str) -> None:
    if is_offline():
        raise Unavailable(f"SKEWBENCH_OFFLINE forbids the download: unset it. {remedy}")


def connect_timeout() -> float:
    text = os.environ.get("SKEWBENCH_TIMEOUT") or "10"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise SkewbenchError(f"SKEWBENCH_TIMEOUT cannot be {text!r}. Give a number of seconds.")


def file_name(url: str) -> str:
    name = unquote(urlsplit(url).path).rsplit("/", 1)[-1]
    return name if name.strip(".") else "download"


def http_status(error: BaseException | None) -> int:
    """The HTTP status behind an error of requests, or 0."""
    return getattr(getattr(error, "response", None), "status_code", 0)


def describe(host: str, error: BaseException) -> str:
    requests = needed("requests")
    if status := http_status(error):
        asked = _retry_after(error.response.headers)  # type: ignore[attr-defined]
        wait = f" and asked for a wait of {asked:,.0f} seconds" if asked else ""
        return f"{host} answered {status}{wait}"
    if isinstance(error, requests.Timeout | TimeoutError):
        return f"{host} did not answer in time (SKEWBENCH_TIMEOUT)"
    if isinstance(error, requests.ConnectionError):
        return f"{host} cannot be reached"
    if isinstance(error, OSError) and error.strerror:
        return f"The download from {host} failed ({error.strerror})"
    return f"The download from {host} is truncated or damaged"


def download(url: str, folder: Path, remedy: str) -> Path:
    path = folder / file_name(url)
    host = urlsplit(url).hostname or url
    try:
        watch(lambda: _transfer(url, path), folder, path.name)
    except OSError as error:  # the base of requests' errors too
        raise Unavailable(f"{describe(host, error)}. {remedy}") from error
    with path.open("rb") as stream:
        if stream.read(512).lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise Unavailable(f"{host} sent a web page in place of {path.name}. {remedy}")
    return path


def _transfer(url: str, path: Path) -> None:
    requests = needed("requests")
    # This covers a request up to its headers. The loop covers a busy server, and a cut body.
    retry = requests.adapters.Retry(
        total=RETRIES,
        connect=1,  # so that a machine with no network soon gives up
        backoff_factor=0.5,
        respect_retry_after_header=False,
    )
    timeout = (connect_timeout(), 6 * connect_timeout())
    waited = 0.0
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        for attempt in range(RETRIES + 1):
            may_retry = attempt < RETRIES
            with session.get(url, headers=_HEADERS, stream=True, timeout=timeout) as response:
                if response.status_code in _BUSY_STATUSES and may_retry:
                    pause = _retry_after(response.headers) or 0.5 * 2**attempt
                    waited += pause
                    if waited <= LONGEST_WAIT_SECONDS:
                        log.warning("The server of %s is busy: waiting %.0f s", path.name, pause)
                        time.sleep(pause)
                        continue
                response.raise_for_status()
                try:
                    with path.open("wb") as output:
                        output.writelines(response.iter_content(1 << 20))
                    return
                except requests.RequestException:
                    if not may_retry:
                        raise
                    log.warning("The download of %s broke off, and starts again", path.name)


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a server asks for, as a number or a date. It is 0 if it asks for none."""
    text = headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return float(text)
    date = parsedate_tz(text)
    return max(mktime_tz(date) - time.time(), 0) if date else 0


def watch(transfer: Callable[[], object], folder: Path, name: str) -> None:
    """Run a transfer into `folder`, logging its progress. Raise TimeoutError if it stalls."""
    future: Future[object] = Future()

    def run() -> None:
        try:
            future.set_result(transfer())
        except BaseException as error:
            future.set_exception(error)

    log.info("Downloading %s", name)
    # Unlike an executor's thread, a daemon cannot keep the process from exiting.
    threading.Thread(target=run, daemon=True).start()
    size = 0
    idle_seconds = 0.0
    while not wait([future], PROGRESS_SECONDS).done:
        size_before = size
        size = folder_bytes(folder)
        idle_seconds = idle_seconds + PROGRESS_SECONDS if size == size_before else 0.0
        if idle_seconds >= STALL_SECONDS:
            raise TimeoutError(name)
        log.info("%s: %.1f MB so far", name, size / 1e6)
    future.result()


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # renamed by a running transfer
            total += path.stat().st_size if path.is_file() else 0
    return total
