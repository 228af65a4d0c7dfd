"""d3rlpy's side of `updates`. It runs in d3rlpy's own environment and prints updates a second."""

import json
import sys
import time

import d3rlpy
import numpy as np
import torch


def main(work):
    torch.set_num_threads(work["threads"])
    arrays = np.load(work["log"])
    dataset = d3rlpy.dataset.MDPDataset(*(arrays[key] for key in ("observations", "actions", "rewards", "terminals")))
    encoder = d3rlpy.models.VectorEncoderFactory(work["hidden_sizes"])
    agent = d3rlpy.algos.DiscreteCQLConfig(batch_size=work["batch_size"], encoder_factory=encoder).create("cpu")
    agent.build_with_dataset(dataset)

    def rate(updates):
        # Its bare loop, which is faster than `fit`: no logging and no progress bar.
        start = time.perf_counter()
        for _ in range(updates):
            agent.update(dataset.sample_transition_batch(work["batch_size"]))
        return updates / (time.perf_counter() - start)

    rate(50)
    print(rate(work["updates"]))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
