"""The server's loop and step, against TFF's aggregators and optimisers."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from federated.aggregation import WeightedMean
from federated.engines import Total
from federated.federation import Federation
from federated.optimizers import ADAM_BETA_2, ADAM_EPSILON
from federated.plan import Plan
from federated.rounds import run_rounds
from federated.server import Server
from federated.vectors import clip
from shr_tf.errors import ShrError
from shr_tf.training.recipe import Recipe, Start
from tests.federated.stand_ins import NO_PAIRS, checkpoint, engine_of, needs_tff, tff_aggregate

PLAN = Plan(Recipe("attgan"), local_epochs=1)


def flatten(weights):
    return np.concatenate([np.ravel(weight) for weight in weights])


@needs_tff
@pytest.mark.parametrize("name", ["average", "momentum", "adam"])
def test_trained_weights_follow_tffs_optimizer_and_other_state_the_mean(name, tiny):
    from federated.engines.tff_import import tff

    theirs = {
        "average": tff.learning.optimizers.build_sgdm(0.3),
        "momentum": tff.learning.optimizers.build_sgdm(0.3, 0.6),
        "adam": tff.learning.optimizers.build_adam(0.3, 0.6, ADAM_BETA_2, ADAM_EPSILON),
    }[name]
    momentum = None if name == "average" else 0.6
    settings = Federation(
        4, server_optimizer=name, server_learning_rate=0.3, server_momentum=momentum
    )
    model, rng = tiny.build(), np.random.default_rng(0)
    server = Server(model, settings, {})
    trained, kept = flatten(model.trainable_weights), flatten(model.non_trainable_weights)
    state = theirs.initialize(tf.TensorSpec(trained.shape))
    for _ in range(4):
        change = [(w, rng.normal(0, 0.01, w.shape).astype(np.float32)) for w in model.weights]
        server.step(flatten(part for _, part in change))
        gradient = -flatten(part for weight, part in change if weight.trainable)
        state, trained = theirs.next(state, tf.constant(trained), tf.constant(gradient))
        kept += flatten(part for weight, part in change if not weight.trainable)
    np.testing.assert_allclose(flatten(model.trainable_weights), trained, atol=1e-5)
    np.testing.assert_allclose(flatten(model.non_trainable_weights), kept, atol=1e-7)


def test_no_step_leaves_a_negative_variance(tiny):
    model = tiny.build()
    server = Server(model, Federation(1), {})
    server.step(np.full_like(server.weights, -3))
    assert np.isfinite(model(np.zeros((1, 8, 8, 3)))).all()


@needs_tff
def test_clipping_and_weighting_are_tffs():
    from federated.engines.tff_import import tff

    rng, weights = np.random.default_rng(0), [1.0, 4.0, 2.0]
    vectors = [rng.normal(0, scale, 50).astype(np.float32) for scale in (0.01, 1, 3)]
    factory = tff.aggregators.clipping_factory(0.5, tff.aggregators.MeanFactory())
    total = sum(weight * clip(vector, 0.5) for weight, vector in zip(weights, vectors, strict=True))
    ours = WeightedMean(replace(PLAN, clip_norm=0.5), None, [], 0.0)
    mean, _ = ours.mean(Total(total, np.zeros(0), sum(weights)))
    np.testing.assert_allclose(mean, tff_aggregate(factory, vectors, weights), atol=1e-7)


@given(arrays(np.float32, 40, elements=st.floats(-8, 8, width=32)), st.floats(1e-3, 100))
def test_a_clipped_vector_is_never_too_long(vector, longest):
    assert np.linalg.norm(clip(vector, longest).astype(np.float64)) <= longest


def test_a_draw_is_fair_and_follows_from_the_seed_and_the_round():
    def draws(seed):
        plan = replace(PLAN, recipe=replace(PLAN.recipe, seed=seed))
        sampler = WeightedMean(plan, 3, [], 0.0)
        return [sampler.draw(range(100, 110), round_index) for round_index in range(1000)]

    assert draws(0) == draws(0) != draws(1)
    assert {len(set(cohort)) for cohort in draws(0)} == {3}
    turns = Counter(client for cohort in draws(0) for client in cohort)
    assert all(250 < turns[client] < 350 for client in range(100, 110))


@pytest.mark.parametrize(
    ("value", "log", "weight", "clip_norm"),
    [
        (np.nan, 0, 2, None),
        (17, 0, 2, None),
        (0.3, 0, 2, 1),  # No value is too large, but together they are too long.
        (0.1, np.inf, 2, None),
        (0.1, 0, -2, None),
        (0, 0, 0, None),
    ],
)
def test_a_sum_that_sound_clients_cannot_give_has_no_mean(value, log, weight, clip_norm):
    aggregation = WeightedMean(replace(PLAN, clip_norm=clip_norm), None, ["loss"], 0.0)
    assert aggregation.mean(Total(np.full(100, value), np.array([log]), weight)) == (None, {})
    assert aggregation.mean(Total(np.full(100, 0.1), np.array([3]), 2))[1] == {"loss": 1.5}


def test_a_discarded_round_moves_nothing_and_too_many_stop_the_run(tiny, tmp_path):
    def run(rounds, folder, change_of):
        federation = Federation(rounds, server_optimizer="momentum")
        engine = engine_of(change_of, clients=2)
        return run_rounds(tiny.fitted_to([]), federation, engine, tmp_path / folder, NO_PAIRS)

    run(2, "sound", lambda client, index: 0.1)
    report = run(3, "spoilt", lambda client, index: 100 if (client, index) == (0, 1) else 0.1)
    assert ["discarded" in logs for logs in report["history"]] == [False, True, False]
    assert (report["split"], report["scores"]) == (None, {})
    sound = checkpoint(tmp_path / "sound")
    with pytest.raises(ShrError, match="5 rounds in a row were discarded"):
        run(20, "spoilt", lambda client, index: np.nan)
    for name in ("weights", "velocity"):
        np.testing.assert_array_equal(checkpoint(tmp_path / "spoilt")[name], sound[name])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"noise_multiplier": 1}, "needs --clip-norm"),
        ({"delta": 1e-6}, "needs --noise-multiplier"),
        ({"server_momentum": 0.9}, "needs --server-optimizer"),
        ({"server_optimizer": "adam", "server_momentum": 1}, "under 1"),
        ({"server_optimizer": "yogi"}, "unknown server optimiser"),
        ({"clients_per_round": 11}, "cannot draw 11 of 10"),
        ({"clip_norm": float("nan")}, "--clip-norm must be above 0"),
        ({"clip_norm": 1, "noise_multiplier": 0}, "--noise-multiplier must be above 0"),
        ({"clip_norm": 1, "noise_multiplier": 1, "delta": 0.1}, "under 1/10"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, cause):
    with pytest.raises(ShrError, match=cause):
        Federation(1, clients=10, **settings)


def test_a_plan_travels_as_json_and_names_no_file():
    recipe = Recipe(
        "attgan", {"width": 2}, learning_rate=0.1, seed=3, start=Start(False, [np.ones(3)])
    )
    plan = Plan.of(recipe.fitted_to([]), Federation(9, clip_norm=0.5, noise_multiplier=2))
    assert Plan.from_json(plan.to_json()) == plan
    sent = json.loads(plan.to_json())
    for bad in ([], {**sent, "format_version": 2}, {**sent, "recipe": {"model": "their.keras"}}):
        with pytest.raises(ShrError, match="plan is not readable"):
            Plan.from_json(json.dumps(bad))
