"""Join the encoder, the scorer and the decision rule in one graph, and write it.

A column named `label` or `probabilities` becomes the input `label (input)` or `probabilities
(input)`. An amount is an input too. LightGBM's `linear_tree` and `zero_as_missing` are refused. The
graph reads a category otherwise than Python in these cases:

- It counts as unseen if it holds a terminal's colour codes, or combining marks that have no
  composed form in another order than Unicode's.
- An invisible character between a letter and its combining accent is ignored.
- Spellings of a gap are matched by case folding, so with `--missing weiß`, WEISS is a gap too.
- JavaScript's runtime cuts a string at a NUL character, which Python reads as a space.
"""

import json
from pathlib import Path

import numpy as np

from skewbench.errors import SkewbenchError
from skewbench.files import atomic
from skewbench.models.calibration import Sigmoid
from skewbench.models.decision import DecisionRule
from skewbench.models.encoding import Encoding
from skewbench.models.graph.builder import Declaration, Tensor
from skewbench.models.graph.columns import OUTPUTS, Inputs, encode
from skewbench.models.graph.scorers import scores
from skewbench.models.portable import PortableModel


def write_onnx(
    path: Path,
    inputs: Inputs,
    encoding: Encoding,
    scorer: PortableModel,
    rule: DecisionRule,
    labels: np.ndarray,
) -> None:
    """`labels` are in the scorer's order: of two, the flagged one is last."""
    if path.exists() and not (path.is_file() and path.suffix == ".onnx"):
        raise SkewbenchError(f"{path} exists, and is no .onnx file. Name a new file: model.onnx.")
    own = scores(scorer, encode(encoding, inputs), 1 if len(labels) == 2 else len(labels))
    chances, places = _decide(rule, own, inputs)
    order = np.argsort(labels)
    labels = np.array(labels.tolist())
    if labels.dtype.kind not in "bif":
        labels = labels.astype(str).astype(object)
    outputs: list[tuple[Tensor, Declaration]] = [
        (chances.columns(order), (float, ["rows", len(labels)])),
        (places.take_from(labels), (labels.dtype, ["rows"])),
    ]
    model = inputs.graph.model(inputs.declarations, dict(zip(OUTPUTS, outputs, strict=True)))
    model.metadata_props.add(key="classes", value=json.dumps(labels[order].tolist()))
    with atomic(path) as temporary:
        temporary.write_bytes(model.SerializeToString())


def _decide(rule: DecisionRule, scores: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Each row's probabilities, and the place of its label."""
    calibration = rule.calibration
    if isinstance(calibration, Sigmoid):
        odds = scores
        if padding := calibration.padding:
            odds = ((scores + padding) / (scores * -1 + 1 + padding)).apply("Log")
        chance = (odds * calibration.slope + calibration.intercept).apply("Sigmoid")
        priorities = scores
        threshold = rule.threshold
        assert threshold is not None
        if rule.review:
            priorities = chance * inputs.amounts() if rule.review.by_amount else chance
            threshold = max(threshold, rule.review.cost)
        return chance * [-1, 1] + [1, 0], (priorities > threshold).columns(0).cast(np.int64)
    logs = (scores + calibration.padding).apply("Log") * calibration.slope + calibration.intercepts
    chances = logs.apply("Softmax")
    margins = chances @ -np.array(rule.costs) if rule.costs else logs + rule.offsets
    return chances, margins.apply("ArgMax", axis=1, keepdims=0)
