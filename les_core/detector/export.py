"""A detector as an ONNX graph."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from les_core.data.decode import fit, read_image
from les_core.data.tiles import bundled_photos
from les_core.detector.detector import Detector
from les_core.detector.trace import layer_arrays
from les_core.errors import LesError

OPSET, IR_VERSION = 17, 8
TOLERANCE = 1e-3


def to_onnx(detector: Detector, k: float) -> bytes:
    """The input's size is fixed, because the threshold holds for no other."""
    constants = layer_arrays(detector.layers) | {
        "threshold": np.array(detector.threshold(k), np.float32)
    }
    nodes, source = [], "images"
    for number in range(1, len(detector.layers) + 1):
        if number > 1:
            nodes.append(helper.make_node("Relu", [source], [source := f"{source}.relu"]))
        inputs = [source, f"layer{number}.kernel", f"layer{number}.bias"]
        pads = [int(detector.recipe.padding)] * 4
        nodes.append(helper.make_node("Conv", inputs, [source := f"layer{number}"], pads=pads))
    nodes += [
        helper.make_node("Abs", [source], ["magnitude"]),
        helper.make_node("ReduceMean", ["magnitude"], ["energy"], axes=[1, 2, 3], keepdims=0),
        helper.make_node("Greater", ["energy", "threshold"], ["adversarial"]),
    ]
    describe = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "les-detector",
        [describe("images", TensorProto.FLOAT, ["N", 3, detector.size, detector.size])],
        [
            describe("energy", TensorProto.FLOAT, ["N"]),
            describe("adversarial", TensorProto.BOOL, ["N"]),
        ],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    helper.set_model_props(model, {"k": f"{k:g}", "threshold": repr(detector.threshold(k))})
    content: bytes = model.SerializeToString()
    _check(content, detector)
    return content


def _check(content: bytes, detector: Detector) -> None:
    images = np.stack(
        [fit(read_image(path), detector.size).pixels for path in bundled_photos()[:8]]
    )
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    (energies,) = session.run(["energy"], {"images": images.astype(np.float32) / 255})
    if not np.allclose(energies, detector.energy(images).numpy(), rtol=TOLERANCE):
        raise LesError("onnxruntime's energies differ from the detector's, so nothing was written.")
