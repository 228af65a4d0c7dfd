"""ICU-Sepsis (Choudhary et al., 2024), from the tables that its package ships."""

from functools import cached_property
from importlib.metadata import distribution

import numpy as np

PATIENT_STATES, SURVIVAL = 713, 714


class Sepsis:
    """A patient is seen as the 47 features of their state's centre. Surviving earns 1."""

    def __init__(self):
        self.file = np.load(distribution("icu-sepsis").locate_file("icu_sepsis/envs/assets/dynamics.npz"))
        self.features = self.file["state_cluster_centers"].astype(np.float32)

    @cached_property
    def moves(self):
        return self.file["tx_mat"]

    def log(self, episodes, seed):
        """The clinicians' policy, as arrays. Nothing is observed after an end."""
        rng, start, habits, rows = np.random.default_rng(seed), self.file["d_0"], self.file["expert_policy"], []
        for _ in range(episodes):
            state = rng.choice(len(start), p=start)
            while state < PATIENT_STATES:
                action = rng.choice(habits.shape[1], p=habits[state])
                after = rng.choice(len(start), p=self.moves[state, action])
                rows.append((self.features[state], action, float(after == SURVIVAL), after >= PATIENT_STATES))
                state = after
        columns = map(np.array, zip(*rows, strict=True))
        return dict(zip(["observations", "actions", "rewards", "terminals"], columns, strict=True))

    def value(self, act):
        """A policy's chance of survival, by solving its linear equations."""
        moves = self.moves[np.arange(PATIENT_STATES), act(self.features[:PATIENT_STATES])]
        values = np.linalg.solve(np.eye(PATIENT_STATES) - moves[:, :PATIENT_STATES], moves[:, SURVIVAL])
        return self.file["d_0"][:PATIENT_STATES] @ values
