"""Changing a large picture in place, a tile at a time, on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def for_each_tile(
    pixels: np.ndarray,
    shape: tuple[int, int],
    change: Callable[[np.ndarray, np.ndarray, np.ndarray], None],
) -> None:
    """Call `change` with a view of each tile of `shape`, and its rows' and columns' numbers."""

    def change_tile(corner: tuple[int, int]) -> None:
        top, left = corner
        tile = pixels[top : top + shape[0], left : left + shape[1]]
        change(tile, top + np.arange(tile.shape[0]), left + np.arange(tile.shape[1]))

    height, width = pixels.shape[:2]
    corners = [(y, x) for y in range(0, height, shape[0]) for x in range(0, width, shape[1])]
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        list(pool.map(change_tile, corners))
