import keras
import numpy as np
import pytest
import tensorflow as tf
from skimage.metrics import structural_similarity

from shr_tf.errors import ShrError
from shr_tf.models.dhan import DHAN

# Each switch, and a fragment of the paths of the weights that go with it.
ABLATIONS = {
    "pixel_windows": "coder1_0/pixel/",
    "channel_windows": "coder1_0/channel/",
    "channel_blocks": ("coder2_", "coder3_", "refine_"),
    "global_pixels": "middle_0/pixel/",
    "frequency": "/guide/",
}


def glare_pairs(count, seed, size=16):
    """Smooth colours, and the same under a white spot."""
    rng = np.random.default_rng(seed)
    clean = np.asarray(tf.image.resize(rng.uniform(0, 0.6, (count, 2, 2, 3)), (size, size)))
    y, x = np.mgrid[:size, :size][:, None] - rng.uniform(0, size, (2, count, 1, 1))
    return clean + 0.4 * np.exp(-(x**2 + y**2) / 40)[..., None].astype(np.float32), clean


def gradients(model, glare, clean):
    with tf.GradientTape() as tape:
        outputs = model.separate(glare, training=True)
        loss = sum(model.loss_terms(glare, {"image": clean}, outputs, True).values())
    found = tape.gradient(loss, model.trainable_weights)
    return {w.path: np.asarray(g) for w, g in zip(model.trainable_weights, found, strict=True)}


@pytest.fixture(scope="module")
def small():
    keras.utils.set_random_seed(0)
    return DHAN(4, depth=1)


def test_the_default_has_the_papers_parameters():
    never_called = 72 * 36  # A layer in the authors' network, which ours leaves out.
    assert DHAN().count_params() == 4_539_506 - never_called


def test_every_weight_gets_a_gradient_and_recomputing_does_not_change_it(small):
    keeping = DHAN(4, depth=1, recompute=False)
    keeping.network.set_weights(small.network.get_weights())
    pairs = glare_pairs(2, seed=0)
    recomputed, kept = gradients(small, *pairs), gradients(keeping, *pairs)
    assert len(kept) == len(keeping.network.weights)
    for path, gradient in kept.items():
        largest = np.abs(gradient).max()
        assert 0 < largest < np.inf, path
        np.testing.assert_allclose(recomputed[path], gradient, atol=1e-3 * largest, err_msg=path)


def test_the_loss_is_squared_error_and_ssim(small):
    glare, clean = glare_pairs(1, seed=0)
    terms = small.loss_terms(glare, {"image": clean}, {"image": glare}, True)
    similarity = structural_similarity(
        glare[0],
        clean[0],
        data_range=1,
        channel_axis=-1,
        gaussian_weights=True,
        use_sample_covariance=False,
    )
    expected = np.mean((glare - clean) ** 2) + 0.4 * (1 - similarity)
    assert float(sum(terms.values())) == pytest.approx(expected, abs=1e-5)


def test_training_lowers_the_error_on_held_out_pairs():
    keras.utils.set_random_seed(0)
    model = DHAN(4, depth=1, channel_blocks=False, recompute=False)
    glare, clean = glare_pairs(16, seed=1)
    untrained = np.mean((model(glare) - clean) ** 2)
    optimizer = keras.optimizers.Adam(3e-3)
    optimizer.build(model.trainable_weights)  # Or the step is traced twice.
    model.compile(optimizer)
    model.fit(*glare_pairs(480, seed=2), batch_size=4, verbose=0)
    trained = np.mean((model(glare) - clean) ** 2)
    assert trained < 0.5 * min(untrained, np.mean((glare - clean) ** 2))


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_stays_finite_and_near_float32(small, policy):
    keras.config.set_dtype_policy(policy)
    try:
        model = DHAN(4, depth=1)
    finally:
        keras.config.set_dtype_policy("float32")
    model.network.set_weights(small.network.get_weights())
    glare, clean = glare_pairs(2, seed=0)
    glare[0] = 0  # Black has no length to scale to one.
    np.testing.assert_allclose(model(glare), small(glare), atol=0.05)
    assert all(np.isfinite(gradient).all() for gradient in gradients(model, glare, clean).values())


@pytest.mark.parametrize("switch", ABLATIONS)
def test_an_ablation_removes_its_part_and_nothing_else(small, switch):
    fragments = np.atleast_1d(ABLATIONS[switch]).tolist()
    if switch.endswith(("windows", "pixels")):  # A lone branch has no share.
        fragments.append(fragments[0].split("/")[0] + "/share")
    weights = small.network.weights
    removed = sum(np.prod(w.shape) for w in weights if any(part in w.path for part in fragments))
    model = DHAN.from_config(DHAN(4, depth=1, **{switch: False}).get_config())
    assert 0 < removed == small.count_params() - model.count_params()
    assert np.isfinite(model(glare_pairs(1, seed=0, size=9)[0])).all()


def test_a_single_pixel_goes_through(small):
    result = small(np.full((1, 1, 1, 3), 0.5, np.float32))
    assert result.shape == (1, 1, 1, 3)
    assert np.isfinite(result).all()


@pytest.mark.parametrize("options", [{"width": 7}, {"width": 0}, {"depth": 0}, {"layout": "new"}])
def test_a_bad_option_is_named(options):
    ((name, value),) = options.items()
    with pytest.raises(ShrError, match=f"{name} must .* got {value!r}"):
        DHAN(**options)
