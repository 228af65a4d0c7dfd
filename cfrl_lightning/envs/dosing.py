"""An invented ward, where a daily dose lowers blood pressure and too much of the drug does harm."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

DAYS, TARGET, MOST_TABLETS, TABLET, HARM = 14, 120.0, 5, 20.0, 15.0
OBSERVATIONS = ["weight", "admission", "pressure", "level"]


def admit(rng: np.random.Generator, *count: int) -> np.ndarray:
    """`[..., OBSERVATIONS]`: kilograms, the pressure on admission and now, and the drug in the blood."""
    weight, admission = rng.uniform(45, 110, count), rng.uniform(135, 175, count)
    return np.stack([weight, admission, admission, np.zeros(count)], axis=-1)


def day(state: np.ndarray, milligrams: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The next state, the day's cost, and whether a side effect stopped the treatment."""
    weight, admission, pressure, level = np.moveaxis(state, -1, 0)
    level = 0.5 * level + milligrams / weight * rng.lognormal(0, 0.15, level.shape)
    resting = admission - 70 * level / (level + 1)
    pressure = pressure + 0.5 * (resting - pressure) + rng.normal(0, 4, level.shape)
    stopped = rng.logistic(2.8, 0.2, level.shape) < level
    cost = np.abs(pressure - TARGET) / 20 + HARM * stopped
    return np.stack([weight, admission, pressure, level], axis=-1), cost, stopped


def usual_care(state: np.ndarray, rng: np.random.Generator, spread: float = 25.0) -> np.ndarray:
    """Milligrams that follow the pressure and ignore the weight, give or take `spread`."""
    return rng.normal(25 + 0.6 * (state[..., 2] - TARGET), spread).clip(0, MOST_TABLETS * TABLET)


def ward(
    patients: int = 200,
    seed: int = 0,
    tablets: bool = True,
    care: Callable[[np.ndarray, np.random.Generator], np.ndarray] = usual_care,
) -> pd.DataFrame:
    """A log as a ward would keep it: a row for each patient and day, and a last one with the final readings.

    Args:
        tablets: Give the dose as a number of tablets. If not, it is in milligrams.
        care: The milligrams for some states.
    """
    rng = np.random.default_rng(seed)
    names, state, days = np.array([f"P{number:04}" for number in range(patients)]), admit(rng, patients), []
    going = np.ones(patients, dtype=bool)
    for number in range(1, DAYS + 2):
        readings = pd.DataFrame({"patient": names, "day": number} | dict(zip(OBSERVATIONS, state.T, strict=True)))
        unit = TABLET if tablets else 1.0
        dose = (care(state, rng) / unit).round()
        state, cost, stopped = day(state, dose * unit, rng)
        going &= number <= DAYS
        given = pd.DataFrame({"dose": dose, "cost": cost, "stopped": stopped.astype(int)})[going]
        days.append(readings.join(given))
        names, state, going = names[going], state[going], ~stopped[going]
    return pd.concat(days).sort_values(["patient", "day"], ignore_index=True).round(2)


class Dosing(gym.Env[np.ndarray, Any]):
    """One patient. The reward is minus the cost.

    Args:
        tablets: The action is a number of tablets. If not, it is in milligrams.
    """

    def __init__(self, tablets: bool = True, render_mode: None = None) -> None:
        self.unit = TABLET if tablets else 1.0
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (len(OBSERVATIONS),))
        self.action_space = (
            gym.spaces.Discrete(MOST_TABLETS + 1) if tablets else gym.spaces.Box(0, MOST_TABLETS * TABLET, (1,))
        )

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.state = admit(self.np_random)
        return self.state.astype(np.float32), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.state, cost, stopped = day(self.state, self.unit * np.asarray(action).item(), self.np_random)
        return self.state.astype(np.float32), -float(cost), bool(stopped), False, {}
