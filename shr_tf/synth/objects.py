"""Glossy things: highlights rendered onto photos, and onto shaded solids."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth import surfaces
from shr_tf.synth.assets import Assets
from shr_tf.synth.backdrops import backdrop, white_ground
from shr_tf.synth.chance import blur, colour, coloured, log_uniform, mix, pick, tint
from shr_tf.synth.documents import flat_glare, light_unevenly, points_of_detail
from shr_tf.synth.lights import OUTLINES, Lamp, environment_reflection
from shr_tf.synth.paints import paint, trimmed
from shr_tf.synth.scene import Scene
from shr_tf.synth.solids import Solid, random_moulding, random_solid

Stage = Callable[[Generator, int, Assets], Scene]


def object_scene(rng: Generator, size: int, assets: Assets) -> Scene:
    stages: list[Stage] = [still_life, still_life, _close_up, _close_up]
    stages += [_varnished_photo, _wrapping, _wrapping, _glazed_photo]
    scene = pick(rng, stages)(rng, size, assets)
    # What white balance leaves of the lamp's colour is on the things and in their highlights.
    cast = tint(rng, 0.06) * np.exp([0, -0.04, -0.12], dtype=np.float32) ** rng.integers(2)
    cast /= cast.max()
    lamp = cast**2 * tint(rng, pick(rng, (0, 0, 0.25)))  # Some differ from the room's light.
    return Scene(
        cv2.transform(scene.clean, np.diag(cast)), cv2.transform(scene.specular, np.diag(lamp))
    )


def _glazed_photo(rng: Generator, size: int, assets: Assets) -> Scene:
    """A print, a shop sign or anything behind glass: broad, smooth veils."""
    photo = assets.picture(rng, size, size)
    gloss = np.ones((size, size), np.float32)
    if rng.random() < 0.4:  # On a white mount, or a white page.
        top, bottom, left, right = rng.integers(size // 3, size=4)
        printed = np.pad(gloss[top + bottom :, left + right :], ((top, bottom), (left, right)))
        photo = mix(white_ground(rng, size, assets), photo, blur(printed, 0.6))
    # Over a blank sky, a veil could not be told from a cloud.
    return Scene(photo, flat_glare(rng, points_of_detail(rng, photo), gloss))


def _varnished_photo(rng: Generator, size: int, assets: Assets) -> Scene:
    """A photo whose highlights follow its own structure."""
    photo = assets.picture(rng, size, size)
    tilt = surfaces.relief(photo, size * log_uniform(rng, 0.008, 0.05)) * rng.uniform(0.05, 0.3)
    if rng.random() < 0.5:
        tilt += surfaces.relief(photo, rng.uniform(0.6, 1.5)) * log_uniform(rng, 0.01, 0.08)
    return _coat(rng, photo, tilt, whole=rng.random() < 0.25)


def _wrapping(rng: Generator, size: int, assets: Assets) -> Scene:
    """A bag, a sachet or anything under creased film."""
    creases = surfaces.wrinkles(rng, (size, size))
    # Creases show without glare too, and those marks must stay.
    shade = np.exp(np.clip(creases[rng.integers(2)], -2, 1) * rng.uniform(0, 0.1))
    inside = paint(rng, size, size, assets) * cv2.merge([shade] * 3) * 0.9
    return _coat(rng, inside, creases * log_uniform(rng, 0.08, 0.4), whole=rng.random() < 0.75)


def _coat(rng: Generator, picture: np.ndarray, tilt: np.ndarray, whole: bool) -> Scene:
    """Gloss on the `whole` of a picture, or on one of its materials."""
    shape = picture.shape[:2]
    tilt = tilt + surfaces.flat(shape) * rng.uniform(0.2, 1.2) + surfaces.waves(rng, shape) * 0.08
    if rng.random() < 0.4:
        tilt += surfaces.grain(rng, shape) * log_uniform(rng, 0.01, 0.08)

    x, y = points_of_detail(rng, picture)[0] if rng.random() < 0.8 else rng.integers(shape)
    light = np.zeros(shape, np.float32)
    for _ in range(pick(rng, (1, 1, 2))):
        centre = tilt[:, y, x] * rng.uniform(1, 1.5) + rng.normal(0, 0.03, 2)
        lamp = Lamp(pick(rng, list(OUTLINES)), centre, log_uniform(rng, 0.005, 0.08))
        light += lamp.reflection(rng, tilt, log_uniform(rng, 0.02, 0.16))
    if rng.random() < 0.25:
        light *= surfaces.speckle(rng, shape)
    if not whole:
        light *= _same_material(rng, picture, x, y)
    return Scene(picture, coloured(light * log_uniform(rng, 0.4, 3), tint(rng, 0.05)))


def _same_material(rng: Generator, photo: np.ndarray, x: int, y: int) -> np.ndarray:
    """Where the colour is like that at (x, y), so that highlights end at an object's edge."""
    smooth = blur(photo, 1.2)
    distance = cv2.transform(np.abs(smooth - smooth[y, x]), np.ones((1, 3)))
    return np.clip((rng.uniform(0.25, 0.7) - distance) * 6, 0, 1)


