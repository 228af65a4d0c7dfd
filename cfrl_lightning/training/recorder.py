"""Recording an update once and replaying it: from a CUDA graph, or on the CPU from a `Tape`."""

from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor

from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.training.tape import Tape

Metrics = dict[str, Tensor]

_KEPT = 4
"""The most recordings at a time. Each holds the memory of all that its update computes."""


class _Recording(NamedTuple):
    replay: Callable[[], None]
    batch: Transitions
    metrics: Metrics


class Recorder:
    """Runs the first update of each kind, records the second, and replays that for the rest.

    Args:
        update: Takes one update, and counts it.
        count: Counts an update that was replayed.
    """

    def __init__(self, update: Callable[[Transitions], Metrics], count: Callable[[], None]) -> None:
        self.update, self.count = update, count
        self.recordings: dict[Hashable, _Recording | None] = {}

    def __call__(self, batch: Transitions, phase: Hashable) -> Metrics:
        kind, on_cpu = (phase, batch.action.shape), batch.action.is_cpu
        if recording := self.recordings.get(kind):
            torch._foreach_copy_(recording.batch.tensors, batch.tensors)
            recording.replay()
            self.count()
            return recording.metrics

        batch = batch.map(lambda tensor: tensor.clone(memory_format=torch.contiguous_format))
        if kind not in self.recordings:  # The first makes the optimizer's state, which a replay must not make again.
            self.recordings = dict([*self.recordings.items(), (kind, None)][-_KEPT:])
            with Tape() if on_cpu else nullcontext():  # Some kernels are chosen differently under a tape.
                return self._detached(batch)
        graph = Tape() if on_cpu else torch.cuda.CUDAGraph()
        with graph if isinstance(graph, Tape) else torch.cuda.graph(graph):
            metrics = self._detached(batch)
        if not on_cpu:  # To record a graph does not run it.
            graph.replay()
        self.recordings[kind] = _Recording(graph.replay, batch, metrics)
        return metrics

    def _detached(self, batch: Transitions) -> Metrics:
        """A loss that is kept would tie the parameters' gradients to the CUDA stream that it was computed on."""
        return {name: value.detach() for name, value in self.update(batch).items()}
