import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cfrl_lightning.envs.making import make_oracle
from cfrl_lightning.evaluation.recording import RandomPlay
from cfrl_lightning.evaluation.rollouts import episode_returns


@pytest.mark.parametrize("name", ["CartPoleSD-v0", "CartPoleSD-Noisy-v0", "CartPoleSD-Clean-v0"])
def test_passes_gymnasiums_checks(name):
    check_env(gym.make(name).unwrapped)


def test_clean_is_cartpole_v1():
    ours, theirs = gym.make("CartPoleSD-Clean-v0"), gym.make("CartPole-v1")
    rng = np.random.default_rng(0)
    for seed in range(10):
        np.testing.assert_allclose(ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0])
        ended = False
        while not ended:
            action = int(rng.integers(11))
            seen, reward, ended, _, _ = ours.step(action)
            expected, *rest = theirs.step(int(action > 5))
            np.testing.assert_allclose(seen, expected, atol=1e-5)
            assert [reward, ended] == rest[:2]


def test_random_episodes_are_as_long_as_the_studys():
    assert RandomPlay("CartPoleSD-v0", 1_000).log(0).returns.mean() == pytest.approx(16.9, abs=1)


def test_the_vector_environment_agrees_with_the_single_one():
    rng = np.random.default_rng(0)
    returns = episode_returns(lambda seen: rng.integers(11, size=len(seen)), "CartPoleSD-v0", 1_000, seed=0)
    assert returns.mean() == pytest.approx(16.9, abs=1)


def test_a_counterfactual_is_the_same_step_replayed_under_another_action():
    env, twin, oracle = gym.make("CartPoleSD-v0"), gym.make("CartPoleSD-v0"), make_oracle("CartPoleSD-v0")
    for seed in range(20):
        before, _ = env.reset(seed=seed)
        twin.reset(seed=seed)
        after, replayed = env.step(2)[0], twin.step(9)[0]
        np.testing.assert_array_equal(env.unwrapped.counterfactual(9)[0], replayed)
        noise = oracle.abduce(before, np.array(2), after, np.random.default_rng(seed).normal(size=5))
        np.testing.assert_allclose(oracle.predict(before, np.array(9), noise)[0], replayed, atol=1e-6)


def test_sensor_noise_stays_out_of_the_physics():
    noisy = gym.make("CartPoleSD-Noisy-v0", sensor_only=True)
    quiet = gym.make("CartPoleSD-Noisy-v0", state_noise=0.0)
    for env in (noisy, quiet):
        env.reset(seed=0)
    seen = [[env.step(action)[0] for action in (3, 8, 5)] for env in (noisy, quiet)]
    np.testing.assert_array_equal(noisy.unwrapped.state, quiet.unwrapped.state)
    assert not np.allclose(*seen)
