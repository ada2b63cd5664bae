"""Smaller copies of a picture. Apart from `pixels`, so that reading a file needs no OpenCV."""

import cv2
import numpy as np


def shrink(pixels: np.ndarray, longest: int) -> np.ndarray:
    """Area-average to a longest side of at most `longest`; `pixels` itself if it fits."""
    scale = longest / max(pixels.shape[:2])
    if scale >= 1:
        return pixels
    size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
