"""Runs TFF computations in this process, with the installed TensorFlow.

TFF's own executor is a subprocess with TensorFlow 2.14 inside. It has no GPU, cannot call back
into Keras, listens on every interface, and can outlive Python. A computation is a small tree
of lambdas, intrinsics and TensorFlow graphs, so walking that tree takes little code.

In here a struct is a tuple, and a value at the clients is a list with one item for each.
"""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from federated.engines.tff_import import tff

blocks = tff.framework


class InProcessContext(blocks.SyncContext):  # type: ignore[name-defined]
    def __init__(self) -> None:
        self._trees: dict[int, tuple[Any, Any]] = {}
        self._graphs: dict[int, Callable[..., Any]] = {}
        self._clients = 0

    def invoke(self, computation: Any, argument: Any) -> Any:
        if id(computation) not in self._trees:  # Holding the computation keeps its id unique.
            self._trees[id(computation)] = (computation, computation.to_building_block())
        function = self._evaluate(self._trees[id(computation)][1], {})
        signature = computation.type_signature
        value = None if argument is None else self._ingest(argument, signature.parameter)
        return _to_python(function(value), signature.result)

    def _evaluate(self, node: Any, scope: Mapping[str, Any]) -> Any:
        match node:
            case blocks.Reference():
                return scope[node.name]
            case blocks.Literal():
                return node.value
            case blocks.Struct():
                return tuple(self._evaluate(child, scope) for child in node)
            case blocks.Selection():
                return self._evaluate(node.source, scope)[node.as_index()]
            case blocks.Lambda():
                name = node.parameter_name
                return lambda argument: self._evaluate(node.result, {**scope, name: argument})
            case blocks.Call():
                argument = None if node.argument is None else self._evaluate(node.argument, scope)
                return self._evaluate(node.function, scope)(argument)
            case blocks.Block():
                for name, local in node.locals:
                    scope = {**scope, name: self._evaluate(local, scope)}
                return self._evaluate(node.result, scope)
            case blocks.CompiledComputation():
                if id(node) not in self._graphs:
                    self._graphs[id(node)] = _load_graph(node.proto.tensorflow)
                return self._graphs[id(node)]
            case blocks.Intrinsic():
                return functools.partial(self._intrinsic, node)
        raise NotImplementedError(f"TFF's {type(node).__name__}")

    def _intrinsic(self, node: Any, argument: Any) -> Any:
        match node.uri, argument:
            case "federated_value_at_server" | "federated_zip_at_server", value:
                return value
            case "federated_broadcast" | "federated_value_at_clients", value:
                return [value] * self._clients
            case "federated_zip_at_clients", values:
                pick = (operator.itemgetter(client) for client in range(self._clients))
                return [_map_leaves(item_of, values) for item_of in pick]
            case "federated_eval_at_server", function:
                return function(None)
            case "federated_apply", (function, value):
                return function(value)
            case "federated_map" | "federated_map_all_equal", (function, values):
                return [function(value) for value in values]
            case "federated_sum", values:
                return functools.reduce(functools.partial(_map_leaves, operator.add), values)
        raise NotImplementedError(f"TFF's {node.uri}")

    def _ingest(self, value: Any, kind: Any) -> Any:
        if isinstance(kind, tff.FederatedType):
            if kind.placement is tff.SERVER:
                return self._ingest(value, kind.member)
            self._clients = len(value)
            return [self._ingest(item, kind.member) for item in value]
        if isinstance(kind, tff.StructType):
            items = value.values() if isinstance(value, Mapping) else value
            return tuple(self._ingest(*pair) for pair in zip(items, kind, strict=True))
        return np.asarray(value, kind.dtype)


def _load_graph(block: Any) -> Callable[[Any], Any]:
    definition = tf.compat.v1.GraphDef()
    block.graph_def.Unpack(definition)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(definition, name="")
    # Run on the calling thread. A client that waited on one of TensorFlow's own would take it
    # from its training steps, which on 2 cores made them a fifth slower.
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=-1, device_count={"GPU": 0})
    session = tf.compat.v1.Session(graph=graph, config=config)
    feeds = _tensor_names(block.parameter) if block.HasField("parameter") else ()
    function = session.make_callable(_tensor_names(block.result), tf.nest.flatten(feeds))
    return lambda argument: function(*([] if argument is None else tf.nest.flatten(argument)))


def _tensor_names(binding: Any) -> Any:
    if binding.HasField("tensor"):
        return binding.tensor.tensor_name
    return tuple(_tensor_names(element) for element in binding.struct.element)


def _map_leaves(function: Callable[..., Any], *values: Any) -> Any:
    if isinstance(values[0], tuple):
        return tuple(_map_leaves(function, *parts) for parts in zip(*values, strict=True))
    return function(*values)


def _to_python(value: Any, kind: Any) -> Any:
    """Give a result back the containers that the computation was written with."""
    if isinstance(kind, tff.FederatedType):
        if kind.placement is tff.SERVER:
            return _to_python(value, kind.member)
        return [_to_python(item, kind.member) for item in value]
    if not isinstance(kind, tff.StructType):
        return value
    parts = [_to_python(*pair) for pair in zip(value, kind, strict=True)]
    names = tff.structure.name_list(kind)
    if names:
        return (kind.python_container or dict)(**dict(zip(names, parts, strict=True)))
    return tuple(parts)
