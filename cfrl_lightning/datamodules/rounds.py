"""Drawing generated rows for many blocks at once."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.training.module import BLOCK, Module


class Rounds:
    """Serves several blocks from one pool of two blocks' rows, because long or judged rollouts are dear.

    A pool depends only on the seed and on the agent's weights at the start of its round. Those are the state that
    a checkpoint keeps, so a resumed run draws the same pool and no row is stored.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.state: dict[str, Any] = {}
        self.pool: Transitions | None = None

    def sample(self, count: int, blocks: int, draw: Callable[[int], Transitions], agent: Module) -> Transitions:
        """A block's rows, in a round of so many `blocks`. `draw` makes any number, for the agent as it then is."""
        if blocks == 1:
            return draw(count)
        number = agent.global_step // (BLOCK * blocks)
        if self.pool is None or self.state["number"] != number:
            present = deepcopy(agent.state_dict())
            if self.state.get("number") != number:
                self.state = {"number": number, "weights": present}
            agent.load_state_dict(self.state["weights"])
            with seeded("round", self.seed, number):
                self.pool = draw(2 * count)
            agent.load_state_dict(present)
        return self.pool.sample(count)
