"""Smooth fields over an image, fitted by penalised least squares (P-splines)."""

import numpy as np

from shr_tf.fusion.maps import resize

STRIDE = 4  # Evidence is pooled over this many pixels a side before a fit.


class Spline:
    """Cubic B-splines on a grid with `cells` cells along the image's longer side.

    Bending is penalised, so a field follows its evidence where there is some, and carries on
    like a stiff sheet where there is none: under glare, or on blank paper.
    """

    def __init__(self, shape: tuple[int, ...], cells: int) -> None:
        self.shape = shape[:2]
        self.pooled_shape = tuple(-(-side // STRIDE) for side in self.shape)
        self._cells = [max(round(cells * side / max(self.shape)), 1) for side in self.shape]
        self._rows, self._columns = map(_basis, self.pooled_shape, self._cells, strict=True)
        self._bending = _bending(*(count + 3 for count in self._cells))

    def pool(self, values: np.ndarray) -> np.ndarray:
        return resize(values, self.pooled_shape)

    def fit(self, weights: np.ndarray, pulls: np.ndarray, stiffness: float) -> np.ndarray:
        """Coefficients of the field f of n components that minimises f'Wf - 2f'p and bending.

        `weights` is (n, n, *pooled_shape) and `pulls` is (n, *pooled_shape). To approach a
        target t, pass p = Wt. `stiffness` is relative to a cell full of unit weights.
        """
        cell_area = np.prod(self.pooled_shape) / np.prod(self._cells)
        normal = np.block([[self._gram(weight) for weight in row] for row in weights])
        normal += np.kron(np.eye(len(pulls)), self._bending * stiffness * cell_area)
        right = self._rows.T @ pulls @ self._columns
        return np.linalg.solve(normal, right.ravel()).reshape(right.shape)

    def pooled(self, coefficients: np.ndarray) -> np.ndarray:
        """The field as (n, *pooled_shape)."""
        return (self._rows @ coefficients @ self._columns.T).astype(np.float32)

    def full(self, coefficients: np.ndarray) -> np.ndarray:
        """The field as (height, width, n)."""
        rows, columns = map(_basis, self.shape, self._cells, strict=True)
        return np.dstack(list((rows @ coefficients @ columns.T).astype(np.float32)))

    def _gram(self, weight: np.ndarray) -> np.ndarray:
        # The basis is separable, so the design matrix of pixels by coefficients is never formed.
        rows, columns = (b[:, :, None] * b[:, None, :] for b in (self._rows, self._columns))
        gram = np.tensordot(rows, np.tensordot(weight, columns, 1), (0, 0))
        return gram.transpose(0, 2, 1, 3).reshape(self._bending.shape)


def _basis(length: int, cells: int) -> np.ndarray:
    positions = (np.arange(length) + 0.5) * cells / length
    distance = np.abs(positions[:, None] - np.arange(-1, cells + 2))
    return (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6


def _bending(rows: int, columns: int) -> np.ndarray:
    def energy(down: int, across: int) -> np.ndarray:
        a, b = np.diff(np.eye(rows), down, axis=0), np.diff(np.eye(columns), across, axis=0)
        return np.kron(a.T @ a, b.T @ b)

    # A little tension levels the field far from all evidence, and keeps the system solvable.
    tension = 0.02 * (energy(1, 0) + energy(0, 1)) + 1e-6 * energy(0, 0)
    return energy(2, 0) + 2 * energy(1, 1) + energy(0, 2) + tension
