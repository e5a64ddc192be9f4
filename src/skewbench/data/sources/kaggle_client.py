"""Downloads through Kaggle's client, which is imported late because importing it signs in."""

import io
import os
import shutil
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from skewbench.data.sources import web
from skewbench.errors import SkewbenchError, Unavailable, needed

SIGN_IN = "Set KAGGLE_API_TOKEN, or KAGGLE_USERNAME and KAGGLE_KEY."


def has_credentials() -> bool:
    """Look where the client looks, without importing it."""
    variables = os.environ
    home = Path.home() / ".kaggle"
    if variables.get("KAGGLE_API_TOKEN"):
        return True
    if variables.get("KAGGLE_USERNAME") and variables.get("KAGGLE_KEY"):
        return True
    standard = Path(variables.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "kaggle"
    config = Path(variables.get("KAGGLE_CONFIG_DIR") or (home if home.exists() else standard))
    tokens = [home / name for name in ("access_token", "access_token.txt", "credentials.json")]
    return any(path.is_file() for path in (config / "kaggle.json", *tokens))


def archive_name(handle: str) -> str:
    return handle.split("/")[1] + ".zip"


def download_dataset(handle: str, folder: Path, remedy: str) -> Path:
    refusal = f"Check that {handle} exists and is open to you."
    if not has_credentials():
        refusal += f" {SIGN_IN}"
    name = archive_name(handle)
    _run(lambda api: api.dataset_download_files(handle, str(folder)), folder, name, refusal, remedy)
    return folder / name


def download_competition_file(competition: str, name: str, folder: Path, remedy: str) -> Path:
    """Download a file, which may arrive wrapped in a ZIP. A broken transfer resumes in `folder`."""
    refusal = f"Accept the rules at https://www.kaggle.com/c/{competition}/rules."
    # The client would skip the download if it found a finished file, which we have not verified.
    if folder.exists() and not any(folder.glob("*.kaggle-partial")):
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)

    def call(api: Any) -> None:
        api.competition_download_file(competition, name, str(folder), quiet=True)

    _run(call, folder, name, refusal, remedy)
    return max(folder.iterdir(), key=lambda path: path.stat().st_size)


def _run(call: Callable[[Any], None], folder: Path, name: str, refusal: str, remedy: str) -> None:
    def transfer() -> None:
        api = needed("kaggle.api.kaggle_api_extended").KaggleApi()
        if has_credentials():
            api.authenticate()
        call(api)

    try:
        with redirect_stdout(io.StringIO()):  # the client's advice is for its own command line
            web.watch(transfer, folder, name)
    except SystemExit:
        raise Unavailable(f"Kaggle refused the credentials. {SIGN_IN} {remedy}") from None
    except SkewbenchError:
        raise
    except (OSError, EOFError, ValueError, BadZipFile) as error:
        advice = {401: f" {SIGN_IN}", 403: f" {refusal}"}.get(web.http_status(error), "")
        raise Unavailable(f"{web.describe('Kaggle', error)}.{advice} {remedy}") from error
