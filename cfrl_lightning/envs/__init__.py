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

for _size, _goal, _point_steps, _ant_steps in [
    ("UMaze", (3, 1), 300, 700),
    ("Medium", (6, 6), 600, 1_000),
    ("Large", (7, 9), 800, 1_000),
]:
    for _name, _maze, _start, _steps in [
        (f"PointMaze-{_size}-v0", f"PointMaze_{_size}-v3", (1, 1), _point_steps),
        (f"PointMaze-{_size}-Trips-v0", f"PointMaze_{_size}-v3", None, _point_steps // 4),
        (f"AntMaze-{_size}-v0", f"AntMaze_{_size}-v4", (1, 1), _ant_steps),
    ]:
        gym.register(
            _name,
            entry_point="cfrl_lightning.envs.maze:fixed_goal",
            max_episode_steps=_steps,
            kwargs={"maze": _maze, "goal": _goal, "start": _start},
        )

for _name, _tablets in [("Dosing-v0", True), ("Dosing-Milligrams-v0", False)]:
    gym.register(_name, "cfrl_lightning.envs.dosing:Dosing", max_episode_steps=14, kwargs={"tablets": _tablets})
