"""TIFF, page by page.

tifffile decodes every depth, but cannot write EXIF; Pillow encodes EXIF directories, but not
16-bit colour. So pages are read with the first, and written as Pillow's directories over strips.
"""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base as Tag
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PREDICTOR, SAMPLEFORMAT

from shr_tf.errors import ShrError
from shr_tf.images import exif
from shr_tf.images.formats import TIFF
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import CMYK, GREY, RGB, Header, Origin, Photo
from shr_tf.images.pixels import bands, check_values, swaps_sides, upright_view, white

_PHOTOMETRIC = {GREY: PHOTOMETRIC.MINISBLACK, RGB: PHOTOMETRIC.RGB, CMYK: PHOTOMETRIC.SEPARATED}
_CHANNELS = {kind: channels for channels, kind in _PHOTOMETRIC.items()}
_CHANNELS |= {PHOTOMETRIC.MINISWHITE: GREY, PHOTOMETRIC.PALETTE: GREY}
_UNITS_PER_INCH = {2: 1.0, 3: 2.54}
_FIRST_PRIVATE_TAG = 32768
_GEOTIFF_TAGS = {33550, 33922, 34264, 34735, 34736, 34737}
# The tags that describe the picture rather than how its bytes are laid out.
_DESCRIPTIVE_TAGS = _GEOTIFF_TAGS | {
    *(Tag.DocumentName, Tag.ImageDescription, Tag.Make, Tag.Model, Tag.Orientation, Tag.PageName),
    *(Tag.PageNumber, Tag.Software, Tag.DateTime, Tag.Artist, Tag.HostComputer, Tag.Copyright),
    *(Tag.Rating, Tag.XPTitle, Tag.XPComment, Tag.XPAuthor, Tag.XPKeywords, Tag.XPSubject),
    *(Tag.ExifOffset, Tag.GPSInfo, Tag.DateTimeOriginal),
}
_BLOCK_TAGS = {"xmp": Tag.XMLPacket, "iptc": Tag.IPTCNAA, "icc": Tag.InterColorProfile}


def header(file: BinaryIO) -> Header:
    sizes = []
    for page in _pages(file):
        size = page.imagewidth, page.imagelength
        code = page.tags.valueof(Tag.Orientation, 1)
        sizes.append(size[::-1] if 1 <= code <= 8 and swaps_sides(code) else size)
    return Header(TIFF, sizes)


def read(file: BinaryIO) -> Iterator[Photo]:
    return (_decode(page, file) for page in _pages(file))


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    file.write(b"II*\0" + bytes(4))
    link = 4  # Where the offset of the next directory belongs.
    for photo in pages:
        pixels = photo.to_array()
        rows = list(bands(*pixels.shape[:2]))
        strips = [_compress(pixels[band]) for band in rows]
        tags = _tags(photo, rows[0].stop, [len(strip) for strip in strips])
        start = file.tell()
        if start + sum(map(len, strips)) > 2**32 - 2**24:
            raise ShrError("the pages exceed the 4 GB that a TIFF file can hold")
        directory = tags.tobytes(start)[len(exif.PREFIX) + 8 :]
        file.seek(link)
        file.write(struct.pack("<I", start))
        file.seek(start)
        file.writelines([directory, *strips])
        file.write(bytes(file.tell() % 2))
        link = start + 2 + 12 * len(tags)


def _pages(file: BinaryIO) -> list[Any]:
    """Every page but previews."""
    tiff = tifffile.TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False)
    pages = [page.aspage() for page in tiff.pages]
    # tifffile stops quietly at a broken link, which would lose the pages after it.
    file.seek(tiff.pages.next_page_offset or 0)
    if not pages or file.read(4) != bytes(4):
        raise ShrError("the TIFF file is cut short: pages are missing")
    return [page for page in pages if not page.is_reduced] or pages


def _decode(page: Any, file: BinaryIO) -> Photo:
    photometric = page.photometric
    if photometric == PHOTOMETRIC.YCBCR and page.compression in (6, 7):
        photometric = PHOTOMETRIC.RGB  # The JPEG decoder converts.
    if photometric not in _CHANNELS or page.imagedepth > 1:
        raise ShrError(f"TIFF pixels of the kind {PHOTOMETRIC(photometric).name} are not supported")
    metadata = _metadata(page, file)
    pixels = upright_view(_samples(page), metadata.orientation)
    channels = _CHANNELS[photometric]
    colour, extra = pixels[..., :channels], pixels[..., channels:]
    if photometric == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T
        colour = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[colour[..., 0]]
    elif photometric == PHOTOMETRIC.MINISWHITE:
        colour = white(colour.dtype) - colour
    alpha = extra[..., 0] if extra.size else None
    if alpha is not None and page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        colour = _unpremultiplied(colour, alpha)

    private = {code for code in page.tags.keys() if code >= _FIRST_PRIVATE_TAG}  # noqa: SIM118
    unread = {
        "extra channels": extra.shape[2] > 1,
        "private TIFF tags": private - _DESCRIPTIVE_TAGS - set(_BLOCK_TAGS.values()),
    }
    origin = Origin(TIFF, unread=tuple(name for name, found in unread.items() if found))
    return Photo(colour, alpha, metadata, origin)


