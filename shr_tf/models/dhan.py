"""DHAN-SHR: a U-shaped transformer with attention over pixels, channels and frequencies."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from shr_tf.data.augmentation import Augmentation
from shr_tf.errors import ShrError
from shr_tf.layers.dual_blocks import GlobalDualBlock, LocalDualBlock
from shr_tf.layers.feature_layer import Layout, check_layout
from shr_tf.layers.resampling import ShuffleDown, ShuffleUp
from shr_tf.layers.transformers import (
    ChannelTransformer,
    ChannelWindowTransformer,
    PixelWindowTransformer,
)
from shr_tf.losses.structural import structural_dissimilarity
from shr_tf.models.restorer import Restorer

STRUCTURE_WEIGHT = 0.4

Block = Callable[..., keras.Layer] | None  # What makes a stage's blocks; None leaves them out.


@keras.saving.register_keras_serializable("shr_tf")
class DHAN(Restorer):
    """The Dual-Hybrid Attention Network (Guo et al., ACM Multimedia 2024, arXiv 2407.12255).

    Args:
        width: Channels at full size. An even number.
        depth: Blocks in each stage.
        layout: `"paper"`, or `"released"` to compute what the authors' code does, as their
            weights need. `shr import` chooses that.
        pixel_windows: Whether local blocks have their pixel-window transformer. This switch and
            the next four are the paper's ablations.
        channel_windows: Whether local blocks have their channel-window transformer.
        channel_blocks: Whether the stages of channel transformers are there.
        global_pixels: Whether global blocks have their pixel transformer.
        frequency: Whether frequency processors guide the window attentions.
        recompute: Whether training runs each transformer again for its gradient, to save memory.
        working_size: See `Restorer`.

    Example:
        >>> model = DHAN()
        >>> model.compile()
        >>> model.fit(shr_tf.data.load_pairs("SHIQ", split="train"), epochs=100)
    """

    batch_size = 4
    augmentation = Augmentation(flips=True, quarter_turns=True, resized_crops=True, mixup_alpha=0.2)

    def __init__(
        self,
        width: int = 36,
        depth: int = 2,
        layout: Layout = "paper",
        pixel_windows: bool = True,
        channel_windows: bool = True,
        channel_blocks: bool = True,
        global_pixels: bool = True,
        frequency: bool = True,
        recompute: bool = True,
        working_size: int = 512,
        **kwargs: Any,
    ) -> None:
        if width < 2 or width % 2:
            raise ShrError(f"width must be an even number from 2 up, got {width}")
        if depth < 1:
            raise ShrError(f"depth must be at least 1, got {depth}")
        local = {
            (True, True): LocalDualBlock,
            (True, False): PixelWindowTransformer,
            (False, True): ChannelWindowTransformer,
        }.get((pixel_windows, channel_windows))
        guidance: dict[str, Any] = {"layout": check_layout(layout), "frequency": frequency}
        channel = partial(ChannelTransformer, recompute=recompute)
        network = build_network(
            width,
            depth,
            local=local and partial(local, **guidance, recompute=recompute),
            channel=channel if channel_blocks else None,
            middle=partial(GlobalDualBlock, recompute=recompute) if global_pixels else channel,
        )
        options = {
            "width": width,
            "depth": depth,
            "pixel_windows": pixel_windows,
            "channel_windows": channel_windows,
            "channel_blocks": channel_blocks,
            "global_pixels": global_pixels,
            "recompute": recompute,
            **guidance,
        }
        super().__init__(network, working_size, ["pixel", "structure"], options, **kwargs)

    def default_optimizer(self) -> keras.Optimizer:
        return keras.optimizers.AdamW(2e-4, weight_decay=0.01, epsilon=1e-8)

    def loss_terms(
        self, glare: Tensor, target: dict[str, Tensor], outputs: dict[str, Tensor], training: bool
    ) -> dict[str, Tensor]:
        clean, result = target["image"], outputs["image"]
        return {
            "pixel": ops.mean(ops.square(result - clean)),
            "structure": STRUCTURE_WEIGHT * structural_dissimilarity(clean, result),
        }


def build_network(
    width: int, depth: int, local: Block, channel: Block, middle: Block
) -> keras.Model:
    """The U shape, with one kind of block at full size, one below, and one in the middle."""

    def stage(x: Tensor, block: Block, name: str) -> Tensor:
        for index in range(depth):
            x = block(name=f"{name}_{index}")(x) if block else x
        return x

    def join(skip: Tensor, x: Tensor, name: str) -> Tensor:
        return _conv(layers.Concatenate()([skip, x]), skip.shape[-1], 1, name)

    glare = keras.Input((None, None, 3), name="image")
    level1 = stage(_conv(glare, width, 3, "embed"), local, "encoder1")
    level2 = stage(ShuffleDown(name="down1")(level1), channel, "encoder2")
    level3 = stage(ShuffleDown(name="down2")(level2), channel, "encoder3")
    x = stage(level3, middle, "middle")
    x = stage(join(level3, x, "join3"), channel, "decoder3")
    x = stage(join(level2, ShuffleUp(name="up2")(x, level2), "join2"), channel, "decoder2")
    x = stage(join(level1, ShuffleUp(name="up1")(x, level1), "join1"), local, "decoder1")
    change = _conv(stage(x, channel, "refine"), 3, 1, "change")
    clean = layers.Add(dtype="float32")([glare, change])
    return keras.Model(glare, {"image": clean}, name="dhan")


def _conv(x: Tensor, filters: int, kernel_size: int, name: str) -> Tensor:
    as_pytorch = keras.initializers.VarianceScaling(1 / 3, distribution="uniform")
    return layers.Conv2D(
        filters,
        kernel_size,
        padding="same",
        use_bias=False,
        kernel_initializer=as_pytorch,
        name=name,
    )(x)
