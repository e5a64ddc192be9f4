"""Hatchling's hooks, which fill skewbench-core in from the full distribution's pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
FULL = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


class FewerDependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        for field in ("authors", "license", "requires-python", "scripts"):
            metadata[field] = FULL["project"][field]
        metadata["dependencies"] = [
            line
            for line in FULL["project"]["dependencies"]
            if Requirement(line).name not in self.config["leave-out"]
        ]
        extras = FULL["project"]["optional-dependencies"]
        metadata["optional-dependencies"] = {"onnx": extras["onnx"]}


class SameFiles(BuildHookInterface):
    """Both wheels hold the same files, so installing one over the other changes none."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        wheel = FULL["tool"]["hatch"]["build"]["targets"]["wheel"]
        packages = {folder: Path(folder).name for folder in wheel["packages"]}
        for source, target in (packages | wheel["force-include"]).items():
            build_data["force_include"][str(ROOT / source)] = target
        build_data["extra_metadata"][str(ROOT / "LICENSE")] = "LICENSE"
