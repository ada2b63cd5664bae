"""LiteRT (formerly TensorFlow Lite), with built-in operations only, so a stock runtime runs it."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from shr_tf.errors import ShrError
from shr_tf.export.gathers import as_gathers
from shr_tf.export.saved_model import save
from shr_tf.export.signatures import Signatures
from shr_tf.inference.cleaner import Network
from shr_tf.models import Restorer


def write(model: Restorer, path: Path) -> None:
    # One image a call: LiteRT holds the loops of attention layers only at a fixed batch size.
    functions = Signatures(model, batch_size=1)
    with TemporaryDirectory() as folder:
        with as_gathers():
            save(functions.variables, {"serving_default": functions.pixels}, Path(folder))
        try:
            converted = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
        except Exception as error:  # Its type is private, and its message is pages long.
            if lacking := set(re.findall(r"'tf\.(\w+)' op", str(error))):
                raise ShrError(f"it lacks the operations {', '.join(sorted(lacking))}") from error
            raise
    path.write_bytes(converted)


def load(path: Path) -> Network:
    interpreter = Interpreter(model_content=path.read_bytes(), num_threads=os.process_cpu_count())
    runner = interpreter.get_signature_runner()

    def run(batch: np.ndarray) -> dict[str, np.ndarray]:
        results = [runner(image=image[None]) for image in batch]
        return {name: np.concatenate([result[name] for result in results]) for name in results[0]}

    return run
