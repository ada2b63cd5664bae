import keras
import numpy as np
import pytest
import tensorflow as tf

from shr_tf.layers.self_attention import SelfAttention
from shr_tf.models import AttGAN

rng = np.random.default_rng(0)
GLARE, CLEAN = rng.random((2, 2, 32, 32, 3), np.float32)
MASK = (rng.random((2, 32, 32, 1)) > 0.5).astype(np.float32)


@pytest.fixture(scope="module")
def model():
    """With no layer left at zero, so that every gradient is live."""
    model = AttGAN(width=2, discriminator_width=2)
    model.set_weights([w + rng.normal(0, 0.05, w.shape) for w in model.get_weights()])
    model.compile()
    return model


def test_one_loss_gives_each_player_the_gradient_of_its_own(model):
    generator, discriminator = (
        model.network.trainable_weights,
        model.discriminator.trainable_weights,
    )
    with tf.GradientTape(persistent=True) as tape:
        joint = model.compute_loss(GLARE, {"image": CLEAN, "mask": MASK}, None, training=False)

        outputs = model.separate(GLARE)
        fake = outputs["image"] * 2 - 1  # The published weights are for images in -1..1.
        down, across = tf.image.image_gradients(fake)
        variation = tf.reduce_mean(abs(down[:, :-1])) + tf.reduce_mean(abs(across[:, :, :-1]))
        fake_scores = model.discriminator(outputs["image"])
        generator_loss = (
            10 * tf.reduce_mean(abs(outputs["mask"] - MASK))
            + 5 * tf.reduce_mean(abs(fake - (CLEAN * 2 - 1)))
            + 0.1 * variation
            - 0.01 * tf.reduce_mean(fake_scores)
        )
        real_scores = model.discriminator(CLEAN)
        hinge = keras.losses.Hinge()
        discriminator_loss = hinge(tf.ones_like(real_scores), real_scores)
        discriminator_loss += hinge(-tf.ones_like(fake_scores), fake_scores)

    for weights, own_loss in ((generator, generator_loss), (discriminator, discriminator_loss)):
        gradients = zip(
            tape.gradient(joint, weights), tape.gradient(own_loss, weights), strict=True
        )
        for ours, expected in gradients:
            np.testing.assert_allclose(ours, expected, rtol=1e-3, atol=1e-6)


def test_the_papers_sizes():
    model = AttGAN()
    assert model.discriminator.count_params() == pytest.approx(5.9e6, rel=0.01)
    scores = model.discriminator(np.zeros((1, 64, 96, 3), np.float32))
    assert scores.shape == (1, 2, 3, 256)


def test_attention_and_discriminator_switch_off(model):
    def has_attention(model):
        return any(isinstance(x, SelfAttention) for x in model.network.get_layer("remover").layers)

    bare = AttGAN(width=2, attention=False, discriminator=False)
    assert has_attention(model) and not has_attention(bare)
    assert len(bare.weights) == len(bare.network.weights)


def test_plain_arrays_train_with_a_users_own_loss_and_metrics():
    model = AttGAN(width=1, attention=False, discriminator=False)
    model.compile(loss="mse", metrics=["mae"])
    logs = model.evaluate(GLARE, CLEAN, return_dict=True, verbose=0)
    # A new model changes nothing.
    assert logs["loss"] == pytest.approx(np.mean((GLARE - CLEAN) ** 2), 1e-5)
    assert logs["mae"] == pytest.approx(np.mean(np.abs(GLARE - CLEAN)), 1e-5)


def test_a_missing_mask_is_derived(model):
    clean = np.full_like(CLEAN, 0.4)
    glare = clean + 0.5 * MASK
    derived = model.compute_loss(glare, clean, None, training=False)
    given = model.compute_loss(glare, {"image": clean, "mask": MASK}, None, training=False)
    assert float(derived) == float(given)
