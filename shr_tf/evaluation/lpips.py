"""LPIPS 0.1 (Zhang et al., "The Unreasonable Effectiveness of Deep Features", CVPR 2018)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.errors import ShrError
from shr_tf.evaluation.lpips_weights import read_weights

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Backbone(NamedTuple):
    file: str
    stages: tuple[tuple[int, ...], ...]  # Convolutions by torchvision's numbers; each is compared.
    pooled: tuple[int, ...]  # The stages that begin by pooling.
    pool_size: int
    first_stride: int
    first_padding: int
    least_side: int
    most_pixels: int  # Keeps the features within about 4 GB.


BACKBONES = {
    "alex": Backbone(
        file="alexnet-owt-7be5be79.pth",
        stages=((0,), (3,), (6,), (8,), (10,)),
        pooled=(1, 2),
        pool_size=3,
        first_stride=4,
        first_padding=2,
        least_side=31,
        most_pixels=25_000_000,
    ),
    "vgg": Backbone(
        file="model.safetensors",
        stages=((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)),
        pooled=(1, 2, 3, 4),
        pool_size=2,
        first_stride=1,
        first_padding=1,
        least_side=16,
        most_pixels=2_100_000,
    ),
}


class PerceptualDistance:
    """One distance an image between two batches of RGB floats in 0..1. Equal images give 0.

    Args:
        net: `"alex"`, which papers report, or `"vgg"`.
        weights: A folder with the publishers' files, which are otherwise downloaded once.
    """

    def __init__(self, net: str = "alex", weights: str | Path | None = None) -> None:
        if net not in BACKBONES:
            raise ShrError(f"the LPIPS network must be one of {', '.join(BACKBONES)}, got {net!r}")
        self.net, self.backbone = net, BACKBONES[net]
        folder = None if weights is None else Path(weights)
        heads = read_weights(f"{net}.pth", folder)
        features = read_weights(self.backbone.file, folder)
        try:
            self._heads = [heads[f"lin{stage}.model.1.weight"].ravel() for stage in range(5)]
            self._convolutions = {
                number: (
                    features[f"features.{number}.weight"].transpose(2, 3, 1, 0).copy(),
                    features[f"features.{number}.bias"],
                )
                for stage in self.backbone.stages
                for number in stage
            }
        except KeyError as error:
            raise ShrError(f"the LPIPS weights in {folder} lack {error}") from error

    def check_size(self, height: int, width: int) -> None:
        least, most = self.backbone.least_side, self.backbone.most_pixels
        if min(height, width) < least or height * width > most:
            limits = f"{least}x{least} pixels to {most / 1e6:g} megapixels"
            raise ShrError(f"LPIPS on {self.net} takes {limits}, got {width}x{height}")

    def __call__(self, target: Tensor, result: Tensor) -> Tensor:
        if None not in (size := tuple(target.shape[1:3])):
            self.check_size(*size)
        x, y = (
            (ops.cast(image, "float32") - IMAGENET_MEAN) / IMAGENET_DEVIATION
            for image in (target, result)
        )
        distance = 0.0
        for stage, head in enumerate(self._heads):
            x, y = self._run_stage(stage, x), self._run_stage(stage, y)
            weighted = ops.sum(ops.square(_unit(x) - _unit(y)) * head, axis=-1)
            distance += ops.mean(weighted, axis=(1, 2))
        return distance

    def _run_stage(self, stage: int, x: Tensor) -> Tensor:
        backbone = self.backbone
        if stage in backbone.pooled:
            x = ops.max_pool(x, backbone.pool_size, 2)
        for number in backbone.stages[stage]:
            kernel, bias = self._convolutions[number]
            if number:
                x = ops.conv(x, kernel, padding="same")
            else:
                margin = (backbone.first_padding,) * 2
                x = ops.pad(x, ((0, 0), margin, margin, (0, 0)))
                x = ops.conv(x, kernel, backbone.first_stride)
            x = ops.relu(x + bias)
        return x


def _unit(features: Tensor) -> Tensor:
    return features / (ops.sqrt(ops.sum(ops.square(features), axis=-1, keepdims=True)) + 1e-10)
