"""The stream of pairs that the bundled model trains on."""

from unittest import mock

import numpy as np
import pytest
from curriculum.edits import edit
from curriculum.mix import ROTA, SIZES, find_assets, produce_chunks


def test_chunks_hold_pairs_with_and_without_glare_that_only_brightens(documents):
    chunks = []

    def put(item):
        kind, chunk = item
        assert chunk.shape == ((512 // SIZES[kind]) ** 2, SIZES[kind], SIZES[kind], 6)
        chunks.append(chunk)
        if len(chunks) == 2 * len(ROTA):
            raise InterruptedError

    folders = [documents / "train" / "target"]
    with pytest.raises(InterruptedError), mock.patch("cv2.setNumThreads"):
        produce_chunks(
            mock.Mock(put=put),
            find_assets(folders, folders, None, documents / "train"),
            seed=0,
            worker=0,
        )
    rises = [np.mean(pair[..., :3]) - np.mean(pair[..., 3:]) for chunk in chunks for pair in chunk]
    assert min(rises) > -0.1 and 0 in rises and np.mean(rises) > 1


def test_an_edit_treats_both_shots_alike():
    shot = np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)
    edited = [edit(np.random.default_rng(seed), [shot, shot.copy()]) for seed in range(40)]
    assert all(np.array_equal(*pair) for pair in edited)
    assert sum(not np.array_equal(pair[0], shot) for pair in edited) > 20
