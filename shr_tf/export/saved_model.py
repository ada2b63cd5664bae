"""TensorFlow's SavedModel, and the numbered folders in which TensorFlow Serving finds it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from shr_tf.export.signatures import Signatures
from shr_tf.inference.cleaner import Network
from shr_tf.models import Restorer


def write(model: Restorer, path: Path) -> None:
    functions = Signatures(model)
    signatures = {"serving_default": functions.pixels, "encoded": functions.files}
    save(functions.variables, signatures, path)


def save(variables: tf.train.Checkpoint, signatures: dict[str, Callable], path: Path) -> None:
    without_gradients = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(variables, path, signatures, without_gradients)


def load(path: Path) -> Network:
    loaded = tf.saved_model.load(path)

    def run(image: np.ndarray) -> dict[str, np.ndarray]:
        outputs = loaded.signatures["serving_default"](image=tf.constant(image))
        return {name: output.numpy() for name, output in outputs.items()}

    return run


def next_version(folder: Path) -> Path:
    """`folder` itself if its name is a number, else the number in it that a server would prefer."""
    if folder.name.isdecimal():
        return folder
    versions = [int(path.name) for path in folder.glob("*") if path.name.isdecimal()]
    return folder / str(max(versions, default=0) + 1)
