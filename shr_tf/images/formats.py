"""The file formats, what each can hold, and telling them apart by content."""

from dataclasses import dataclass
from pathlib import Path

from shr_tf.errors import ShrError

MAX_PIXELS = 200_000_000
ANIMATION = "animations are not supported: save the frames as separate images"


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    holds: frozenset[str]
    """Which of alpha, CMYK, lossless, pages, EXIF, XMP, IPTC, ICC, DPI and text it can store."""
    max_bits: int = 8
    max_side: int = 2**31 - 1


def _features(names: str) -> frozenset[str]:
    return frozenset(names.split())


JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    _features("CMYK EXIF XMP IPTC ICC DPI"),
    max_side=65_500,
)
PNG = Format("PNG", (".png",), _features("alpha lossless EXIF XMP ICC DPI text"), max_bits=16)
WEBP = Format("WebP", (".webp",), _features("alpha lossless EXIF XMP ICC"), max_side=16_383)
TIFF = Format(
    "TIFF",
    (".tif", ".tiff"),
    _features("alpha CMYK lossless pages EXIF XMP IPTC ICC DPI"),
    max_bits=32,
)
BMP = Format("BMP", (".bmp",), _features("alpha lossless DPI"))
HEIC = Format(
    "HEIC",
    (".heic", ".heif", ".hif"),
    _features("alpha lossless pages EXIF XMP ICC"),
    max_bits=12,
)
AVIF = Format("AVIF", (".avif",), _features("alpha EXIF XMP ICC"), max_side=32_768)

FORMATS = (JPEG, PNG, WEBP, TIFF, BMP, HEIC, AVIF)
FORMAT_NAMES = ", ".join(format.name for format in FORMATS)
BY_SUFFIX = {suffix: format for format in FORMATS for suffix in format.suffixes}

SIGNATURE_BYTES = 64
_BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)


def format_of_content(start: bytes) -> Format | None:
    """The format of a file that begins with `start`, whatever its name."""
    if start.startswith(b"\xff\xd8\xff"):
        return JPEG
    if start.startswith(b"\x89PNG\r\n\x1a\n"):
        return PNG
    if start.startswith(b"RIFF") and start[8:12] == b"WEBP":
        return WEBP
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return TIFF
    if start.startswith(b"BM") and int.from_bytes(start[14:18], "little") in _BMP_HEADER_SIZES:
        return BMP
    if start[4:8] == b"ftyp":
        brands = {start[i : i + 4] for i in range(8, min(int.from_bytes(start[:4]), len(start)), 4)}
        if brands & {b"avif", b"avis"}:
            return AVIF
        if brands & {b"heic", b"heix", b"hevc", b"hevx", b"mif1", b"msf1"}:
            return HEIC
    return None


def format_of_name(path: Path) -> Format:
    if path.suffix.lower() not in BY_SUFFIX:
        choices = ", ".join(format.suffixes[0] for format in FORMATS)
        raise ShrError(f"{path}: the name must end in one of {choices}")
    return BY_SUFFIX[path.suffix.lower()]


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ShrError(
            f"{width}x{height} pixels is above the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    if width * height == 0:
        raise ShrError(f"the image is empty ({width}x{height} pixels)")
