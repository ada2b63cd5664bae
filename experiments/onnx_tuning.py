"""Exact rewrites that make the bundled network's ONNX file smaller and faster."""

import copy

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

PROBE_SIZES = ((128, 192), (320, 448))


def tuned(network: onnx.ModelProto) -> onnx.ModelProto:
    _enlarge_by_constants(network)
    _store_kernels_as_float16(network.graph)
    ends = ([value.name for value in end] for end in (network.graph.input, network.graph.output))
    network = onnx.utils.Extractor(network).extract_model(*ends)  # Drops what is now unused.
    _name_dimensions(network)
    return network


def _enlarge_by_constants(network: onnx.ModelProto) -> None:
    """Told each resize's factor, the runtime keeps it in its convolutions' memory layout."""
    resizes = [node for node in network.graph.node if node.op_type == "Resize"]
    names = [name for node in resizes for name in (node.input[0], node.output[0])]
    probe = copy.deepcopy(network)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    blank = {network.graph.input[0].name: np.zeros((1, *PROBE_SIZES[0], 3), np.float32)}
    maps = onnxruntime.InferenceSession(probe.SerializeToString()).run(names, blank)
    for node, small, large in zip(resizes, maps[::2], maps[1::2], strict=True):
        factors = np.divide(large.shape, small.shape, dtype=np.float32)
        network.graph.initializer.append(numpy_helper.from_array(factors, f"{node.name}/factors"))
        node.input[1:] = ["", f"{node.name}/factors"]


def _store_kernels_as_float16(graph: onnx.GraphProto) -> None:
    """Halve the file. The runtime folds the casts back to float32 when it loads."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) == 4:
            name, values = tensor.name, numpy_helper.to_array(tensor)
            if np.array_equal(values, values.astype(np.float16)):
                tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}/half"))
                cast = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
                graph.node.insert(0, cast)


def _name_dimensions(network: onnx.ModelProto) -> None:
    """Give equal free dimensions one name, so that the runtime folds sums into convolutions."""
    first, second = (_shapes_at(network, size) for size in PROBE_SIZES)
    for name, (kind, shape) in first.items():
        pairs = zip(shape, second[name][1], strict=True)
        dimensions = [a if a == b else f"{a}_or_{b}" for a, b in pairs]
        network.graph.value_info.append(helper.make_tensor_value_info(name, kind, dimensions))


def _shapes_at(network: onnx.ModelProto, size: tuple[int, int]) -> dict[str, tuple[int, list[int]]]:
    """The type and shape of each value whose shape follows from an input of `size`."""
    probe = copy.deepcopy(network)
    height, width = probe.graph.input[0].type.tensor_type.shape.dim[1:3]
    height.dim_value, width.dim_value = size
    values = onnx.shape_inference.infer_shapes(probe, data_prop=True).graph.value_info
    types = {value.name: value.type.tensor_type for value in values}
    shapes = {name: [dim.dim_value for dim in kind.shape.dim] for name, kind in types.items()}
    return {name: (types[name].elem_type, s) for name, s in shapes.items() if s and all(s)}
