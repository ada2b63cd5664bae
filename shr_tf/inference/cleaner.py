"""An array of any size through a network, in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shr_tf import bundled, scaling
from shr_tf.errors import ShrError
from shr_tf.images.pixels import as_float, white
from shr_tf.images.tiles import for_each_tile
from shr_tf.inference.report import GlareReport, measure_glare
from shr_tf.masks import mask_of
from shr_tf.startup import start_keras_quietly

if TYPE_CHECKING:
    from shr_tf.models import Restorer

Network = Callable[[np.ndarray], dict[str, np.ndarray]]

TILE = (128, 512)  # Its temporaries stay in the processor's cache.


@dataclass(frozen=True)
class Cleaned:
    """An image without its glare. The mask and the report are made when asked for."""

    pixels: np.ndarray
    small_glare: np.ndarray
    small_mask: np.ndarray

    def mask(self) -> np.ndarray:
        """255 where there was glare and 0 elsewhere, at full size."""
        from shr_tf.images.resizing import enlarge_mask  # It loads OpenCV.

        return enlarge_mask(self.small_mask, self.pixels.shape)

    @cached_property
    def report(self) -> GlareReport:
        height, width, _ = self.pixels.shape
        return measure_glare(self.small_glare, self.small_mask > 0.5, (height, width))


@dataclass(frozen=True)
class Cleaner:
    """Cleans upright RGB arrays of uint8, uint16, or float32 in 0..1."""

    network: Network
    size_multiple: int
    working_size: int

    def __call__(self, rgb: np.ndarray, in_place: bool = False) -> Cleaned:
        fits = max(rgb.shape[:2]) <= self.working_size
        small = rgb[None] if fits else scaling.shrink(np, rgb[None], self.working_size)
        small = np.divide(small, white(rgb.dtype), dtype=np.float32)
        outputs = scaling.run_padded(np, self.network, small, self.size_multiple)
        if not np.isfinite(outputs["image"]).all():
            raise ShrError("the model returned values that are not finite")
        clean = np.clip(outputs["image"], 0.0, 1.0)

        pixels = rgb if in_place else rgb.copy()
        if fits:
            _store(clean[0], pixels)
        else:
            _correct(pixels, scaling.fit_correction(np, small, clean))
        mask = mask_of(np, small, outputs)
        return Cleaned(pixels, small[0], np.asarray(mask[0], np.float32))


def load_cleaner(model: str | Path | Restorer = bundled.NAME) -> Cleaner:
    """The cleaner for the bundled model, a `.keras` file or a model in memory."""
    if not isinstance(model, str | Path):
        return _keras_cleaner(model)
    if str(model) == bundled.NAME:
        return _bundled_cleaner()
    path = Path(model)
    if not path.is_file():
        raise ShrError(f"no such model file: {path}")
    return _file_cleaner(path.resolve(), path.stat().st_mtime_ns)


@cache
def _bundled_cleaner() -> Cleaner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # NumPy needs the cores.
    session = onnxruntime.InferenceSession(bundled.NETWORK, options, ["CPUExecutionProvider"])

    def network(image: np.ndarray) -> dict[str, np.ndarray]:
        names = ["image", "mask"]
        return dict(zip(names, session.run(names, {"glare": image}), strict=True))

    size_multiple = int(session.get_modelmeta().custom_metadata_map["size_multiple"])
    return Cleaner(network, size_multiple, bundled.WORKING_SIZE)


@lru_cache(maxsize=4)
def _file_cleaner(path: Path, modified: int) -> Cleaner:
    start_keras_quietly()
    from shr_tf.models.loading import load_model

    return _keras_cleaner(load_model(path))


def _keras_cleaner(model: Restorer) -> Cleaner:
    return Cleaner(model.predict_outputs, model.size_multiple, model.working_size)


def _correct(pixels: np.ndarray, correction: scaling.Correction) -> None:
    """Apply the correction a tile at a time, and leave alone the tiles that it does not reach."""

    def correct_tile(tile: np.ndarray, *window: np.ndarray) -> None:
        patches = [scaling.Patch.under(np, part, pixels.shape[:2], window) for part in correction]
        if any(patch.values.any() for patch in patches):
            enlarged = scaling.Correction(*(patch.enlarge(np)[0] for patch in patches))
            _store(scaling.apply_correction(np, as_float(tile), enlarged), tile)

    for_each_tile(pixels, TILE, correct_tile)


def _store(values: np.ndarray, pixels: np.ndarray) -> None:
    """`values` is used as scratch space."""
    if pixels.dtype.kind != "f":
        np.rint(np.multiply(values, white(pixels.dtype), out=values), out=values)
    pixels[...] = values
