"""Replaying updates from CUDA graphs. Launched one by one, their small kernels leave a GPU mostly idle."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import torch
from torch import Tensor

from cfrl_lightning.core.transitions import Transitions

Metrics = dict[str, Tensor]


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    batch: Transitions
    metrics: Metrics


class Graphs:
    """Runs the first update of each kind as it is, records the second, and replays that for the rest.

    Args:
        update: Takes one update, and counts it.
        count: Counts an update that was replayed.
    """

    def __init__(self, update: Callable[[Transitions], Metrics], count: Callable[[], None]) -> None:
        self.update, self.count = update, count
        self.recordings: dict[Hashable, _Recording | None] = {}

    def __call__(self, batch: Transitions, phase: Hashable) -> Metrics:
        kind = phase, batch.action.shape
        if kind not in self.recordings:  # The first makes the optimizer's state, which must outlive the graph.
            self.recordings[kind] = None
            return self._detached(batch)
        if (recording := self.recordings[kind]) is None:
            graph, inputs = torch.cuda.CUDAGraph(), batch.map(torch.clone)
            with torch.cuda.graph(graph):
                self.recordings[kind] = recording = _Recording(graph, inputs, self._detached(inputs))
        else:
            torch._foreach_copy_(recording.batch.tensors, batch.tensors)
            self.count()
        recording.graph.replay()
        return recording.metrics

    def _detached(self, batch: Transitions) -> Metrics:
        """A loss that is kept would tie the parameters' gradients to the stream that it was computed on."""
        return {name: value.detach() for name, value in self.update(batch).items()}
