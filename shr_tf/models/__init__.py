"""The models. Importing this package lets `keras.saving.load_model` open their files."""

from shr_tf.models.attgan import AttGAN
from shr_tf.models.compact import Compact
from shr_tf.models.compact_v2 import CompactV2
from shr_tf.models.cyclegan import CycleGAN
from shr_tf.models.dhan import DHAN
from shr_tf.models.hqgnet import HQGNet
from shr_tf.models.loading import load_model
from shr_tf.models.registry import ARCHITECTURES, create_model
from shr_tf.models.restorer import Restorer
from shr_tf.models.unet import UNet

__all__ = [
    "ARCHITECTURES",
    "DHAN",
    "AttGAN",
    "Compact",
    "CompactV2",
    "CycleGAN",
    "HQGNet",
    "Restorer",
    "UNet",
    "create_model",
    "load_model",
]
