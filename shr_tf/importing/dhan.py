"""The DHAN-SHR authors' checkpoint as a Keras model."""

from pathlib import Path

import keras
import numpy as np

from shr_tf.errors import ShrError
from shr_tf.importing.torch_checkpoint import read_state_dict
from shr_tf.layers.channel_attention import ChannelAttention
from shr_tf.layers.dual_blocks import GlobalDualBlock, LocalDualBlock
from shr_tf.layers.feature_layer import Projections
from shr_tf.layers.frequency import FrequencyProcessor
from shr_tf.layers.global_attention import GlobalPixelAttention
from shr_tf.layers.transformers import (
    DeviationNorm,
    GatedFeedForward,
    Transformer,
    WindowTransformer,
)
from shr_tf.layers.window_attention import ChannelWindowAttention
from shr_tf.models.dhan import DHAN

DEPTH = 2
UNUSED = "sfp.reduce_chan_ref.weight"  # The authors' network makes this layer, and never calls it.

# Their names for our layers.
CONVOLUTIONS = {
    "embed": "patch_embed.proj",
    "down1": "down1_2.body.1",
    "down2": "down2_3.body.1",
    "join3": "reduce_chan_level3",
    "up2": "up3_2.body.0",
    "join2": "reduce_chan_level2",
    "up1": "up2_1.body.0",
    "join1": "reduce_chan_level1",
    "change": "output",
}
STAGES = {
    **{f"{half}{n}": f"{half}_level{n}" for half in ("encoder", "decoder") for n in (1, 2, 3)},
    "middle": "bottleneck",
    "refine": "refinement",
}

Weights = dict[str, keras.Variable]


def import_dhan(path: str | Path) -> DHAN:
    """The model in one of the authors' `.pth` files, in the released layout and at its width."""
    state = read_state_dict(Path(path))
    try:
        return _load({name.removeprefix("module."): array for name, array in state.items()})
    except ShrError as error:
        raise ShrError(f"{path} is not a usable DHAN-SHR checkpoint: {error}") from error


def _load(state: dict[str, np.ndarray]) -> DHAN:
    model = DHAN(_width(state), DEPTH, layout="released")
    weights = checkpoint_names(model)
    if missing := weights.keys() - state.keys():
        raise ShrError(f"it lacks {min(missing)}")
    if extra := state.keys() - weights.keys() - {UNUSED}:
        raise ShrError(f"the network has no place for {min(extra)}")
    for name, variable in weights.items():
        # PyTorch orders a kernel (outputs, inputs, rows, columns).
        array = state[name].transpose(2, 3, 1, 0) if state[name].ndim == 4 else state[name].T
        if array.squeeze().shape != tuple(side for side in variable.shape if side != 1):
            raise ShrError(f"{name} has the wrong shape, {state[name].shape}")
        if not np.isfinite(array).all():
            raise ShrError(f"{name} has values that are not finite")
        variable.assign(array.reshape(variable.shape).astype(np.float32))
    return model


def _width(state: dict[str, np.ndarray]) -> int:
    # Read off the largest kernel, so that a small file cannot ask for a huge model.
    name = f"sfp.{CONVOLUTIONS['down2']}.weight"
    if name not in state:
        raise ShrError(f"it lacks {name}")
    width = len(np.atleast_1d(state[name])) // 4
    if state[name].shape != (4 * width, 8 * width, 3, 3):
        raise ShrError(f"{name} has the wrong shape, {state[name].shape}")
    return width


def checkpoint_names(model: DHAN) -> Weights:
    """Each weight of a model without ablations, under its name in the authors' checkpoint."""
    layer = model.network.get_layer
    weights = {f"sfp.{theirs}.weight": layer(ours).kernel for ours, theirs in CONVOLUTIONS.items()}
    for ours, theirs in STAGES.items():
        for index in range(DEPTH):
            weights |= _under({f"sfp.{theirs}.{index}": layer(f"{ours}_{index}")})
    return weights


def _under(parts: dict[str, keras.Layer]) -> Weights:
    return {
        f"{prefix}.{name}": variable
        for prefix, part in parts.items()
        for name, variable in _names(part).items()
    }


def _names(layer: keras.Layer) -> Weights:
    if isinstance(layer, LocalDualBlock):
        return {"alpha": layer.share} | _under({"pixel": layer.pixel, "channel": layer.channel})
    if isinstance(layer, GlobalDualBlock):
        return {"belta": layer.share} | _under({"pixel": layer.pixel, "csa": layer.channel})
    if isinstance(layer, Transformer):
        parts = {"norm1": layer.attention_norm, "attn": layer.attention}
        parts |= {"norm2": layer.feed_norm, "ffn": layer.feed_forward}
        if isinstance(layer, WindowTransformer):
            parts |= {"norm3": layer.guide_norm, "fp": layer.guide}
        return _under(parts)
    if isinstance(layer, DeviationNorm):
        return {"body.weight": layer.scale}
    if isinstance(layer, FrequencyProcessor):
        return _frequency_names(layer)
    return {"project_out.weight": layer.project} | _projection_names(layer)


def _projection_names(layer: keras.Layer) -> Weights:
    def pair(part: Projections, pointwise: str, depthwise: str) -> Weights:
        return {f"{pointwise}.weight": part.pointwise, f"{depthwise}.weight": part.depthwise}

    if isinstance(layer, GatedFeedForward):
        return pair(layer.expand, "project_in", "dwconv")
    if isinstance(layer, ChannelAttention):
        return pair(layer.qkv, "qkv_conv", "qkv_dwconv")
    if isinstance(layer, GlobalPixelAttention):
        return pair(layer.qkv, "qkv", "qkv_dwconv")
    names = pair(layer.qk, "qk_conv", "qk_dwconv") | pair(layer.v, "v_conv", "v_dwconv")
    names |= pair(layer.shifted_qkv, "qkv_conv1", "qkv_dwconv1")
    names["project_out1.weight"] = layer.shifted_project
    if isinstance(layer, ChannelWindowAttention):
        names["temperature"] = layer.temperature
    return names


def _frequency_names(layer: FrequencyProcessor) -> Weights:
    dense = {"conv_f1": layer.mix, "identity1": layer.bypass, "identity2": layer.residual}
    dense |= {"fuse": layer.fuse} | {f"map.net.{2 * n}": pair for n, pair in enumerate(layer.mlp)}
    names = {"tone.conv.weight": layer.tone}
    for name, (kernel, bias) in dense.items():
        names |= {f"{name}.weight": kernel, f"{name}.bias": bias}
    return names
