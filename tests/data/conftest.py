import io
import json
import os
import threading
import time
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    """Serves `files` by name, and answers Kaggle's download calls with a redirect to one."""

    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        server.headers.append(self.headers)
        server.requested.append(name)
        time.sleep(server.delay)
        if server.busy:
            server.busy -= 1
            return self.send_error(503)
        if server.retry_after and len(server.requested) == 1:
            self.send_response(429)
            self.send_header("Retry-After", server.retry_after)
            self.send_header("Content-Length", "0")
            return self.end_headers()
        if name not in server.files:
            return self.send_error(404)
        content = server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if server.cuts:
            server.cuts -= 1
            content = content[: len(content) // 2]
        with suppress(ConnectionError):  # the client has timed out
            self.wfile.write(content)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append(body | {"signed": "Authorization" in self.headers})
        if self.server.kaggle_status != 302:
            return self.send_error(self.server.kaggle_status)
        name = body.get("fileName") or body["datasetSlug"]
        if not {name, f"{name}.zip"} & set(self.server.files) or name in self.server.unlisted:
            return self.send_error(404)
        self.send_response(302)
        self.send_header("Location", f"/{name}" if name in self.server.files else f"/{name}.zip")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(cache, tmp_path, monkeypatch):
    """Go online with an empty home folder, where Kaggle and every URL are one loopback server."""
    from kagglesdk import kaggle_env

    mock = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    mock.files, mock.requested, mock.calls = {}, [], []
    mock.kaggle_status = 302
    mock.cuts = 0
    mock.retry_after = None  # of the first answer
    mock.headers, mock.busy, mock.delay = [], 0, 0
    mock.unlisted = set()
    mock.url = f"http://127.0.0.1:{mock.server_port}"
    for name in list(os.environ):
        if name.startswith(("KAGGLE_", "XDG_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("SKEWBENCH_OFFLINE")
    # The client has no setting for its address.
    for environment in kaggle_env.KaggleEnv:
        monkeypatch.setitem(kaggle_env._env_to_endpoint, environment, mock.url)
    from kaggle.api.kaggle_api_extended import KaggleApi

    assert KaggleApi().build_kaggle_client().http_client()._endpoint == mock.url
    threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
    yield mock
    mock.shutdown()
    mock.server_close()


@pytest.fixture
def account(server, monkeypatch):
    monkeypatch.setenv("KAGGLE_USERNAME", "someone")
    monkeypatch.setenv("KAGGLE_KEY", "dummy")


@pytest.fixture(scope="session")
def zipped():
    def pack(files):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return pack
