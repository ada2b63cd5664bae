"""ONNX, from `image` to `clean` and `mask`. Its inputs and outputs cannot share a name."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
from tf2onnx import tf_loader, utils
from tf2onnx.graph import Graph, Node
from tf2onnx.handler import tf_op
from tf2onnx.optimizer import IdentityOptimizer, optimize_graph
from tf2onnx.tfonnx import process_tf_graph

from shr_tf.errors import ShrError
from shr_tf.export.signatures import Signatures
from shr_tf.inference.cleaner import Network
from shr_tf.models import Restorer

OPSET = 18
OUTPUT_NAMES = {"image": "clean", "mask": "mask"}
SIDES = ("batch", "height", "width")


def write(model: Restorer, path: Path) -> None:
    converted = _convert(Signatures(model).pixels.get_concrete_function())
    # The converter passes on what it does not know, for the runtime to stumble over.
    if lacking := {
        node.op_type for node in converted.graph.node if not onnx.defs.has(node.op_type)
    }:
        raise ShrError(f"it lacks the operations {', '.join(sorted(lacking))}")
    for value in [*converted.graph.input, *converted.graph.output]:
        for dimension, name in zip(value.type.tensor_type.shape.dim[:3], SIDES, strict=True):
            dimension.dim_param = name
    onnx.save(converted, path)


def _convert(function: tf.types.experimental.ConcreteFunction) -> onnx.ModelProto:
    """tf2onnx without most optimisers: they take minutes on DHAN, and the runtime has its own."""
    inputs = {function.inputs[0].name: "image"}
    outputs = {
        out.name: OUTPUT_NAMES[key] for key, out in sorted(function.structured_outputs.items())
    }
    frozen = tf_loader.from_function(function, [*inputs], [*outputs])
    with tf.Graph().as_default() as source:
        tf.import_graph_def(frozen, name="")
        graph = process_tf_graph(
            source,
            continue_on_error=True,
            opset=OPSET,
            input_names=[*inputs],
            output_names=[*outputs],
            tensors_to_rename=inputs | outputs,
        )
    # This one is needed: loops leave behind identities with two inputs, which are not valid.
    graph = optimize_graph(graph, catch_errors=False, optimizers={"identity": IdentityOptimizer})
    return graph.make_model("Removes glare from RGB floats in 0..1.")


@tf_op("Erfc")
class _Erfc:
    """The exact GELU is written with erfc, and ONNX has only erf."""

    @classmethod
    def version_9(cls, graph: Graph, node: Node, **_: Any) -> None:
        one = graph.make_const(utils.make_name("one"), np.ones((), np.float32))
        erf = graph.make_node("Erf", node.input)
        node.type = "Sub"
        graph.replace_inputs(node, [*one.output, *erf.output])


def load(path: Path) -> Network:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def run(image: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(OUTPUT_NAMES, session.run(None, {"image": image}), strict=False))

    return run
