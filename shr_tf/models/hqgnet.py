"""HQG-Net: the baseline that learns without pairs, guided by an unrelated clean image."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from shr_tf import scaling
from shr_tf.data.augmentation import Augmentation
from shr_tf.layers.frozen import call_frozen
from shr_tf.layers.normalisation import GuidedNorm
from shr_tf.losses.least_squares import least_squares_game
from shr_tf.losses.pixel import mean_absolute_error
from shr_tf.losses.wavelet import wavelet_loss
from shr_tf.models.baseline_parts import build_patch_gan, changed
from shr_tf.models.restorer import Restorer

LEVELS = 3
GUIDE_CODE, IMAGE_CODE = 64, 16  # Their lengths.
CODE_MOMENTUM = 0.95
LOSS_WEIGHTS = {
    "wavelet": 10.0,
    "content": 1.0,
    "guidance": 1.0,
    "adversarial": 1.0,
    "discriminator": 1.0,
}


@keras.saving.register_keras_serializable("shr_tf")
class HQGNet(Restorer):
    """He et al., "Unpaired Medical Image Enhancement with High-Quality Guidance", TNNLS 2023.

    An encoder turns a clean image of something else into a code, which sets the statistics of
    the enhancer's decoder. In use, the running mean of those codes guides. The paper's joint
    training with a downstream task is left out.

    Args:
        width: Channels at full size, in the enhancer and in the guidance encoder.
        discriminator_width: Channels of the discriminator's first convolution.
        working_size: See `Restorer`.

    Example:
        >>> model = HQGNet()
        >>> model.compile()
        >>> model.fit(shr_tf.data.load_pairs("SD1", augment=model.augmentation), epochs=10)
    """

    size_multiple = 2**LEVELS
    batch_size = 1
    augmentation = Augmentation(unpaired=True)

    def __init__(
        self,
        width: int = 64,
        discriminator_width: int = 64,
        working_size: int = 512,
        **kwargs: Any,
    ) -> None:
        options = {"width": width, "discriminator_width": discriminator_width}
        super().__init__(Enhancer(width), working_size, list(LOSS_WEIGHTS), options, **kwargs)
        self.guidance_encoder = build_guidance_encoder(width)
        self.discriminator = build_patch_gan(discriminator_width, "discriminator")

    def default_optimizer(self) -> keras.Optimizer:
        return keras.optimizers.Adam(1e-4)

    def loss_terms(
        self, glare: Tensor, target: dict[str, Tensor], outputs: dict[str, Tensor], training: bool
    ) -> dict[str, Tensor]:
        clean = target.get("unpaired", target["image"])
        code = self.guidance_encoder(clean)
        if "unpaired" not in target:
            # No image may be guided by its own target, and one alone has no neighbour's.
            alone = ops.equal(ops.shape(glare)[0], 1)
            usual = ops.cast(self.network.usual_code, code.dtype)
            guide = ops.where(alone, usual, ops.roll(code, 1, axis=0))
        else:
            guide = code
        result = scaling.run_padded(
            ops, lambda padded: self.network(padded, guide), glare, self.size_multiple
        )["image"]

        # Each encoder judges the result: by the input's content, and by the guide's quality.
        before, after = (call_frozen(self.network.encoder, image) for image in (glare, result))
        terms = {
            "wavelet": wavelet_loss(glare, result),
            "content": sum(map(_distance, before, after, strict=True)),
            "guidance": _distance(guide, call_frozen(self.guidance_encoder, result)),
        }
        terms["adversarial"], terms["discriminator"] = least_squares_game(
            self.discriminator, clean, result
        )
        if training:
            self.network.remember(code)
        return {name: LOSS_WEIGHTS[name] * term for name, term in terms.items()}


class Enhancer(keras.Layer):
    """From an image and a guide's code to the clean image. The code defaults to the usual one."""

    def __init__(self, width: int) -> None:
        super().__init__(autocast=False, name="enhancer")
        self.encoder = build_encoder(width, LEVELS + 1)
        self.decoder = build_decoder(width)
        self.usual_code = self.add_weight(
            (1, GUIDE_CODE),
            "zeros",
            trainable=False,
            autocast=False,
            aggregation="only_first_replica",
            name="usual_code",
        )
        self.built = True

    def call(self, image: Tensor, code: Tensor | None = None) -> dict[str, Tensor]:
        if code is None:
            code = ops.broadcast_to(self.usual_code, (ops.shape(image)[0], GUIDE_CODE))
        return self.decoder([image, code, *self.encoder(image)])

    def remember(self, code: Tensor) -> None:
        mean = ops.stop_gradient(ops.mean(ops.cast(code, "float32"), axis=0, keepdims=True))
        self.usual_code.assign(CODE_MOMENTUM * self.usual_code + (1 - CODE_MOMENTUM) * mean)


def build_encoder(width: int, blocks: int) -> keras.Model:
    """From an image to the maps of each residual block. All but the first follow a pooling."""
    image = keras.Input((None, None, 3))
    maps = [_residual_block(layers.Rescaling(2, -1)(image), width, "block0")]
    for level in range(1, blocks):
        pooled = layers.AveragePooling2D(2, padding="same")(maps[-1])
        maps.append(_residual_block(pooled, width << level, f"block{level}"))
    return keras.Model(image, maps, name="encoder")


def build_guidance_encoder(width: int) -> keras.Model:
    image = keras.Input((None, None, 3))
    code = _summarise(build_encoder(width, LEVELS)(image)[-1], GUIDE_CODE)
    return keras.Model(image, code, name="guidance_encoder")


def build_decoder(width: int) -> keras.Model:
    image, guide = keras.Input((None, None, 3)), keras.Input((GUIDE_CODE,))
    maps = [keras.Input((None, None, width << level)) for level in range(LEVELS + 1)]
    code = layers.Concatenate()([guide, _summarise(maps[-1], IMAGE_CODE)])
    x = _variational_block(maps[-1], code, f"guided{LEVELS}")
    for level in reversed(range(LEVELS)):
        x = layers.Concatenate()([layers.UpSampling2D()(x), maps[level]])
        x = _residual_block(x, width << level, f"up{level}")
        x = _variational_block(x, code, f"guided{level}")
    return keras.Model([image, guide, *maps], changed(image, x, 1), name="decoder")


def _variational_block(x: Tensor, code: Tensor, name: str) -> Tensor:
    """The paper's variational information normalisation."""
    guided = ops.leaky_relu(GuidedNorm(name=f"{name}_norm")(x, code), 0.2)
    return x + layers.Conv2D(x.shape[-1], 3, padding="same", name=name)(guided)


def _residual_block(x: Tensor, filters: int, name: str) -> Tensor:
    y = layers.Conv2D(filters, 3, padding="same", activation="leaky_relu", name=f"{name}_conv1")(x)
    y = layers.Conv2D(filters, 3, padding="same", name=f"{name}_conv2")(y)
    return y + layers.Conv2D(filters, 1, use_bias=False, name=f"{name}_shortcut")(x)


def _summarise(maps: Tensor, length: int) -> Tensor:
    return layers.Dense(length)(layers.GlobalAveragePooling2D()(ops.leaky_relu(maps, 0.2)))


def _distance(fixed: Tensor, moving: Tensor) -> Tensor:
    return ops.cast(mean_absolute_error(ops.stop_gradient(fixed), moving), "float32")
