import io
import json
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    """Serves `files` by name, and answers Kaggle's download calls with a redirect to one."""

    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.requested.append(name)
        if name not in self.server.files:
            return self.send_error(404)
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if self.server.hangs_up else content)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append(body | {"signed": "Authorization" in self.headers})
        if self.server.kaggle_status != 302:
            return self.send_error(self.server.kaggle_status)
        name = body.get("fileName") or body["datasetSlug"]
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
    mock.kaggle_status, mock.hangs_up = 302, False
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
