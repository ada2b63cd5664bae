"""The loss that the bundled model trains on."""

from keras import KerasTensor as Tensor
from keras import ops, tree

from shr_tf.models import Compact


class EdgeMindedCompact(Compact):
    """Weighs edges more than `Compact` does, at two scales.

    Under strong glare the paper's tone is a guess, and its error drowns that of the print. The
    fine scale speaks for the print, and the coarse one against rings and the rims of patches.
    """

    def loss_terms(
        self, glare: Tensor, target: dict[str, Tensor], outputs: dict[str, Tensor], training: bool
    ) -> dict[str, Tensor]:
        images = glare, target, outputs
        small = tree.map_structure(lambda image: ops.average_pool(image, 4, strides=4), images)
        fine = super().loss_terms(glare, target, outputs, training)
        coarse = super().loss_terms(small[0], small[1], small[2], training)
        return {**fine, "detail": 4 * fine["detail"] + 3 * coarse["detail"]}