def _samples(page: Any) -> np.ndarray:
    """(height, width, samples), stretched to fill their type unless they index a palette."""
    planes = page.asarray(squeeze=False)[:, 0]
    pixels = np.moveaxis(planes, 0, -1).reshape(*planes.shape[1:3], -1)
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8)
    check_values(pixels)
    highest = 2**page.bitspersample - 1
    if page.photometric != PHOTOMETRIC.PALETTE and highest < white(pixels.dtype):
        levels = np.linspace(0, white(pixels.dtype), highest + 1).round().astype(pixels.dtype)
        return levels[pixels]
    return pixels


def _unpremultiplied(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    straight, full = np.empty_like(colour), white(colour.dtype)
    for rows in bands(*alpha.shape):
        band = np.minimum(colour[rows] / np.maximum(alpha[rows, :, None], 1e-4) * full, full)
        straight[rows] = band if full == 1 else np.rint(band)
    return straight


def _metadata(page: Any, file: BinaryIO) -> Metadata:
    tags: Any = Image.Exif()
    tags.endian, tags.bigtiff = page.parent.byteorder, page.parent.is_bigtiff
    tags.load_from_fp(file, page.offset)
    scale = _UNITS_PER_INCH.get(tags.get(Tag.ResolutionUnit, 2), 0)
    dpi = [float(tags.get(axis, 0)) * scale for axis in (Tag.XResolution, Tag.YResolution)]
    for code in set(tags) - _DESCRIPTIVE_TAGS:
        del tags[code]
    if page.is_shaped:  # tifffile's note of the array's shape, which may not stay true.
        del tags[Tag.ImageDescription]
    tags.bigtiff = False
    described = Metadata.from_info({"exif": tags.tobytes() if tags else b"", "dpi": dpi})

    blocks: dict[str, Any] = {}
    for name, code in _BLOCK_TAGS.items():
        if tag := page.tags.get(code):
            file.seek(tag.valueoffset)
            blocks[name] = file.read(tag.valuebytecount)
    return replace(described, **blocks)


def _compress(band: np.ndarray) -> bytes:
    band = np.ascontiguousarray(band)
    if band.dtype.kind != "f":
        band = imagecodecs.delta_encode(band, axis=1)
    return bytes(imagecodecs.deflate_encode(band.tobytes(), level=3))


def _tags(photo: Photo, rows_per_strip: int, strip_lengths: list[int]) -> Image.Exif:
    metadata, dtype = photo.metadata, photo.colour.dtype
    samples = photo.channels + (photo.alpha is not None)
    floats = dtype.kind == "f"
    source = Image.Exif()
    source.load(metadata.exif)
    tags = Image.Exif()
    tags.endian = "<"
    for code in _DESCRIPTIVE_TAGS & set(source):
        tags[code] = source.get_ifd(code) if code in (Tag.ExifOffset, Tag.GPSInfo) else source[code]
    if Tag.ExifOffset in tags:  # An offset into the block that this came from.
        tags[Tag.ExifOffset].pop(Tag.ExifInteroperabilityOffset, None)
    layout = {
        Tag.ImageWidth: photo.size[0],
        Tag.ImageLength: photo.size[1],
        Tag.BitsPerSample: (8 * dtype.itemsize,) * samples,
        Tag.Compression: COMPRESSION.ADOBE_DEFLATE.value,
        Tag.PhotometricInterpretation: _PHOTOMETRIC[photo.channels].value,
        Tag.SamplesPerPixel: samples,
        Tag.RowsPerStrip: rows_per_strip,
        # Pillow counts these from the end of the directory.
        Tag.StripOffsets: tuple(np.cumsum([0, *strip_lengths[:-1]]).tolist()),
        Tag.StripByteCounts: tuple(strip_lengths),
        Tag.Predictor: (PREDICTOR.NONE if floats else PREDICTOR.HORIZONTAL).value,
        Tag.SampleFormat: ((SAMPLEFORMAT.IEEEFP if floats else SAMPLEFORMAT.UINT).value,) * samples,
        Tag.ExtraSamples: photo.alpha is not None and EXTRASAMPLE.UNASSALPHA.value,
        Tag.XResolution: metadata.dpi and metadata.dpi[0],
        Tag.YResolution: metadata.dpi and metadata.dpi[1],
        Tag.ResolutionUnit: metadata.dpi and 2,
        **{code: getattr(metadata, name) for name, code in _BLOCK_TAGS.items()},
    }
    tags.update({int(code): value for code, value in layout.items() if value})
    return tags
