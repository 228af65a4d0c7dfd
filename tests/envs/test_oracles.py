import numpy as np
import pytest

from cfrl_lightning.envs.making import make, make_oracle
from cfrl_lightning.evaluation.recording import RandomPlay


@pytest.mark.parametrize(
    "env", ["Pendulum-v1", "LunarLander-v3", "HalfCheetah-v5", "Hopper-v5", "Walker2d-v5", "Ant-v5"]
)
def test_an_oracle_repeats_what_its_simulator_logged(env):
    log, oracle = RandomPlay(env, 3).log(0), make_oracle(env)
    known = oracle.knows(log.observations, log.next_observations, log.terminated)
    before, after, action = log.observations[known], log.next_observations[known], log.actions[known]
    action = action[:, 0].astype(int) if env == "LunarLander-v3" else action
    noise = oracle.abduce(before, action, after, np.zeros((len(before), oracle.noise_size)))
    predicted, reward, ended = oracle.predict(before, action, noise)
    error = np.linalg.norm(predicted - after, axis=1) / np.linalg.norm(after - before, axis=1).mean()
    assert known.mean() > 0.1 and np.quantile(error, 0.9) < (0.03 if env == "LunarLander-v3" else 1e-5)
    assert np.quantile(np.abs(reward - log.rewards[known]), 0.9) < 0.05 * log.rewards.std()
    assert (ended == log.terminated[known]).all()


def test_the_landers_counterfactual_is_what_the_same_seed_gives_under_another_action():
    oracle, outcomes = make_oracle("LunarLander-v3"), []
    for last in (2, 1, 3, 0):
        with make("LunarLander-v3") as env:
            env.reset(seed=3)
            before = [env.step(step % 4)[0] for step in range(30)][-1][None]
            outcomes.append(env.step(last)[0])
    noise = oracle.abduce(before, np.array([2]), outcomes[0][None], np.zeros((1, 2)))
    answers = oracle.predict(before.repeat(4, 0), np.array([2, 1, 3, 0]), noise.repeat(4, 0))[0]
    np.testing.assert_allclose(answers, outcomes, atol=1.5e-3)
