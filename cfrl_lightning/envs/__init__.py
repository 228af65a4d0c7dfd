"""Environments and their oracles. Importing this package registers them with Gymnasium."""

import gymnasium as gym

for _name, _steps, _settings in [
    ("CartPoleSD-v0", 200, {}),
    ("CartPoleSD-Noisy-v0", 500, {"action_noise": 0.0}),
    ("CartPoleSD-Clean-v0", 500, {"action_noise": 0.0, "state_noise": 0.0, "full_push": True}),
]:
    gym.register(
        _name,
        entry_point="cfrl_lightning.envs.cartpole_sd:CartPoleSD",
        vector_entry_point="cfrl_lightning.envs.cartpole_sd:CartPoleSDVector",
        max_episode_steps=_steps,
        kwargs=_settings,
    )
