import gzip
import io
import logging
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from skewbench.config.catalogue import catalogue
from skewbench.config.sources import Source
from skewbench.data import fetch as fetching
from skewbench.data.prepare import prepare
from skewbench.data.sources import web
from skewbench.errors import SkewbenchError, Unavailable

TABLE = b"Time,V1,Class\n" + b"".join(
    b"%d,%.2f,%d\n" % (row, row * 37 % 11 / 7, row % 4 == 0) for row in range(80)
)
SUM = sha256(TABLE).hexdigest()


def probe(source, mirror=None):
    return fetching.probe(source, mirror=mirror, allow_large=False)


def fetch(source, mirror=None):
    return fetching.fetch(source, mirror=mirror, allow_large=False)


def content(source, mirror=None):
    return Path(fetch(source, mirror)["files"][0]).read_bytes()


def listed(name, **changes):
    return Source(**catalogue()[name] | changes)


def stored(cache):
    return [path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"]


def compress(data):
    """Write Unix compress's format, with nine-bit literal codes only."""
    assert len(data) < 255
    codes = sum(byte << 9 * index for index, byte in enumerate(data))
    return b"\x1f\x9d\x90" + codes.to_bytes((9 * len(data) + 7) // 8, "little")


@pytest.fixture
def source(server, zipped):
    server.files["a.zip"] = zipped({"readme": b"", "folder/a.csv": TABLE})
    return Source(url=f"{server.url}/a.zip", member="a.csv", sha256=SUM, target="Class")


@pytest.fixture
def fraud(server, zipped):
    server.files["creditcardfraud.zip"] = zipped({"creditcard.csv": TABLE})
    server.files["creditcard.csv"] = TABLE
    return listed("credit_fraud", url=f"{server.url}/creditcard.csv", sha256=SUM, amount=None)


def test_parallel_jobs_download_once_and_then_work_offline(source, server, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        manifests = list(pool.map(fetch, [source] * 4))
    assert server.requested == ["a.zip"]
    monkeypatch.setenv("SKEWBENCH_OFFLINE", "1")
    assert probe(source) is None
    assert manifests == [fetch(source)] * 4
    assert manifests[0]["checksums"] == {"a.csv": SUM}


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.zip"])
def test_the_mirror_comes_first(name, source, server, tmp_path):
    copies = {"a.csv": TABLE, "a.csv.gz": gzip.compress(TABLE)} | server.files
    (tmp_path / name).write_bytes(copies[name])
    assert probe(source, tmp_path) is None
    assert content(source, tmp_path) == TABLE
    assert not server.requested


def test_a_wrong_copy_in_the_mirror_is_refused(source, tmp_path):
    (tmp_path / "a.csv").write_bytes(TABLE[:-1])
    with pytest.raises(Unavailable, match=r"checksum of a\.csv .* Replace"):
        fetch(source, tmp_path)


def test_a_probe_asks_no_server_and_stores_nothing(source, server, cache):
    assert probe(source) is None
    assert (server.requested, cache.exists()) == ([], False)


def test_a_missing_file_or_server_is_named_by_the_download(source, server):
    server.files.clear()
    with pytest.raises(Unavailable, match=r"answered 404.*SKEWBENCH_MIRROR"):
        fetch(source)
    assert [headers["User-Agent"].split("/")[0] for headers in server.headers] == ["skewbench"]
    server.shutdown()
    server.server_close()
    with pytest.raises(Unavailable, match="cannot be reached"):
        fetch(source)


def test_the_timeout_gives_up_on_a_silent_server(source, server, monkeypatch):
    monkeypatch.setattr(web, "RETRIES", 0)
    server.delay = 0.3
    monkeypatch.setenv("SKEWBENCH_TIMEOUT", "0.01")
    with pytest.raises(Unavailable, match="cannot be reached"):
        fetch(source)
    monkeypatch.setenv("SKEWBENCH_TIMEOUT", "soon")
    with pytest.raises(SkewbenchError, match="SKEWBENCH_TIMEOUT cannot be 'soon'"):
        fetch(source)


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_busy_server_gets_the_wait_that_it_asks_for(form, source, server, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    server.retry_after = "120" if form == "seconds" else formatdate(time.time() + 120, usegmt=True)
    assert content(source) == TABLE
    assert max(pauses) == pytest.approx(120, abs=30) and len(server.requested) == 2


def test_a_wait_of_hours_is_reported_and_not_sat_out(source, server):
    server.retry_after = "7200"
    with pytest.raises(Unavailable, match="answered 429 and asked for a wait of 7,200 seconds"):
        fetch(source)
    assert len(server.requested) == 1


def test_a_503_is_retried(source, server):
    server.busy = 1
    assert content(source) == TABLE


def test_a_transfer_that_is_cut_starts_again(source, server):
    server.cuts = 2
    assert content(source) == TABLE
    assert server.requested == ["a.zip"] * 3


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip"])
def test_a_truncated_copy_in_the_mirror_is_refused(name, source, server, tmp_path):
    copies = {"a.csv.gz": gzip.compress(TABLE)} | server.files
    (tmp_path / name).write_bytes(copies[name][:-40])
    with pytest.raises(Unavailable, match=r"truncated or damaged\. Replace"):
        fetch(source, tmp_path)


def test_an_error_page_does_not_stay_in_the_cache_for_lack_of_a_checksum(server, cache):
    source = Source(url=f"{server.url}/a.csv", target="Class")
    server.files["a.csv"] = b"<!DOCTYPE html><title>Busy</title>"
    with pytest.raises(Unavailable, match="sent a web page"):
        fetch(source)
    assert not stored(cache)
    server.files["a.csv"] = b'{"error": "quota exceeded"}'
    with pytest.raises(SkewbenchError):
        prepare(source, fetch(source))
    server.files["a.csv"] = TABLE
    assert len(prepare(source, fetch(source)).y) == 80
    assert stored(cache) == ["a.csv"]


def test_offline_nothing_is_asked(source, server, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_OFFLINE", "1")
    with pytest.raises(Unavailable, match=r"SKEWBENCH_OFFLINE.*SKEWBENCH_MIRROR") as caught:
        fetch(source)
    assert probe(source) == str(caught.value)
    assert not server.requested


@pytest.mark.parametrize(
    ("fault", "message"),
    [("short", "truncated"), ("hang-up", "truncated"), ("changed", "checksum"), ("busy", "503")],
)
def test_a_bad_download_is_not_cached_and_a_retry_works(
    fault, message, source, server, cache, zipped, monkeypatch
):
    monkeypatch.setattr(web, "RETRIES", 0)
    good = server.files["a.zip"]
    bad = {"short": good[:-40], "changed": zipped({"a.csv": TABLE[:-9]})}
    server.files["a.zip"], server.busy = bad.get(fault, good), int(fault == "busy")
    server.cuts = int(fault == "hang-up")
    with pytest.raises(Unavailable, match=message):
        fetch(source)
    assert not stored(cache)
    server.files["a.zip"] = good
    assert content(source) == TABLE


def test_a_damaged_cache_is_replaced(fraud):
    Path(fetch(fraud)["files"][0]).write_bytes(b"damaged")
    assert content(fraud) == TABLE


def test_a_missing_member_lists_those_present(source):
    with pytest.raises(Unavailable, match=r"no b\.csv.*folder/a\.csv"):
        fetch(source.model_copy(update={"member": "b.csv"}))


def test_unix_compress_inside_a_zip_and_its_silent_truncation(server, zipped):
    rows = b" 5  .4 1\n 6  .5 1\n 7 1.5 4\n"
    url = f"{server.url}/blocks.zip"
    source = listed("page_blocks_uci", url=url, sha256=sha256(rows).hexdigest())
    server.files["blocks.zip"] = zipped({"page-blocks.data.Z": compress(rows[:16])})
    with pytest.raises(Unavailable, match="checksum"):
        fetch(source)
    server.files["blocks.zip"] = zipped({"page-blocks.data.Z": compress(rows)})
    dataset = prepare(source, fetch(source))
    assert np.c_[dataset.X, dataset.y].tolist() == [[5, 0.4, 0], [6, 0.5, 0], [7, 1.5, 1]]


def test_vehicle_parts_are_joined_and_counted(server, zipped):
    source = listed("vehicle_uci", url=f"{server.url}/vehicle.zip")
    server.files["vehicle.zip"] = zipped(dict.fromkeys(source.parts, b"1 2 van \n3 4 saab"))
    with pytest.raises(SkewbenchError, match=r"\{'saab': 9, 'van': 9\} instead of"):
        prepare(source, fetch(source))


def test_sets_in_one_tar_share_its_download(server):
    arrays, archive = io.BytesIO(), io.BytesIO()
    np.savez(arrays, data=np.eye(3), label=[-1, 1, -1])
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in ("x3data.npz", "x18data.npz"):
            entry = tarfile.TarInfo(name)
            entry.size = len(arrays.getvalue())
            tar.addfile(entry, io.BytesIO(arrays.getvalue()))
    server.files["all.tar.gz"] = archive.getvalue()
    for name in ("satimage", "oil"):
        source = listed(name, url=f"{server.url}/all.tar.gz")
        assert prepare(source, fetch(source)).y.tolist() == [0, 1, 0]
    assert server.requested == ["all.tar.gz"]


def test_without_an_account_fraud_comes_from_the_public_copy(fraud, server):
    dataset = prepare(fraud, fetch(fraud))
    assert (list(dataset.X), dataset.y.sum()) == (["V1"], 20)
    assert (server.calls, server.requested) == ([], ["creditcard.csv"])


def test_with_an_account_fraud_comes_from_kaggle(fraud, server, account):
    assert content(fraud) == TABLE
    [call] = server.calls
    assert (call["ownerSlug"], call["datasetVersionNumber"], call["signed"]) == ("mlg-ulb", 3, True)
    assert server.requested == ["creditcardfraud.zip"]


def test_a_refused_account_turns_to_the_public_copy(fraud, server, account, caplog):
    server.kaggle_status = 401
    assert content(fraud) == TABLE
    assert "Kaggle answered 401" in caplog.text


def test_kaggle_without_an_account_or_a_public_copy(server, zipped):
    source = Source(kaggle="owner/slug", member="a.csv", target="Class")
    server.files["slug.zip"], server.kaggle_status = zipped({"a.csv": TABLE}), 403
    assert probe(source) is None
    with pytest.raises(Unavailable, match=r"403.*KAGGLE_API_TOKEN.*slug\.zip"):
        fetch(source)
    server.kaggle_status = 302
    assert content(source) == TABLE
    assert not server.calls[-1]["signed"]


@pytest.mark.parametrize("origin", ["file", "a.csv", "a.csv.gz", "kaggle"])
def test_the_shortest_entries_give_a_data_set(origin, server, tmp_path, zipped):
    (tmp_path / "a.csv").write_bytes(TABLE)
    server.files |= {"a.csv": TABLE, "a.csv.gz": gzip.compress(TABLE)}
    server.files["slug.zip"] = zipped({"a.csv": TABLE})
    entries = {"file": {"file": tmp_path / "a.csv"}, "kaggle": {"kaggle": "owner/slug"}}
    source = Source(**entries.get(origin, {"url": f"{server.url}/{origin}"}), target="Class")
    dataset = prepare(source, fetch(source))
    assert (len(dataset.y), dataset.y.sum()) == (80, 20)


def test_a_local_file_of_any_name_stands_in_for_the_download(fraud, server, tmp_path):
    (tmp_path / "mine.txt").write_bytes(TABLE)
    assert content(fraud.model_copy(update={"file": tmp_path / "mine.txt"})) == TABLE
    assert not server.requested


def test_a_missing_local_file_is_named(tmp_path):
    assert "absent.csv" in probe(Source(file=tmp_path / "absent.csv"))


def test_a_stalled_transfer_shows_progress_and_ends(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(web, "PROGRESS_SECONDS", 0.01)
    monkeypatch.setattr(web, "STALL_SECONDS", 0.03)
    (tmp_path / "part").write_bytes(bytes(200_000))
    release = threading.Event()
    with caplog.at_level(logging.INFO), pytest.raises(TimeoutError):
        web.watch(release.wait, tmp_path, "part")
    release.set()
    assert "part: 0.2 MB so far" in caplog.text
