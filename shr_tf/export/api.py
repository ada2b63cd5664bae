"""Convert, run the result against Keras, and only then put it in place."""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from shr_tf.errors import ShrError, needing_extra
from shr_tf.export.checking import check
from shr_tf.models import Restorer

# Each is a module here, with `write` and `load`. All but the first are also the names of extras.
FORMATS = {"savedmodel": "saved_model", "onnx": "onnx", "litert": "litert"}


def export_model(model: Restorer, path: Path, format: str) -> str:
    """Write `model` to `path` if it passes the check against Keras, and return a line saying so.

    A file at `path` is replaced. A folder with anything in it never is.
    """
    converter = converter_for(format)
    if path.is_dir() and (format != "savedmodel" or any(path.iterdir())):
        raise ShrError(f"{path} is an existing folder: choose a new name")
    path.parent.mkdir(parents=True, exist_ok=True)
    # A server that watches the folder must never see half a version.
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        partial = Path(scratch, "model")
        try:
            converter.write(model, partial)
            difference = check(converter.load(partial), model)
        except OSError, MemoryError:
            raise
        except Exception as error:  # Converters and runtimes refuse with errors of every type.
            cause = (str(error).strip() or repr(error)).splitlines()[0]
            raise ShrError(f"cannot export this model as {format}: {cause}") from error
        partial.replace(path)
    return f"wrote {path}; on test images it differs from Keras by at most {difference:.0e}"


def converter_for(format: str) -> ModuleType:
    if format not in FORMATS:
        raise ShrError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    with needing_extra(format, format):
        return import_module(f"shr_tf.export.{FORMATS[format]}")
