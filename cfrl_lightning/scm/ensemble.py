"""Several flows as one batched model."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.continuous import Form
from cfrl_lightning.scm.base import SCM
from cfrl_lightning.scm.flow import Flow

TRAINED_ROWS, HELD_ROWS = 50_000, 1_000


class Ensemble(Flow):
    """Flows with additive noise, whose rows are `[rows, members]`. Each trains on its own resample of the log's steps.

    Where the log does not settle what an action does, they disagree.
    """

    def __init__(
        self,
        members: int = 4,
        hidden_sizes: Sequence[int] = (64, 64),
        learning_rate: float = 8e-3,
        sparsity: float = 0.1,
        forms: Sequence[Form] = ("linear", "additive"),
    ) -> None:
        super().__init__(hidden_sizes, learning_rate, sparsity, forms=forms)
        require(members > 1, f"an ensemble needs 2 members or more, not {members}")
        self.save_hyperparameters(logger=False)
        self.members = members
        self.design = self.design._replace(members=members, parsimony=0.0)  # Models that are too simple agree too well.

    @classmethod
    def judging(cls, scm: SCM, members: int) -> Self:
        """Judges that can fit what the model can. They leave the shape of its noise aside."""
        if not isinstance(scm, Flow):
            return cls(members)
        forms: list[Form] = ["linear", "robust" if "robust" in scm.design.forms else "additive"]
        if "progress" in scm.design.forms:
            forms.append("progress")
        return cls(members, scm.design.hidden_sizes, sparsity=scm.mechanism_sparsity, forms=forms)

    def split(self, log: Log) -> tuple[np.ndarray, np.ndarray]:
        rng, (trained, held) = np.random.default_rng(0), super().split(log)
        resampled = rng.choice(trained, (min(len(trained), TRAINED_ROWS), self.members))
        return resampled, np.column_stack([rng.permutation(held)[:HELD_ROWS]] * self.members)

    def scaled(self, log: Log, steps: np.ndarray) -> Transitions:
        return super().scaled(log, steps.ravel()).map(lambda tensor: tensor.unflatten(0, steps.shape))

    def for_each(self, rows: torch.Tensor) -> torch.Tensor:
        """The same rows for each member."""
        return rows[:, None].expand(-1, self.members, *rows.shape[1:])

    def member(self, index: int) -> Flow:
        """One of them, as an ordinary SCM."""
        flow = Flow(self.design.hidden_sizes, forms=self.design.forms)
        flow.adopt(self.schema)
        shapes = {name: value.shape for name, value in flow.state_dict().items() if torch.is_tensor(value)}
        weights = self.state_dict()
        stacked = [name for name, shape in shapes.items() if weights[name].shape != shape]
        flow.load_state_dict(weights | {name: weights[name][index] for name in stacked})
        return flow
