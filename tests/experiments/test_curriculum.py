"""The stream of pairs that the bundled model trains on."""

from itertools import islice
from unittest import mock

import numpy as np
from curriculum.crumpled import crumpled
from curriculum.edits import edit
from curriculum.ink import glossy_ink
from curriculum.library import Library
from curriculum.lifted import lifted
from curriculum.mix import ROTA, SIZES, chunks
from curriculum.outdoors import outdoors
from curriculum.spreads import spread
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from shr_tf.images import find_images


def test_chunks_hold_pairs_with_and_without_glare_that_only_brightens(documents):
    photos, glossy = (find_images(documents / "train" / name) for name in ("target", "input"))
    library = Library(scans=photos, photos=photos, scenery=photos, glossy=glossy)
    with mock.patch("cv2.setNumThreads"):
        made = list(islice(chunks(library, seed=0, worker=0), 2 * len(ROTA)))
    for kind, chunk in made:
        assert chunk.shape == ((512 // SIZES[kind]) ** 2, SIZES[kind], SIZES[kind], 6)
    rises = [np.mean(pair[..., :3]) - np.mean(pair[..., 3:]) for _, chunk in made for pair in chunk]
    assert min(rises) > -0.1 and 0 in rises and np.mean(rises) > 1


def test_an_edit_treats_both_shots_alike():
    shot = np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)
    edited = [edit(np.random.default_rng(seed), [shot, shot.copy()]) for seed in range(40)]
    assert all(np.array_equal(*pair) for pair in edited)
    assert sum(not np.array_equal(pair[0], shot) for pair in edited) > 20


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.sampled_from([128, 256]))
def test_scenes_need_no_photos_and_only_add_light(seed, size):
    rng, nothing = np.random.default_rng(seed), Library()
    for scene in (crumpled(rng, size, nothing), spread(rng, size, nothing), glossy_ink(rng, size)):
        assert scene.clean.shape == scene.specular.shape == (size, size, 3)
        assert scene.clean.dtype == scene.specular.dtype == np.float32
        assert np.isfinite(scene.clean).all() and scene.specular.min() >= 0
    assert np.isfinite(outdoors(rng, size, nothing)).all()


def test_a_lifted_highlight_lands_where_it_was_on_the_dull_photo(tmp_path):
    marked = np.indices((200, 200)).sum(axis=0) // 40 % 2 == 0
    for folder, level in (("input", 250), ("target", 120)):
        (tmp_path / folder).mkdir()
        Image.fromarray(np.where(marked, level, 40).astype(np.uint8)).save(
            tmp_path / folder / "a.png"
        )
    for seed in range(5):
        scene = lifted(np.random.default_rng(seed), 64, tmp_path / "input" / "a.png")
        assert np.corrcoef(scene.clean[..., 1].ravel(), scene.specular[..., 1].ravel())[0, 1] > 0.95