def still_life(rng: Generator, size: int, assets: Assets, studio_share: float = 0.4) -> Scene:
    count = pick(rng, (1, 1, 2, 3, 4, 7))
    closeness = pick(rng, (1, 1, 2.2)) * size / count**0.5
    radii = [closeness * log_uniform(rng, 0.22, 0.7) for _ in range(count)]
    solids = [random_solid(rng, size, radius) for radius in radii]
    halfway = rng.normal(0, 0.2, 2)
    return _light(rng, size, assets, solids, halfway, studio=rng.random() < studio_share)


def _close_up(rng: Generator, size: int, assets: Assets) -> Scene:
    """Mouldings, under a lamp that the nearest one mirrors."""
    solids = [random_moulding(rng, size) for _ in range(pick(rng, (1, 1, 2, 2, 3)))]
    tilts = solids[-1].normal()[0][:, solids[-1].coverage >= solids[-1].coverage.max()].T
    halfway = min(rng.choice(tilts, 4), key=lambda tilt: abs(np.hypot(*tilt) - 0.3))
    halfway = halfway / max(np.hypot(*halfway) / 0.5, 1)
    return _light(rng, size, assets, solids, halfway, studio=rng.random() < 0.08)


def _light(
    rng: Generator,
    size: int,
    assets: Assets,
    solids: list[Solid],
    halfway: np.ndarray,
    studio: bool,
) -> Scene:
    """Solids whose shading and highlights come from the same light. Some are matte.

    `halfway` is the tilt that mirrors the lamp. A `studio` is a dark room with that lamp alone.
    """
    upright = np.sqrt(max(1 - halfway @ halfway, 0.6))
    towards = np.append(2 * upright * halfway, 2 * upright**2 - 1)
    lamps = [
        Lamp(pick(rng, ["circle"] * 6 + list(OUTLINES)), centre, log_uniform(rng, 0.008, 0.12))
        for centre in [halfway, *rng.normal(0, 0.3, (pick(rng, (0, 0, 0, 1, 2)), 2))]
    ]
    radiance = assets.environment(rng) if assets.environments and rng.random() < 0.15 else None

    ambient = rng.uniform(0, 0.08) if studio else rng.uniform(0.15, 0.75)
    shading_power = rng.uniform(0.5, 1.1) if studio else rng.uniform(0.45, 0.7)
    if studio:
        clean = coloured(np.ones((size, size), np.float32), colour(rng, (0, 0.5), (0, 0.08)))
        clean *= rng.integers(2)
    elif rng.random() < 0.3:
        clean = backdrop(rng, size, assets)
    else:
        clean = light_unevenly(rng, paint(rng, size, size, assets))
    specular = np.zeros_like(clean)

    for solid in solids:
        tilt, depth = solid.normal()
        x, y, z = towards.tolist()
        facing = np.maximum(tilt[0] * x + tilt[1] * y + depth * z, 0)
        shading = (ambient + (1 - ambient) * facing) ** shading_power
        body = paint(rng, depth.shape[0], depth.shape[1], assets)
        if rng.random() < 0.3:
            body = trimmed(rng, body, solid.coverage)
        body = body * cv2.merge([shading] * 3)

        shine = np.zeros_like(body)
        if solid is solids[-1] or rng.random() < 0.75:
            roughness = log_uniform(rng, 0.02, 0.22)
            if radiance is None:
                light = sum(lamp.reflection(rng, tilt, roughness) for lamp in lamps)
                shine = cv2.merge([light] * 3)
            else:
                shine = environment_reflection(rng, radiance, tilt, roughness)
            # A rough surface spreads the same light more thinly.
            strength = log_uniform(rng, 0.3, 2.5) * (0.06 / roughness) ** 0.6
            finish = surfaces.speckle(rng, depth.shape) if rng.random() < 0.4 else 1
            shine *= cv2.merge([np.minimum(facing * 4, 1) * finish * strength] * 3)

        coverage = np.zeros((size, size), np.float32)
        coverage[solid.window] = solid.coverage
        clean *= cv2.merge([_shadow(rng, coverage, towards)] * 3)
        clean[solid.window] = mix(clean[solid.window], body, solid.coverage)
        specular[solid.window] = mix(specular[solid.window], shine, solid.coverage)

    exposure = log_uniform(rng, 0.3, 1.1) if studio else 1.0
    return Scene(clean * np.float32(exposure), specular * tint(rng, 0.04))


def _shadow(rng: Generator, coverage: np.ndarray, towards_light: np.ndarray) -> np.ndarray:
    size = len(coverage)
    shift = np.column_stack([np.eye(2), -towards_light[:2] * size * 0.08])
    cast = blur(cv2.warpAffine(coverage, shift, (size, size)), size * log_uniform(rng, 0.005, 0.04))
    return 1 - cast * rng.uniform(0.1, 0.6)
