"""Muon (Jordan et al., 2024) for convolutions. Keras's applies to dense layers only."""

import keras
from keras import KerasTensor as Tensor
from keras import ops


class ConvMuon(keras.optimizers.Muon):
    """Orthogonalises each inner kernel's update, as a matrix with one column a filter."""

    def _should_use_adamw(self, variable: keras.Variable) -> bool:
        return len(variable.shape) != 4 or any(name in variable.path for name in ("stem", "head"))

    def zeropower_via_newtonschulz5(self, x: Tensor, steps: int) -> Tensor:
        # The iteration is rough by design, so mixed precision will do.
        dtype = keras.config.dtype_policy().compute_dtype
        matrix = ops.cast(ops.reshape(x, (-1, x.shape[-1])), dtype)
        matrix = ops.cast(super().zeropower_via_newtonschulz5(matrix, steps), x.dtype)
        return ops.reshape(super().lr_adjust(matrix), x.shape)

    def lr_adjust(self, x: Tensor) -> Tensor:
        return x  # Done above, while the update was a matrix.
