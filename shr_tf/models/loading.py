"""Opening a model that a user names."""

import json
import zipfile
from pathlib import Path

import keras
import numpy as np

from shr_tf import bundled
from shr_tf.errors import ShrError
from shr_tf.models.compact_v2 import CompactV2
from shr_tf.models.restorer import Restorer


def load_model(name: str | Path = bundled.NAME) -> Restorer:
    """The bundled model, or one of ours from a `.keras` file, not yet compiled.

    No code from the file is run.
    """
    if str(name) == bundled.NAME:
        model = CompactV2(working_size=bundled.WORKING_SIZE)
        with np.load(bundled.WEIGHTS) as weights:
            model.set_weights([weight.astype(np.float32) for weight in weights.values()])
        return model
    path = Path(name)
    if not path.is_file():
        raise ShrError(f"no such model file: {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            saved = json.loads(archive.read("config.json"))
        # Keras would build whatever class the file names, so look before it does.
        kind = keras.saving.get_registered_object(saved["registered_name"])
        if not (isinstance(kind, type) and issubclass(kind, Restorer)):
            raise ShrError(f"it holds a {saved['class_name']}")
        return keras.saving.load_model(path, compile=False, safe_mode=True)
    except (zipfile.BadZipFile, KeyError, OSError, TypeError, ValueError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise ShrError(f"{path} is not a readable shr-tf model: {cause}") from error
