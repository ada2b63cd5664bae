"""Starting TensorFlow without its log noise."""

import importlib
import logging
import os
import sys
from pathlib import Path


def start_keras_quietly() -> None:
    """Import Keras and its backend. Errors are still raised; only the chatter goes."""
    if "keras" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Some C++ notices are printed before that level is read, straight to the file descriptor.
    sys.stderr.flush()
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            importlib.import_module("keras")
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
