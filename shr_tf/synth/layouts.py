"""Invented cards, labels, receipts and pages. None imitates a real document."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.assets import Assets
from shr_tf.synth.chance import colour, mix, pick, smooth_noise
from shr_tf.synth.lettering import BOLD_FONTS, MONO_FONTS, TEXT_FONTS, date, digits, price, words
from shr_tf.synth.sheet import Area, Sheet


def card(rng: Generator, width: int, assets: Assets) -> Sheet:
    """A membership card of a made-up club, marked SPECIMEN, with a faceless portrait."""
    sheet = Sheet(width, 0.63, colour(rng, (0.02, 0.3), (0.75, 1)))
    contours = smooth_noise(rng, sheet.pixels.shape, width / 4) * rng.uniform(10, 40)
    sheet.pixels = mix(sheet.pixels, colour(rng), (np.sin(contours) + 1) * rng.uniform(0, 0.08))

    band, ink, bold = colour(rng, (0.3, 1), (0.2, 0.9)), _dark(rng), pick(rng, BOLD_FONTS)
    sheet.region((0, 0, 1, 0.11))[:] = band
    sheet.write(f"SPECIMEN {words(rng, 1).upper()} CLUB", (0.04, 0.025), 0.05, bold, _on(rng, band))

    portrait_left, text_left = pick(rng, [(0.04, 0.33), (0.71, 0.05)])
    _portrait(rng, sheet.region((portrait_left, 0.15, portrait_left + 0.25, 0.47)))
    fields = {
        "Name": words(rng, 2).title(),
        "Member": f"{words(rng, 1)[:2].upper()} {digits(rng, 7)}",
        "Branch": words(rng, 2).upper(),
        "Valid to": date(rng),
    }
    font, size = pick(rng, TEXT_FONTS + BOLD_FONTS), rng.uniform(0.036, 0.046)
    for row, (caption, value) in enumerate(fields.items()):
        top, right = 0.135 + 0.098 * row, text_left + 0.63
        sheet.write(caption, (text_left, top), 0.027, "DejaVuSans", band * 0.6, right)
        sheet.write(value, (text_left, top + 0.036), size, font, ink, right)
    sheet.write(f"NOT VALID {digits(rng, 12)}", (0.05, 0.55), 0.042, pick(rng, MONO_FONTS), ink)
    return sheet


def label(rng: Generator, width: int, assets: Assets) -> Sheet:
    """Packaging, a sign or a book cover: bands of strong colour under large type."""
    sheet = Sheet(width, rng.uniform(0.7, 1.3), colour(rng))
    top = 0.0
    while top < sheet.height - 0.05:
        bottom = min(top + rng.uniform(0.18, 0.6), sheet.height)
        paper = pick(rng, [colour(rng), colour(rng, (0.5, 1)), _white(rng), _dark(rng)])
        sheet.region((0, top, 1, bottom + 0.05))[:] = paper
        content = rng.random()
        if content < 0.2 and top > 0:
            _illustrate(rng, sheet, (rng.uniform(0, 0.3), top, rng.uniform(0.7, 1), bottom), assets)
        elif content < 0.3 and top > 0:
            _barcode(rng, sheet, (0.2, top + 0.03, rng.uniform(0.55, 0.85), bottom - 0.02))
        else:
            ink, size = _on(rng, paper), min(rng.uniform(0.06, 0.22), (bottom - top) / 1.6)
            heading = pick(rng, (str.upper, str.title))(words(rng, 2))
            left = rng.uniform(0.04, 0.2)
            sheet.write(heading, (left, top + 0.02), size, pick(rng, BOLD_FONTS), ink)
            area = (left, top + 0.04 + size * 1.3, 0.95, bottom)
            _paragraph(rng, sheet, area, rng.uniform(0.035, 0.06), pick(rng, TEXT_FONTS), ink)
        top = bottom
    return sheet


def receipt(rng: Generator, width: int, assets: Assets) -> Sheet:
    sheet = Sheet(width, rng.uniform(1.1, 1.6), _white(rng))
    font, size = pick(rng, MONO_FONTS), rng.uniform(0.04, 0.055)
    ink = colour(rng, (0, 0.2), (0.05, 0.5))  # Thermal print fades.
    sheet.write(words(rng, 2).upper(), (0.15, 0.05), 0.08, pick(rng, BOLD_FONTS), ink)
    sheet.write(f"{date(rng)} No {digits(rng, 4)}", (0.15, 0.17), size, font, ink)
    end = sheet.height - 0.33
    for top in np.arange(0.3, end - size * 1.5, size * 1.5):
        sheet.write(words(rng, 2).upper(), (0.06, top), size, font, ink, right=0.68)
        sheet.write(price(rng), (0.76, top), size, font, ink)
    sheet.region((0.06, end + 0.01, 0.94, end + 0.014))[:] = ink
    sheet.write(f"TOTAL {price(rng)}", (0.3, end + 0.04), 0.07, font, ink)
    _barcode(rng, sheet, (0.2, end + 0.16, 0.8, end + 0.28))
    return sheet


def page(rng: Generator, width: int, assets: Assets) -> Sheet:
    """A page of a book or a magazine, in one or two columns."""
    paper = _white(rng) if rng.random() < 0.8 else colour(rng, (0, 0.7), (0.1, 0.9))
    sheet, ink = Sheet(width, rng.uniform(1.1, 1.45), paper), _on(rng, paper)
    sheet.write(words(rng, 3).title(), (0.07, 0.05), 0.06, pick(rng, BOLD_FONTS), ink)
    font, size = pick(rng, TEXT_FONTS), rng.uniform(0.02, 0.042)
    for left, right in pick(rng, [[(0.07, 0.93)], [(0.06, 0.47), (0.53, 0.94)]]):
        top = 0.16
        while top < sheet.height - 0.15:
            area = (left, top, right, min(top + rng.uniform(0.2, 0.55), sheet.height - 0.05))
            if rng.random() < 0.22:
                _illustrate(rng, sheet, area, assets)
            else:
                _paragraph(rng, sheet, area, size, font, ink)
            top = area[3] + size / 2
    return sheet


LAYOUTS: dict[str, Callable[[Generator, int, Assets], Sheet]] = {
    "card": card,
    "label": label,
    "receipt": receipt,
    "page": page,
}


def _paragraph(
    rng: Generator, sheet: Sheet, area: Area, size: float, font: str, ink: np.ndarray
) -> None:
    left, top, right, bottom = area
    for y in np.arange(top, bottom - size * 1.2, size * rng.uniform(1.3, 1.6)):
        text = words(rng, int((right - left) / size / 3) + 1)
        sheet.write(text, (left, y), size, font, ink, right)


def _illustrate(rng: Generator, sheet: Sheet, area: Area, assets: Assets) -> None:
    region = sheet.region(area)
    region[:] = assets.picture(rng, *region.shape[:2])


def _barcode(rng: Generator, sheet: Sheet, area: Area) -> None:
    region = sheet.region(area)
    bars = np.pad(rng.integers(2, size=(1, 70)), ((0, 0), (4, 4)), constant_values=1)
    stripes = cv2.resize(
        bars.astype(np.float32), (region.shape[1], 1), interpolation=cv2.INTER_AREA
    )
    region[:] = 0.08 + 0.88 * stripes[..., None]


def _portrait(rng: Generator, region: np.ndarray) -> None:
    height, width, _ = region.shape
    region[:] = colour(rng, (0, 0.4), (0.6, 1))
    for centre, radii in (((0.5, 1.05), (0.45, 0.4)), ((0.5, 0.4), (0.24, 0.24))):
        centre_px, radii_px = ((int(x * width), int(y * height)) for x, y in (centre, radii))
        paint = colour(rng, (0.1, 0.6), (0.2, 0.8)).tolist()
        cv2.ellipse(region, centre_px, radii_px, 0, 0, 360, paint, cv2.FILLED)


def _white(rng: Generator) -> np.ndarray:
    return colour(rng, (0, 0.08), (0.85, 1))


def _dark(rng: Generator) -> np.ndarray:
    return colour(rng, (0, 0.7), (0.03, 0.28))


def _on(rng: Generator, paper: np.ndarray) -> np.ndarray:
    """An ink that can be read on `paper`."""
    if paper @ (0.3, 0.59, 0.11) > 0.5:
        return _dark(rng)
    return _white(rng) if rng.random() < 0.7 else colour(rng, (0.1, 0.5), (0.9, 1))
