"""Pictures and metadata for tests, made without the code under test."""

import io
import struct
import zlib

import numpy as np
from PIL import Image, ImageCms
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><dc:title>Card</dc:title></x:xmpmeta>'


def noise(height=24, width=40, channels=3, dtype=np.uint8, seed=0):
    shape = (height, width, channels) if channels else (height, width)
    values = np.random.default_rng(seed).random(shape)
    return (values if np.dtype(dtype).kind == "f" else values * np.iinfo(dtype).max).astype(dtype)


def scene(height=48, width=64, glare=True):
    """Smooth and without symmetry, with a white spot near the top left."""
    y, x = np.mgrid[:height, :width]
    pixels = np.dstack([40 + 120 * x / width, 40 + 120 * y / height, 90 + 0 * x]).astype(np.uint8)
    if glare:
        pixels[8:16, 16:32] = 255
    return pixels


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif[Tag.Make] = "Acme"
    exif[Tag.Orientation] = orientation
    exif[IFD.Exif] = {Tag.DateTimeOriginal: "2020:01:02 03:04:05"}
    exif[IFD.GPSInfo] = {1: "N"}
    return exif


def exif_with_thumbnail():
    """An EXIF block with a maker and a second directory, and the thumbnail that it holds."""
    buffer = io.BytesIO()
    Image.fromarray(noise(8, 8)).save(buffer, "JPEG")
    thumbnail = buffer.getvalue()
    first = struct.pack("<HHHI4sI", 1, Tag.Make, 2, 4, b"Abc\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(thumbnail), 0)
    return b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail, thumbnail


def png_claiming(width, height):
    """A small PNG whose header states another size."""
    buffer = io.BytesIO()
    Image.new("L", (1, 1)).save(buffer, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + buffer.getvalue()[24:29]
    content = buffer.getvalue()
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
