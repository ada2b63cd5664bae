"""The models. Importing this package lets `keras.saving.load_model` open their files."""

from shr_tf.models.attgan import AttGAN
from shr_tf.models.compact import Compact
from shr_tf.models.dhan import DHAN
from shr_tf.models.loading import load_model
from shr_tf.models.registry import ARCHITECTURES, create_model
from shr_tf.models.restorer import Restorer

__all__ = ["ARCHITECTURES", "DHAN", "AttGAN", "Compact", "Restorer", "create_model", "load_model"]
