"""The frozen backbone."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from transformers import AutoModel

from skewbench.errors import SkewbenchError
from skewbench.files import read_json

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}

log = logging.getLogger(__name__)


class Encoder:
    """A saved `transformers` vision model, on a GPU when one works."""

    def __init__(self, folder: Path) -> None:
        remedy = "Set `backbone` to a vision model that transformers can load, such as a ViT."
        try:
            model, report = AutoModel.from_pretrained(
                folder,
                local_files_only=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SkewbenchError(f"Cannot load the backbone ({cause}). {remedy}") from error
        model = getattr(model, "vision_model", model)
        untrained = report["missing_keys"]
        if model.main_input_name != "pixel_values" or any("pooler" not in k for k in untrained):
            raise SkewbenchError(f"The backbone is not a complete vision model. {remedy}")
        self._has_pooler = not untrained
        if hasattr(model.config, "mask_ratio"):  # ViT-MAE hides random patches even in eval()
            model.config.mask_ratio = 0.0
        self._model = model.float().eval()

        # The model's own image processor would need torchvision, and would crop the rim away.
        file = folder / "preprocessor_config.json"
        settings: dict[str, Any] = _IMAGENET | (read_json(file) if file.is_file() else {})
        self._mean = torch.tensor(settings["image_mean"])
        self._std = torch.tensor(settings["image_std"])
        size: Any = settings.get("crop_size") or settings.get("size")
        size = size or getattr(model.config, "image_size", 224)
        self.side: int = min(filter(None, size.values())) if isinstance(size, dict) else size

        self._device = _best_device()
        try:
            repeats = self._repeats()
        except RuntimeError as error:
            if self._device == "cpu":
                raise
            log.warning("Using the CPU, since the GPU failed: %s", error)
            self._device = "cpu"
            repeats = self._repeats()
        if not repeats:
            raise SkewbenchError(f"The backbone gives one image varying features. {remedy}")

    def _repeats(self) -> bool:
        """Move to the device, and tell whether one image gets the same features twice."""
        self._model.to(self._device)
        image = [Image.radial_gradient("L").convert("RGB").resize((self.side, self.side))]
        first, second = self(image), self(image)
        return bool(abs(first - second).max() <= 1e-3 * abs(first).max())

    @torch.inference_mode()
    def __call__(self, images: list[Image.Image]) -> np.ndarray:
        """Embed images of `side` × `side` pixels, one row each."""
        pixels = torch.from_numpy(np.array(images)) / 255
        pixels = ((pixels - self._mean) / self._std).permute(0, 3, 1, 2).contiguous()
        # Batches gain little on a CPU, and singly an image's row cannot depend on its neighbours.
        batches = pixels.split(1 if self._device == "cpu" else 32)
        return torch.cat([self._pooled(batch.to(self._device)).cpu() for batch in batches]).numpy()

    def _pooled(self, pixels: torch.Tensor) -> torch.Tensor:
        output = self._model(pixel_values=pixels)
        if self._has_pooler and output.get("pooler_output") is not None:
            return output.pooler_output.flatten(1)
        states = output.last_hidden_state
        return states.mean(dim=1) if states.ndim == 3 else states.mean(dim=(2, 3))


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
