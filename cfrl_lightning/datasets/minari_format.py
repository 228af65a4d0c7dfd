"""Minari datasets."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.files import atomic
from cfrl_lightning.core.log import Log
from cfrl_lightning.datasets.episodes import Episode, log_of_episodes
from cfrl_lightning.datasets.limits import check_rows

_BYTES_AN_ARRAY = 8_192


def read_minari(folder: Path, source: str) -> Log:
    """Read a dataset's folder, or the `data` folder inside it."""
    data = folder / "data" if (folder / "data").is_dir() else folder
    require((data / "metadata.json").is_file(), "a folder with no tables, and no data/metadata.json of Minari's")
    # Minari would find missing spaces by running the environment code that the file names.
    declared = MinariStorage.read_raw_metadata(data)
    require({"observation_space", "action_space"} <= set(declared), "its metadata.json does not give its spaces")
    dataset = minari.MinariDataset(data)
    check_rows(dataset.total_steps)
    episodes = (
        Episode(episode.observations, episode.actions, episode.rewards, bool(episode.terminations[-1:].any()))
        for episode in dataset.iterate_episodes()
    )
    log = log_of_episodes(episodes, dataset.action_space, source)
    low, high = (float(declared.get(key, np.nan)) for key in ("ref_min_score", "ref_max_score"))
    return replace(log, reference_returns=(low, high)) if low < high else log


def write_minari(
    folder: Path,
    episodes: Iterable[Episode],
    seen: gym.Space,
    actions: gym.Space,
    spec: EnvSpec | None = None,
    **metadata: str,
) -> None:
    """Write a dataset anywhere. Minari's own `create_dataset_from_buffers` writes only under its root."""
    root = minari.storage.get_dataset_path()
    named = folder.absolute().is_relative_to(root)
    dataset_id = folder.absolute().relative_to(root).as_posix() if named else "local/collected-v0"
    if named:
        parse_dataset_id(dataset_id)
    episodes = list(episodes)
    arrays = [array for e in episodes for array in (e.observations, e.actions, e.rewards, *(e.infos or {}).values())]
    with atomic(folder) as draft:
        # HDF5 crashes when the disk fills, so find that out first.
        with draft.open("wb") as trial:
            trial.writelines(bytes(array.nbytes + _BYTES_AN_ARRAY) for array in arrays)
        draft.unlink()
        draft.mkdir()
        storage = MinariStorage.new((draft / "data").absolute(), seen, actions, spec)
        storage.update_metadata({"dataset_id": dataset_id, "minari_version": minari.__version__, **metadata})
        storage.update_episodes(map(_buffer, episodes))


def _buffer(episode: Episode) -> EpisodeBuffer:
    last = np.arange(len(episode.actions)) == len(episode.actions) - 1
    return EpisodeBuffer(
        observations=episode.observations,
        actions=episode.actions,
        infos=episode.infos,
        rewards=episode.rewards.tolist(),
        terminations=(last & episode.terminated).tolist(),
        truncations=(last & (not episode.terminated)).tolist(),
    )
