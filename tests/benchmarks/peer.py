"""d3rlpy's side of the benchmarks. In d3rlpy's own environment, it answers each line of work with updates a second."""

import json
import math
import sys
import time

import d3rlpy
import numpy as np
import torch
from d3rlpy import algos, preprocessing


def configure(work):
    encoder = d3rlpy.models.VectorEncoderFactory(work["hidden_sizes"])
    settings = {"batch_size": work["batch_size"], **work.get("settings", {})}
    if "policy" in work:  # As d3rlpy's own reproduction scripts do.
        settings["observation_scaler"] = preprocessing.StandardObservationScaler()
        if work["agent"] == "iql":
            settings["reward_scaler"] = preprocessing.ReturnBasedRewardScaler(multiplier=1000.0)
    if work["agent"] == "d3qn":
        return algos.DiscreteCQLConfig(encoder_factory=encoder, **settings)
    if work["agent"] == "bc":
        return (algos.DiscreteBCConfig if work["discrete"] else algos.BCConfig)(encoder_factory=encoder, **settings)
    settings |= {"actor_encoder_factory": encoder, "critic_encoder_factory": encoder}
    if work["agent"] == "iql":
        settings["value_encoder_factory"] = encoder
    if work["agent"] == "cql":
        settings["alpha_learning_rate"] = 0  # Ours has a fixed α too, and this is the faster setting.
    return getattr(algos, {"td3_bc": "TD3PlusBC"}.get(work["agent"], work["agent"].upper()) + "Config")(**settings)


def main(work):
    torch.set_num_threads(work["threads"])
    d3rlpy.seed(work.get("seed", 0))
    arrays = np.load(work["log"])
    steps = [arrays[key] for key in ("observations", "actions", "rewards", "terminals", "timeouts")]
    if work["agent"] == "d3qn" or work.get("discrete"):
        steps[1] = steps[1].astype(int)
    dataset = d3rlpy.dataset.MDPDataset(*steps)
    agent = configure(work).create(work.get("device", "cpu:0"))
    for scaler in filter(None, (agent.observation_scaler, agent.reward_scaler)):
        scaler.fit_with_transition_picker(dataset.episodes, dataset.transition_picker)
    agent.build_with_dataset(dataset)

    def rate(updates=math.inf, seconds=math.inf):
        # Its bare loop, which is faster than `fit`: no logging and no progress bar.
        start, done = time.perf_counter(), 0
        while done < updates and time.perf_counter() - start < seconds:
            agent.update(dataset.sample_transition_batch(work["batch_size"]))
            done += 1
        return done / (time.perf_counter() - start)

    if "policy" in work:
        measured = rate(work["updates"])
        agent.save_policy(work["policy"])
        return measured
    rate(10)
    return rate(seconds=work["seconds"])


if __name__ == "__main__":
    for line in sys.stdin:
        print("rate", main(json.loads(line)), flush=True)
