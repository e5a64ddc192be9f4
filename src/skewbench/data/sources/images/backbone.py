"""The folder of the pretrained model that embeds images."""

import os
from importlib.util import find_spec
from pathlib import Path

from skewbench.config.sources import DEFAULT_BACKBONE
from skewbench.data.sources import web
from skewbench.errors import Unavailable, missing_package, needed
from skewbench.files import sha256

DEFAULT_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")  # in order of preference


def fetch_backbone(backbone: str, mirror: Path | None) -> tuple[str, Path]:
    """Return the name to report, which is never a path, and the model's folder."""
    return find_backbone(backbone, mirror) or (backbone, _download(backbone))


def backbone_checksums(folder: Path) -> dict[str, str]:
    """The checksums of the files that decide the features."""
    settings = [folder / "config.json", folder / "preprocessor_config.json"]
    return {path.name: sha256(path) for path in (*settings, *_weights(folder)) if path.is_file()}


def _name_and_revision(backbone: str) -> tuple[str, str]:
    name, _, revision = backbone.partition("@")
    return name, revision or (DEFAULT_REVISION if name == DEFAULT_BACKBONE else "main")


def find_backbone(backbone: str, mirror: Path | None) -> tuple[str, Path] | None:
    """Find the model on this machine. None means that it may be downloaded."""
    if find_spec("transformers") is None:
        raise Unavailable(str(missing_package("transformers")))
    own = os.environ.get("SKEWBENCH_BACKBONE") if backbone == DEFAULT_BACKBONE else None
    folder = Path(own or backbone).expanduser()
    if own or folder.is_absolute() or folder.is_dir():
        if not _is_model(folder):
            raise Unavailable(
                f"The backbone folder {folder.name!r} lacks config.json or the weights. "
                f"Point {'SKEWBENCH_BACKBONE' if own else '`backbone`'} at a saved model."
            )
        return folder.resolve().name, folder.absolute()
    if mirror and _is_model(mirror / folder.name):
        return backbone, (mirror / folder.name).absolute()
    if cached := _in_hub_cache(backbone):
        return backbone, cached
    if web.is_offline():
        raise _unavailable(backbone, "SKEWBENCH_OFFLINE forbids the download")
    return None


def _in_hub_cache(backbone: str) -> Path | None:
    hub = needed("huggingface_hub")
    name, revision = _name_and_revision(backbone)
    try:
        config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:
        raise _unavailable(backbone, "it is neither a folder nor a hub name") from None
    folder = Path(config).parent if isinstance(config, str) else None
    return folder if folder and _is_model(folder) else None


def _download(backbone: str) -> Path:
    hub = needed("huggingface_hub")
    name, revision = _name_and_revision(backbone)
    for weights in _WEIGHTS:
        try:
            wanted = ["*.json", weights]
            folder = Path(hub.snapshot_download(name, revision=revision, allow_patterns=wanted))
        except Exception as error:  # the hub's errors share no base class with its HTTP client's
            cause = f"its download failed ({type(error).__name__}; a gated model needs HF_TOKEN)"
            raise _unavailable(backbone, cause) from error
        if _is_model(folder):
            return folder
    raise _unavailable(backbone, "it has no PyTorch weights")


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])


def _is_model(folder: Path) -> bool:
    return (folder / "config.json").is_file() and bool(_weights(folder))


def _unavailable(backbone: str, cause: str) -> Unavailable:
    setting = "SKEWBENCH_BACKBONE" if backbone == DEFAULT_BACKBONE else "`backbone`"
    return Unavailable(
        f"The backbone {backbone} cannot be had: {cause}. "
        f"Run online, or set {setting} to a folder that holds the model."
    )
