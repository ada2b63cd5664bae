"""Opening a model that a user names."""

import json
import zipfile
from pathlib import Path

import keras

from shr_tf.errors import ShrError
from shr_tf.models.restorer import Restorer


def load_model(name: str | Path, compile: bool = False) -> Restorer:
    """A `.keras` file that holds one of our models. No code from the file is run."""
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
        return keras.saving.load_model(path, compile=compile, safe_mode=True)
    except (zipfile.BadZipFile, KeyError, OSError, TypeError, ValueError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise ShrError(f"{path} is not a readable shr-tf model: {cause}") from error
