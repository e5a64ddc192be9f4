import io
import json
import re
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from skewbench.config.catalogue import catalogue
from skewbench.config.sources import Source
from skewbench.data.fetch import fetch, probe
from skewbench.data.prepare import prepare
from skewbench.data.sources.images import prepare as features
from skewbench.data.sources.images.collection import JoinedFiles
from skewbench.data.sources.images.framing import crop_margins, decode, square
from skewbench.errors import SkewbenchError, Unavailable

transformers = pytest.importorskip("transformers")

NAMES = [f"{patient}_{eye}" for patient in range(5) for eye in ("left", "right")]
LEVELS = [0, 0, 2, 0, 0, 0, 1, 4, 0, 0]
LABELS = "image,level\n" + "".join(f"{n},{v}\n" for n, v in zip(NAMES, LEVELS, strict=True))


def photograph(shade):
    image, buffer = Image.new("RGB", (160, 100), (3, 3, 3)), io.BytesIO()
    ImageDraw.Draw(image).ellipse((50, 10, 129, 89), (200, 20 * shade, 40))
    image.save(buffer, "JPEG", quality=95)
    return buffer.getvalue()


FILES = {f"train/{name}.jpeg": photograph(shade) for shade, name in enumerate(NAMES)}


def save_vit(folder):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 32, "patch_size": 16}
    config = transformers.ViTConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    transformers.ViTModel(config, add_pooling_layer=False).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return save_vit(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture
def folder(tmp_path, cache, monkeypatch):
    monkeypatch.delenv("SKEWBENCH_BACKBONE", raising=False)
    path = tmp_path / "mirror/retinopathy"
    (path / "train").mkdir(parents=True)
    for name, content in (FILES | {"trainLabels.csv": LABELS.encode()}).items():
        (path / name).write_bytes(content)
    return path


@pytest.fixture
def retinopathy(backbone):
    own = {"backbone": backbone, "sha256": sha256(LABELS.encode()).hexdigest(), "disk_gb": 0.001}
    return lambda **changes: Source(**catalogue()["retinopathy"] | own | changes)


@pytest.fixture
def parts(zipped):
    whole = zipped(FILES)
    size = len(whole) // 5 + 9
    return {f"train.zip.00{i + 1}": whole[i * size : (i + 1) * size] for i in range(5)}


@pytest.fixture
def competition(server, account, parts, zipped):
    server.files |= parts | {"trainLabels.csv.zip": zipped({"trainLabels.csv": LABELS})}
    return server


def build(source, mirror=None, allow_large=False):
    assert probe(source, mirror=mirror, allow_large=allow_large) is None
    manifest = fetch(source, mirror=mirror, allow_large=allow_large)
    return prepare(source, json.loads(json.dumps(manifest)))


def test_the_mirror_serves_a_default_run_with_patients_as_groups(retinopathy, folder, backbone):
    dataset = build(retinopathy(), folder.parent)
    assert dataset.y.tolist() == [level > 0 for level in LEVELS]
    assert dataset.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert dataset.X.drop_duplicates().shape == (10, 8)
    assert dataset.notes[0] == "The features are those of the frozen backbone tiny, on 10 images."
    assert backbone not in json.dumps(dataset.details)


@pytest.mark.parametrize("inner", [".", "train"])
def test_a_folder_needs_no_mirror_and_counts_what_is_left_out(inner, retinopathy, folder):
    (folder / "train/0_left.jpeg").write_bytes(FILES["train/0_left.jpeg"][:900])
    (folder / "train/0_right.jpeg").rename(folder / "train/stray.jpeg")
    dataset = build(retinopathy(images=folder / inner))
    assert dataset.y.tolist() == [level > 0 for level in LEVELS[2:]]
    assert (dataset.details["images"], dataset.details["unreadable"]) == (8, ["0_left.jpeg"])
    assert dataset.notes[1:4] == [
        "Unreadable images, left out: 1 (0_left.jpeg).",
        "Labels without an image, left out: 1.",
        "Images without a label, left out: 1.",
    ]


def test_a_users_own_images_with_a_convolutional_backbone(folder, tmp_path, monkeypatch):
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1])
    transformers.ResNetModel(config).save_pretrained(tmp_path / "resnet")
    monkeypatch.setenv("SKEWBENCH_BACKBONE", str(tmp_path / "resnet"))
    labels = tmp_path / "own.csv"
    labels.write_text("file;ill;who\n0_left.jpeg;no;a\ntrain/1_left.jpeg;yes;b\n2_left; no;a\n")
    dataset = build(Source(images=folder, labels=labels, target="ill", group="who"))
    assert (dataset.labels, dataset.y.tolist()) == (("no", "yes"), [0, 1, 0])
    assert (dataset.groups.tolist(), dataset.X.shape) == ([0, 1, 0], (3, 4))
    assert dataset.details["backbone"] == "resnet"


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("", "Cannot read"),
        (LABELS.replace("level", "levels"), "Did you mean 'levels'"),
        (LABELS + "0_left,1\n", "several rows"),
        ("image,level\nx,0\ny,1\n", "No value of column 'image'"),
    ],
)
def test_bad_labels_name_the_cause(labels, message, folder, backbone):
    (path := folder / "own.csv").write_text(labels)
    with pytest.raises(SkewbenchError, match=message):
        build(Source(images=folder, labels=path, target="level", backbone=backbone))


