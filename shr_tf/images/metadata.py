"""What a file says about its picture."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from shr_tf.images import exif
from shr_tf.images.pixels import swaps_sides

PNG_XMP_KEY = "XML:com.adobe.xmp"
_PNG_EXIF_KEY = "Raw profile type exif"  # ImageMagick's way, from before PNG had a chunk for it.
_XMP_ORIENTATION = re.compile(rb"""(tiff:Orientation(?:=["']|>))([1-8])""")
_XMP_THUMBNAILS = re.compile(rb"<(xmp|xap):Thumbnails\b.*</\1:Thumbnails>", re.DOTALL)


@dataclass(frozen=True)
class Metadata:
    """As it was in the file, so `exif` and `dpi` describe the pixels before they were turned."""

    exif: bytes = b""
    """A TIFF structure, without JPEG's prefix."""
    xmp: bytes = b""
    iptc: bytes = b""
    icc: bytes = b""
    dpi: tuple[float, float] | None = None
    text: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_info(cls, info: Mapping[Any, Any], with_text: bool = False) -> Self:
        """From the `info` of a Pillow or pillow-heif image. A PNG's holds its text too."""
        xmp = info.get("xmp") or b""
        across, down = map(float, info.get("dpi") or (0, 0))
        block = info.get("exif") or bytes.fromhex(info.get(_PNG_EXIF_KEY, "").split("\n", 3)[-1])
        text = {k: v for k, v in info.items() if with_text and isinstance(v, str)}
        return cls(
            exif=block.removeprefix(exif.PREFIX),
            xmp=xmp.encode() if isinstance(xmp, str) else xmp,
            icc=info.get("icc_profile") or b"",
            dpi=(across, down) if across > 0 and down > 0 else None,
            text={k: v for k, v in text.items() if k not in (PNG_XMP_KEY, _PNG_EXIF_KEY)},
        )

    def to_info(self) -> dict[str, Any]:
        """The keyword arguments with which Pillow and pillow-heif save this."""
        info = {
            "exif": self.exif and exif.PREFIX + self.exif,
            "xmp": self.xmp,
            "icc_profile": self.icc,
            "dpi": self.dpi,
        }
        return {key: value for key, value in info.items() if value}

    @property
    def orientation(self) -> int:
        """The EXIF code, 1 to 8, for how the stored pixels are turned to be displayed."""
        code = exif.orientation_of(self.exif)
        if code is None and (stated := _XMP_ORIENTATION.search(self.xmp)):
            code = int(stated[2])
        return code if code and code <= 8 else 1

    def upright(self) -> Self:
        """The metadata for pixels that have been turned already."""
        dpi = self.dpi
        return replace(
            self,
            exif=exif.with_upright_orientation(self.exif),
            xmp=_XMP_ORIENTATION.sub(rb"\g<1>1", self.xmp),
            dpi=(dpi[1], dpi[0]) if dpi and swaps_sides(self.orientation) else dpi,
        )

    def without_thumbnails(self) -> Self:
        return replace(
            self, exif=exif.without_thumbnail(self.exif), xmp=_XMP_THUMBNAILS.sub(b"", self.xmp)
        )
