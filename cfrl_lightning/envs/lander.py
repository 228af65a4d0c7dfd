"""LunarLander's oracle."""

from typing import Any

import numpy as np
from gymnasium.envs.box2d import lunar_lander as constants
from scipy.special import ndtr, ndtri

from cfrl_lightning.envs.restarted import Restarted

_HALF_SCREEN = np.array([constants.VIEWPORT_W, constants.VIEWPORT_H]) / constants.SCALE / 2
_SETTLING_STEPS, _CLEAR_OF_GROUND, _MOTION = 20, 100.0, [2, 3, 5]


class Lander(Restarted):
    """The lander in flight. Its noise is the two uniform draws that scatter an engine's thrust.

    No observation shows the terrain or how far the legs are bent, so this one has no ground and never lands.
    The legs' own swing leaves an error of about 1% of a step's change.
    """

    noise_size = 2

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        for _ in range(_SETTLING_STEPS):  # The legs swing out to their stops.
            env.step(0)
        hull = env.lander
        self.legs = [(leg, hull.GetLocalPoint(leg.position), leg.angle - hull.angle) for leg in env.legs]
        env.moon.position = (0, -_CLEAR_OF_GROUND)
        env.np_random = self  # `step` then draws its scatter from `uniform`.

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * next(self.draws)

    def place(self, observation: np.ndarray, noise: np.ndarray) -> None:
        env, hull, (angle, spin) = self.env, self.env.lander, observation[4:6]
        centre = _HALF_SCREEN[0], env.helipad_y + constants.LEG_DOWN / constants.SCALE
        hull.position, hull.angle = observation[:2] * _HALF_SCREEN + centre, angle
        hull.linearVelocity = observation[2:4] * constants.FPS / _HALF_SCREEN
        hull.angularVelocity, hull.awake = spin * constants.FPS / 20, True
        for leg, offset, bend in self.legs:
            leg.position, leg.angle, leg.angularVelocity = (
                hull.GetWorldPoint(offset),
                angle + bend,
                hull.angularVelocity,
            )
            leg.linearVelocity = hull.GetLinearVelocityFromWorldPoint(leg.worldCenter)
        env.prev_shaping = -100 * (np.hypot(*observation[:2]) + np.hypot(*observation[2:4]) + abs(angle))
        self.draws = iter(ndtr(noise.astype(float)))

    def knows(self, observation: np.ndarray, next_observation: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return ~(terminated | (observation[:, 6:] > 0.5).any(-1) | (next_observation[:, 6:] > 0.5).any(-1))

    def abduce(
        self, observation: np.ndarray, action: np.ndarray, next_observation: np.ndarray, fresh: np.ndarray
    ) -> np.ndarray:
        """The speeds are linear in the draws, so three trials solve for them. With no engine on, they are left open."""
        middle, *moved = (
            self.predict(observation, action, np.tile(ndtri(0.5 + step), (len(action), 1)))[0][:, _MOTION]
            for step in np.array([[0, 0], [0.4, 0], [0, 0.4]])
        )
        slopes = (np.stack(moved, axis=-1) - middle[..., None]) / 0.4
        draws = 0.5 + (np.linalg.pinv(slopes) @ (next_observation[:, _MOTION] - middle)[..., None])[..., 0]
        return np.where(action[:, None] == 0, fresh, ndtri(draws.clip(1e-6, 1 - 1e-6)))
