"""Random numbers that depend only on where a run is, so that a resumed run repeats them."""

from collections.abc import Iterator
from contextlib import contextmanager
from zlib import crc32

import numpy as np
import torch


@contextmanager
def seeded(purpose: str, *keys: int) -> Iterator[None]:
    """Seed torch from a purpose and some numbers, such as the run's seed and the update."""
    seed = np.random.SeedSequence([crc32(purpose.encode()), *keys]).generate_state(1)[0]
    generators = [torch.default_generator]
    if torch.cuda.is_initialized():
        generators.append(torch.cuda.default_generators[torch.cuda.current_device()])
    states = [generator.get_state() for generator in generators]
    for generator in generators:
        generator.manual_seed(int(seed))
    try:
        yield
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)