def test_images_of_many_classes_keep_them(folder, backbone):
    (path := folder / "own.csv").write_text(LABELS)
    dataset = build(Source(images=folder, labels=path, target="level", backbone=backbone))
    assert len(dataset.labels) == len(set(dataset.y)) == 4


def test_an_image_with_a_blank_label_is_left_out_with_a_note(retinopathy, folder):
    whole = build(retinopathy(images=folder))
    (folder / "trainLabels.csv").write_text(LABELS.replace("0_left,0", "0_left,"))
    dataset = build(retinopathy(images=folder))
    assert np.array_equal(dataset.X, whole.X[1:]) and np.array_equal(dataset.y, whole.y[1:])
    assert "Left out 1 row with a missing label." in dataset.notes


def test_only_images_that_the_backbone_has_not_seen_are_embedded(
    retinopathy, folder, cache, tmp_path, monkeypatch
):
    decoded = []
    monkeypatch.setattr(features, "SHARD_SIZE", 5)
    monkeypatch.setattr(features, "decode", lambda data: decoded.append(data) or decode(data))

    def run(**changes):
        decoded.clear()
        return build(retinopathy(images=folder, **changes)).X, len(decoded)

    first, count = run()
    assert (count, run()[1]) == (10, 0)
    next(cache.rglob("shard-*")).write_bytes(b"PK\x03\x04")
    resumed, count = run()
    assert count == 5 and resumed.equals(first)
    (folder / "train/0_left.jpeg").write_bytes(photograph(12))
    assert run()[1] == 1
    assert run(backbone=save_vit(tmp_path / "tiny"))[1] == 10


def test_a_backbone_that_cannot_be_had_is_reported(retinopathy, folder, monkeypatch):
    def reason(backbone):
        return probe(retinopathy(backbone=backbone), mirror=folder.parent, allow_large=False)

    assert "SKEWBENCH_OFFLINE" in reason("nobody/nothing")
    assert "lacks config.json" in reason(str(folder))
    monkeypatch.setattr("skewbench.data.sources.images.backbone.find_spec", lambda name: None)
    assert ".[images]" in reason("nobody/nothing")


