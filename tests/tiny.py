"""A model that traces in a moment, for tests of the code that trains any model."""

import keras
from keras import ops

from shr_tf.models import Restorer


@keras.saving.register_keras_serializable("tests")
class Tiny(Restorer):
    batch_size = 2

    def __init__(self, width=4, working_size=32, **kwargs):
        glare = keras.Input((None, None, 3))
        x = keras.layers.Conv2D(width, 3, padding="same", use_bias=False)(glare)
        x = keras.layers.BatchNormalization(momentum=0.5)(x)
        network = keras.Model(glare, {"image": glare + 0.1 * keras.layers.Conv2D(3, 1)(x)})
        super().__init__(network, working_size, ["pixel"], {"width": width}, **kwargs)

    def default_optimizer(self):
        return keras.optimizers.Adam(1e-2)

    def loss_terms(self, glare, target, outputs, training):
        return {"pixel": ops.mean(ops.square(outputs["image"] - target["image"]))}
