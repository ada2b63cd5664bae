"""Make a trained `compact2` model, or the mean of some checkpoints, the package's `default`.

    python experiments/bundle_default.py earlier.keras last.keras --boldness 1

Under a minute. It writes the weights for Keras and the network for ONNX Runtime, both in
float16. tests/inference/test_bundled.py holds the two equal.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import onnx
import typer
from onnx_tuning import tuned

from shr_tf import bundled
from shr_tf.cli.running import run
from shr_tf.files import write_json
from shr_tf.startup import start_keras_quietly


def bundle(
    checkpoints: list[Path],
    boldness: Annotated[float, typer.Option(help="Added to the mask's log-odds.")] = 0.0,
) -> None:
    start_keras_quietly()
    import keras

    from shr_tf.evaluation.costs import model_costs
    from shr_tf.layers.repainting import MASK_CHANNELS
    from shr_tf.models import load_model

    model, *_ = models = [load_model(path) for path in checkpoints]
    for each in models:  # It is less sure of real glare than of the glare that it trained on.
        bias = each.network.get_layer("head").bias
        bias.assign_add(boldness * np.isin(range(bias.shape[0]), MASK_CHANNELS))
    weights = zip(*(each.get_weights() for each in models), strict=True)
    halves = [_rounded(np.mean(versions, axis=0)) for versions in weights]
    np.savez_compressed(bundled.WEIGHTS, *halves)
    model.set_weights([half.astype(np.float32) for half in halves])
    write_json(bundled.COSTS, model_costs(model))

    signature = [keras.InputSpec(shape=(1, None, None, 3), dtype="float32", name="glare")]
    model.network.export(bundled.NETWORK, "onnx", input_signature=signature, verbose=False)
    network = tuned(onnx.load(bundled.NETWORK))
    onnx.helper.set_model_props(network, {"size_multiple": str(model.size_multiple)})
    onnx.save(network, bundled.NETWORK)


def _rounded(weight: np.ndarray) -> np.ndarray:
    """In float16. Kernels keep only the 8 bits that they trained with, and so compress."""
    if weight.ndim > 1:
        fraction, exponent = np.frexp(weight)
        weight = np.ldexp(np.rint(fraction * 256) / 256, exponent)
    return weight.astype(np.float16)


if __name__ == "__main__":
    run(lambda: typer.run(bundle))