def test_a_hub_name_is_served_by_the_hubs_own_cache(
    retinopathy, folder, backbone, tmp_path, monkeypatch
):
    model = tmp_path / "hub/models--someone--tiny"
    shutil.copytree(backbone, model / "snapshots" / ("a" * 40))
    (model / "refs").mkdir()
    (model / "refs/main").write_text("a" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    dataset = build(retinopathy(images=folder, backbone="someone/tiny"))
    assert dataset.details["backbone"] == "someone/tiny"


def test_damaged_weights_are_reported(retinopathy, folder, backbone, tmp_path):
    broken = shutil.copytree(backbone, tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"none")
    with pytest.raises(SkewbenchError, match="Cannot load the backbone"):
        build(retinopathy(images=folder, backbone=str(broken)))


@pytest.mark.parametrize("wrapped", [False, True])
def test_downloaded_parts_equal_the_folder_and_are_kept_once(
    wrapped, retinopathy, competition, parts, zipped, folder, cache
):
    if wrapped:
        competition.files |= {f"{n}.zip": zipped({n: competition.files.pop(n)}) for n in parts}
    assert build(retinopathy(), allow_large=True).X.equals(build(retinopathy(images=folder)).X)
    kept = sorted(path.name for path in cache.glob("downloads/*/*"))
    assert kept == [*parts, "trainLabels.csv"]
    assert len(build(retinopathy()).y) == 10
    assert len(competition.calls) == 6


def test_a_manual_copy_of_the_parts_works_offline(retinopathy, parts, zipped, tmp_path, cache):
    files = parts | {"trainLabels.csv.zip": zipped({"trainLabels.csv": LABELS})}
    files["train.zip.002.zip"] = zipped({"train.zip.002": files.pop("train.zip.002")})
    (tmp_path / "retinopathy").mkdir()
    for name, content in files.items():
        (tmp_path / "retinopathy" / name).write_bytes(content)
    assert len(build(retinopathy(), tmp_path).y) == 10


@pytest.mark.parametrize("part", ["train.zip.001", "train.zip.003", "train.zip.005"])
def test_a_truncated_part_alone_is_downloaded_again(part, retinopathy, competition, parts):
    competition.files[part] = parts[part][:-50]
    with pytest.raises(Unavailable, match=f"^{part} is truncated"):
        build(retinopathy(), allow_large=True)
    competition.files[part], competition.calls = parts[part], []
    assert len(build(retinopathy(), allow_large=True).y) == 10
    assert [call["fileName"] for call in competition.calls] == [part]


@pytest.mark.parametrize("listed", ["trainLabels.csv", "trainLabels.csv.zip"])
def test_a_competition_may_list_its_labels_packed_or_not(listed, retinopathy, competition):
    if listed.endswith(".zip"):
        competition.unlisted = {"trainLabels.csv"}
    else:
        del competition.files["trainLabels.csv.zip"]
        competition.files[listed] = LABELS.encode()
    assert len(build(retinopathy(), allow_large=True).y) == 10
    assert listed in competition.requested


def test_a_hub_is_asked_with_the_token_for_a_pinned_revision(folder, server, tmp_path, monkeypatch):
    from huggingface_hub import constants

    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_TOKEN", "hf_dummy")
    for backbone in ("someone/gated@v2", "facebook/dinov2-small"):
        labels = folder / "trainLabels.csv"
        source = Source(images=folder, labels=labels, target="level", backbone=backbone)
        with pytest.raises(Unavailable, match="HF_TOKEN"):
            fetch(source, mirror=None, allow_large=False)
    asked = dict(zip(server.requested, server.headers, strict=True))
    gated, default = (path for path in asked if path.startswith("api/models/"))
    assert gated == "api/models/someone/gated/revision/v2"
    assert re.search("dinov2-small/.*[0-9a-f]{40}", default)
    assert asked[gated]["authorization"] == "Bearer hf_dummy"


def test_a_masked_autoencoder_sees_the_whole_image(tmp_path):
    from skewbench.data.sources.images.encoder import Encoder

    sizes = {"hidden_size": 8, "intermediate_size": 8, "image_size": 32, "patch_size": 8}
    config = transformers.ViTMAEConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    transformers.ViTMAEModel(config).save_pretrained(tmp_path)
    first, second = Encoder(tmp_path)([square(decode(photograph(1)), 32)] * 2)
    assert first == pytest.approx(second, abs=1e-5)


def test_a_gpu_that_fails_gives_way_to_the_cpu(backbone, monkeypatch, caplog):
    from skewbench.data.sources.images import encoder

    image = [square(decode(photograph(1)), 32)]
    monkeypatch.setattr(encoder, "_best_device", lambda: "cpu")
    expected = encoder.Encoder(Path(backbone))(image)
    monkeypatch.setattr(encoder, "_best_device", lambda: "xla")  # one that this build lacks
    assert np.array_equal(encoder.Encoder(Path(backbone))(image), expected)
    assert "the GPU failed" in caplog.text


def test_wrong_labels_stop_the_download(retinopathy, competition, cache):
    with pytest.raises(Unavailable, match=r"checksum of trainLabels\.csv"):
        build(retinopathy(sha256="0" * 64), allow_large=True)
    assert (len(competition.calls), list(cache.glob("downloads/*/*"))) == (1, [])


def test_403_says_to_accept_the_rules_and_where_a_copy_goes(retinopathy, competition):
    competition.kaggle_status = 403
    with pytest.raises(Unavailable, match=r"Accept the rules.*retinopathy/ .*SKEWBENCH_MIRROR"):
        build(retinopathy(), allow_large=True)


def test_the_download_needs_consent_space_and_an_account(retinopathy, competition, monkeypatch):
    def refusal(allow_large, **changes):
        with pytest.raises(Unavailable):
            fetch(retinopathy(**changes), mirror=None, allow_large=allow_large)
        return probe(retinopathy(**changes), mirror=None, allow_large=allow_large)

    assert re.search("44 GB of disk.*`paper`", refusal(False, disk_gb=44))
    assert "SKEWBENCH_CACHE" in refusal(True, disk_gb=1e9)
    monkeypatch.delenv("KAGGLE_KEY")
    assert "KAGGLE_API_TOKEN" in refusal(True)
    assert competition.calls == competition.requested == []


@given(pieces=st.lists(st.binary(max_size=9), min_size=1, max_size=5), start=st.integers(0, 40))
def test_joined_files_read_like_their_concatenation(pieces, start):
    joined = io.BufferedReader(JoinedFiles([io.BytesIO(piece) for piece in pieces]))
    joined.seek(start)
    assert joined.read(12) == b"".join(pieces)[start : start + 12]


def test_cropping_finds_the_disc_and_leaves_a_black_image_whole():
    assert crop_margins(decode(photograph(1))).size == pytest.approx((80, 80), abs=4)
    assert crop_margins(Image.new("RGB", (30, 20))).size == (30, 20)


def test_camera_originals_fill_the_square(mirror):
    paths = list(Path(mirror, "retinopathy/original_size").glob("*.jpeg"))
    assert len(paths) == 5
    for path in paths:
        is_lit = np.asarray(square(crop_margins(decode(path.read_bytes())), 224)).max(axis=2) > 8
        assert is_lit.any(axis=0).mean() > 0.98
        assert 0.65 < is_lit.mean() < np.pi / 4 + 0.03
