"""Read and write a photo, with everything that must survive the trip.

>>> photo = read_photo("card.jpg")
>>> dropped = write_photo(photo.with_rgb(photo.rgb() // 2), Path("darker.jpg"))
"""

from shr_tf.images.folders import find_images
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import Photo
from shr_tf.images.pillow import from_pil, to_pil
from shr_tf.images.reading import read_header, read_pages, read_photo, read_rgb, read_size
from shr_tf.images.writing import write_pages, write_photo

__all__ = [
    "Metadata",
    "Photo",
    "find_images",
    "from_pil",
    "read_header",
    "read_pages",
    "read_photo",
    "read_rgb",
    "read_size",
    "to_pil",
    "write_pages",
    "write_photo",
]
