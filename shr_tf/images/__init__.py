"""Read and write a photo, with everything that must survive the trip."""

from shr_tf.images.folders import find_images
from shr_tf.images.reading import read_rgb, read_size

__all__ = ["find_images", "read_rgb", "read_size"]
