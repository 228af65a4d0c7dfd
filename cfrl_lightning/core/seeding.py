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
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(seed))
        yield
