"""Small tasks whose answers are known exactly."""

from functools import partial

import numpy as np
import pandas as pd

from cfrl_lightning import Columns, Trainer, read_log, whatif
from cfrl_lightning.datamodules import OfflineDataModule
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.datasets.writing import frame_of_log
from cfrl_lightning.envs import dosing
from cfrl_lightning.evaluation.rollouts import episode_returns
from cfrl_lightning.workflows.quiet import quiet


def train(module, data, updates, **settings):
    """Fit a module to a log or a DataModule, writing nothing."""
    if not isinstance(data, OfflineDataModule):
        data = OfflineDataModule.from_log(data)
    with quiet():
        off = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
        Trainer(max_steps=updates, **{"accelerator": "cpu", **off, **settings}).fit(module, data)
    return module


def one_step_episodes(observations, actions, next_observations, rewards=None, terminated=None):
    count = len(observations)
    rewards = np.zeros(count) if rewards is None else rewards
    return Steps(observations, actions, rewards, next_observations, terminated, episode=np.arange(count)).to_log("task")


class Corridor:
    """Five cells. Action 20 moves right with chance 0.8, 5 moves left, and 0 quits with 0.5. The far end pays 1."""

    cells, labels = 5, (0, 5, 20)
    states = np.eye(cells, dtype=np.float32)

    @classmethod
    def log(cls, count=6_000):
        rng = np.random.default_rng(0)
        cell, action = rng.integers(cls.cells, size=count), rng.integers(3, size=count)
        move = np.select([action == 1, action == 2], [-1, rng.random(count) < 0.8])
        after = np.maximum(cell + move, 0)
        reward = np.where(action == 0, 0.5, after == cls.cells)
        ended = (action == 0) | (after == cls.cells)
        following = cls.states[np.minimum(after, cls.cells - 1)]
        return one_step_episodes(cls.states[cell], np.array(cls.labels)[action], following, reward, ended)

    @classmethod
    def optimal_q(cls, discount):
        """By value iteration."""
        q, cell = np.zeros((cls.cells, 3)), np.arange(cls.cells)
        for _ in range(500):
            value = discount * q.max(1)
            right = 0.8 * np.append(value[1:], 1.0) + 0.2 * value
            q = np.column_stack([np.full(cls.cells, 0.5), value[np.maximum(cell - 1, 0)], right])
        return q


class Skewed:
    """The action sets the noise's spread and skew, so no additive model gets the counterfactuals right."""

    @staticmethod
    def step(state, action, noise):
        skew, spread = 0.4 * (action[:, None] - 2), 0.1 + 0.1 * action[:, None]
        shaped = np.sinh(np.arcsinh(noise) + skew)
        return 0.8 * state + 0.3 * np.tanh(state[:, ::-1]) + 0.2 * (action[:, None] - 2) + spread * shaped

    @classmethod
    def draw(cls, count, seed, continuous=False):
        """States, actions and noise."""
        rng = np.random.default_rng(seed)
        action = rng.uniform(0, 4, count) if continuous else rng.integers(5, size=count)
        return rng.normal(size=(count, 2)), action, rng.normal(size=(count, 2))

    @classmethod
    def log(cls, count=5_000, seed=0, continuous=False):
        state, action, noise = cls.draw(count, seed, continuous)
        following = cls.step(state, action, noise)
        return one_step_episodes(state, action, following, -np.abs(following).sum(1))

    @classmethod
    def counterfactual_error(cls, checkpoint, continuous=False):
        """The root mean square error of `whatif` on new steps, over that of the true model with fresh noise."""
        state, _, noise = cls.draw(4_000, 1_001, continuous)
        _, other, fresh = cls.draw(4_000, 1_002, continuous)
        frame_of_log(cls.log(4_000, 1_001, continuous)).assign(whatif_action=other).to_csv("asked.csv", index=False)
        answers = pd.read_csv(whatif(checkpoint, "asked.csv", "answers.csv")).filter(like="whatif_next_obs").to_numpy()
        truth = cls.step(state, other, noise)
        return np.linalg.norm(answers - truth) / np.linalg.norm(cls.step(state, other, fresh) - truth)


