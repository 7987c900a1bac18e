"""A detector as an ONNX graph, for images of any size."""

import os
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from les_core.base.errors import LesError
from les_core.data.decode import read_image, to_pixels
from les_core.data.tiles import bundled_photos
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.les.network import WINDOW_POWER, window_geometry

OPSET, IR_VERSION = 17, 8
TOLERANCE = 1e-3


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Adds a node, whose inputs are names or numbers. Returns its output's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = name or f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name


def to_onnx(detector: LesDetector, k: float) -> bytes:
    add = _Graph()
    add("Greater", _energy(add, detector), _threshold(add, detector, k), name="adversarial")
    describe = helper.make_tensor_value_info
    graph = helper.make_graph(
        add.nodes,
        "les-detector",
        [describe("images", TensorProto.FLOAT, ["N", 3, "H", "W"])],
        [
            describe("energy", TensorProto.FLOAT, ["N"]),
            describe("adversarial", TensorProto.BOOL, ["N"]),
        ],
        add.constants,
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    about = {"k": f"{k:g}", "threshold": repr(detector.threshold(k))}
    helper.set_model_props(model, about | {"calibrated_for": detector.by_size.sizes_in_words})
    content: bytes = model.SerializeToString()
    _check(content, detector)
    return content


def _energy(add: _Graph, detector: LesDetector) -> str:
    recipe, values = detector.recipe, "images"
    for depth, (layer, weights) in enumerate(zip(recipe.layers, detector.layers, strict=True)):
        if depth:
            clipped = depth == 1 and recipe.saturate
            values = add("Clip", values, -1, 1) if clipped else add("Relu", values)
        pads = [recipe.border(layer)] * 4
        values = add("Conv", values, *weights, pads=pads, strides=[layer.stride] * 2)
    # Row by row: one float32 sum over a whole photo would lose its last digits.
    values = add("ReduceMean", add("Abs", values), axes=[1])

    def mean(of: str, name: str = "") -> str:
        return add(
            "ReduceMean", add("ReduceMean", of, axes=[3]), axes=[1, 2, 3], keepdims=0, name=name
        )

    if not recipe.any_picture:
        return mean(values, "energy")
    side, step, overhang = window_geometry(recipe)
    windows = add(
        "AveragePool", values, kernel_shape=[side] * 2, strides=[step] * 2, pads=[overhang] * 4
    )
    return add("Pow", mean(add("Pow", windows, WINDOW_POWER)), 1 / WINDOW_POWER, name="energy")


def _threshold(add: _Graph, detector: LesDetector, k: float) -> str:
    """Straight lines between the calibrated sizes, over the logarithm of the pixel count."""
    sides = detector.by_size.sides
    knots, heights = 2 * np.log(sides), [detector.by_size.threshold(side, k) for side in sides]
    shape = add("Cast", add("Shape", "images", start=2), to=TensorProto.FLOAT)
    place, threshold = add("ReduceSum", add("Log", shape), keepdims=0), add("Identity", heights[0])
    for start, length, rise in zip(knots, np.diff(knots), np.diff(heights), strict=False):
        part = add("Clip", add("Div", add("Sub", place, start), length), 0, 1)
        threshold = add("Add", threshold, add("Mul", part, rise))
    return threshold


def _check(content: bytes, detector: LesDetector) -> None:
    # Its official builds report usage. The variable must be set before the library loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    for path in bundled_photos()[:4]:
        images = to_pixels(read_image(path).crop((0, 0, 300, 200)))[None]
        (energies,) = session.run(["energy"], {"images": images.astype(np.float32) / 255})
        if not np.allclose(energies, detector.energy(images).numpy(), rtol=TOLERANCE):
            raise LesError("onnxruntime's energies differ from ours, so nothing was written.")
