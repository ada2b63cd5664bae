"""A camera: it adds the reflection in linear light, clips, and leaves its noise and JPEG marks."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.masks import derive_mask
from shr_tf.synth.chance import blur, log_uniform, pick
from shr_tf.synth.scene import Sample, Scene


@dataclass(frozen=True)
class GammaCurve:
    """A power law. Phones add a `shoulder`, which squeezes highlights before they clip."""

    gamma: float
    shoulder: float = 0.0

    def to_light(self, value: np.ndarray) -> np.ndarray:
        linear = value**self.gamma
        return linear / (1 + self.shoulder - self.shoulder * linear)

    def to_value(self, light: np.ndarray) -> np.ndarray:
        return (light * (1 + self.shoulder) / (1 + self.shoulder * light)) ** (1 / self.gamma)


@dataclass(frozen=True)
class FilmCurve:
    """Each added unit of light closes the same share of the gap to white."""

    ceiling: float = 1.02
    speed: float = 2.0

    def to_light(self, value: np.ndarray) -> np.ndarray:
        return np.log1p(-value / self.ceiling) / -self.speed

    def to_value(self, light: np.ndarray) -> np.ndarray:
        return -self.ceiling * np.expm1(light * -self.speed)


def metered_exposure(rng: Generator, scene: Scene) -> float:
    """Auto-exposure renders paper light grey. Some is white, or a model would learn to dull it."""
    paper = float(np.quantile(scene.clean[::4, ::4].max(axis=-1), 0.95))
    level = rng.uniform(0.62, 0.76) if rng.random() < 0.75 else rng.uniform(0.85, 1.15)
    return min(level / max(paper, 0.01), 1.5)


def any_exposure(rng: Generator) -> float:
    """From dim to blown out."""
    return pick(rng, (1.0, 1.0, rng.uniform(0.6, 1), rng.uniform(1, 1.25)))


def photograph(rng: Generator, scene: Scene, exposure: float) -> Sample:
    """Two shots that differ only in the reflection; even their noise is the same."""
    clean, specular = np.clip(scene.clean * np.float32(exposure), 0, 1), blur(scene.specular, 0.5)
    if rng.random() < 0.3:
        defocus = rng.uniform(0.4, 0.9)
        clean, specular = blur(clean, defocus), blur(specular, defocus)
    if rng.random() < 0.4:  # The lens scatters some of a highlight around it.
        specular = specular + blur(specular, log_uniform(rng, 1.5, 12)) * rng.uniform(0.05, 0.3)

    curve = _random_curve(rng)
    light = curve.to_light(clean)
    brightest = light[::4, ::4].max(axis=-1)
    lit = brightest[brightest >= brightest.mean() / 2]  # A black backdrop says nothing of the lamp.
    # A dark surface mirrors as much as a pale one, so a dark picture may have bright glare.
    level = min(max(float(np.quantile(lit, 0.8)), 0.02), 0.8) ** rng.uniform(0.4, 1)
    glare = curve.to_value(light + specular * level)

    grain = cv2.merge([rng.standard_normal(clean.shape[:2], np.float32)] * 3)
    noise = grain * np.sqrt(clean + 0.02) * log_uniform(rng, 0.001, 0.014)
    quality = int(rng.integers(65, 98)) if rng.random() < 0.5 else None
    # Noise is added before the clip, so that blown-out areas are as flat as real ones.
    shots = [_develop(np.where(shot < 1, shot + noise, 1), quality) for shot in (glare, clean)]
    mask = derive_mask(np, np.minimum(glare, 1), clean)
    return Sample(shots[0], shots[1], mask, scene.lines)


def _random_curve(rng: Generator) -> GammaCurve | FilmCurve:
    plain, phone = GammaCurve(2.2), GammaCurve(2.2, log_uniform(rng, 0.3, 4))
    curves: list[GammaCurve | FilmCurve] = [plain, plain, phone, phone, GammaCurve(1), FilmCurve()]
    return pick(rng, curves)


def _develop(image: np.ndarray, jpeg_quality: int | None) -> np.ndarray:
    pixels = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    if jpeg_quality is None:
        return pixels
    encoded = cv2.imencode(".jpg", pixels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, jpeg_quality))[1]
    return cv2.cvtColor(cv2.imdecode(encoded, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)