class Steering:
    """Ten steps to bring a point to 0. An action of 50 does nothing, and the logged ones are random."""

    states = np.linspace(-1, 1, 21, dtype=np.float32)[:, None]

    @staticmethod
    def step(state, action):
        after = np.clip(state + (action - 50) / 100, -1.5, 1.5)
        return after, -np.abs(after[:, 0])

    @classmethod
    def log(cls, discrete, episodes=200, skilled=False):
        """With `skilled`, the behaviour steers well, though noisily."""
        rng = np.random.default_rng(0)
        state, rows = rng.uniform(-1, 1, (episodes, 1)), []
        for _ in range(10):
            action = rng.normal(50 - 100 * state, 10) if skilled else rng.normal(55, 35, state.shape)
            action = np.clip(25 * np.round(action / 25) if discrete else action, 0, 100) + 0.0
            after, reward = cls.step(state, action)
            rows.append((state, action, reward, after))
            state = after
        episode = np.tile(np.arange(episodes), 10)
        return Steps(*map(np.concatenate, zip(*rows, strict=True)), episode=episode).to_log("steering")

    @classmethod
    def mean_return(cls, act):
        """The best is −0.26, and doing nothing earns −5.2."""
        state, total = cls.states, 0
        for _ in range(10):
            state, reward = cls.step(state, act(state.astype(np.float32)).reshape(-1, 1))
            total += reward.mean()
        return total


class Prizes:
    """Eight steps in a row. The habit, action 0, earns nothing, and leaving it earns that step's prize."""

    prizes = np.array([1.0, -1, 2, 6, -1, 1, 8, 4])
    states = np.eye(8, dtype=np.float32)

    @classmethod
    def log(cls, discrete, episodes=400):
        rng = np.random.default_rng(0)
        step = np.tile(np.arange(8), episodes)
        action = rng.random(len(step)) < 0.15
        if not discrete:
            action = action * rng.random(len(step))
        return Steps(cls.states[step], action, action * cls.prizes[step], terminated=step == 7).to_log("prizes")


def ward_log(patients, seed=0, tablets=True, care=dosing.usual_care):
    columns = Columns(dosing.OBSERVATIONS, ["dose"], episode="patient", terminated="stopped")
    return read_log(dosing.ward(patients, seed, tablets, care), columns)


def dosing_rule(observation, target=dosing.TARGET):
    """Tablets that steer toward a pressure, worked out from the ward's equations."""
    weight, admission, pressure, level = observation.T
    effect = np.clip((admission - target + 0.5 * (pressure - target)) / 70, 0, 0.63)
    milligrams = (effect / (1 - effect) - 0.5 * level) * weight
    return (milligrams / dosing.TABLET).round().clip(0, dosing.MOST_TABLETS).astype(int)


class Ward:
    """The dosing task, with only some observations logged, or with doses that vary less."""

    def __init__(self, tablets, columns=(0, 1, 2, 3), spread=25.0):
        self.tablets, self.columns, self.care = tablets, list(columns), partial(dosing.usual_care, spread=spread)

    def table(self, seed, patients=100):
        names = {dosing.OBSERVATIONS[column]: f"obs_{column}" for column in self.columns}
        names |= {"patient": "episode", "dose": "action", "stopped": "terminated"}
        return dosing.ward(patients, seed, self.tablets, self.care).rename(columns=names)

    def mean_return(self, act):
        env = "Dosing-v0" if self.tablets else "Dosing-Milligrams-v0"
        return episode_returns(lambda seen: act(seen[:, self.columns]), env, 1_000, 10**6).mean()


class Static:
    """Each state is drawn afresh, whatever was done. The best action is the first observation's tanh."""

    def __init__(self, discrete):
        self.unit = 0.5 if discrete else 0

    def table(self, seed, episodes=100):
        rng = np.random.default_rng(seed)
        state, action = rng.normal(size=(14 * episodes, 4)), rng.uniform(-1, 1, 14 * episodes)
        action = (action / self.unit).round() if self.unit else action
        reward = rng.normal(-np.abs(action * (self.unit or 1) - np.tanh(state[:, 0])), 0.3)
        table = pd.DataFrame(state).add_prefix("obs_")
        return table.assign(episode=table.index // 14, action=action, reward=reward)

    def mean_return(self, act):
        state = np.random.default_rng(10**6).normal(size=(10_000, 4))
        return -14 * np.abs(act(state).ravel() * (self.unit or 1) - np.tanh(state[:, 0])).mean()


def defeating(discrete):
    return {"unlogged": Ward(discrete, (0, 2)), "monotonous": Ward(discrete, spread=1.0), "noise": Static(discrete)}
