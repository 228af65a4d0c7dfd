from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfrl_lightning import Columns, InputError, read_log
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.datasets.writing import frame_of_log, write_frame

CLEAN = """episode,obs_0,obs_1,action,reward,terminated,truncated
0,0.5,1.25,0,1.5,0,0
0,0.75,2.5,20,1,1,0
1,-0.5,3,5,0,0,0
1,-0.25,4,0,2,0,0
1,0.125,5,5,1,0,1
"""


def read(text, encoding="utf-8", **columns):
    Path("log.csv").write_bytes(text.encode(encoding))
    return read_log("log.csv", Columns(**columns))


def test_nothing_is_borrowed_from_the_next_episode():
    log = read(CLEAN)
    assert log.has_next.tolist() == [True, False, True, True, False]
    assert log.usable.tolist() == [True, True, True, True, False]
    assert log.next_observations[log.has_next, 1].tolist() == [2.5, 4, 5]
    assert log.returns.tolist() == [2.5, 3]
    assert (log.terminated.nonzero()[0].tolist(), log.truncated.nonzero()[0].tolist()) == ([1], [4])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        (CLEAN.upper(), "utf-8"),
        ("Température du réacteur\n\n" + CLEAN, "cp1252"),
        (CLEAN.replace("\n1,-0.5", "\n,,,,,,\n\n1,-0.5") + "\n\n", "utf-8"),
        (CLEAN.replace(",0,0\n", ",no,FALSE\n").replace(",1,0\n", ",Yes,false\n"), "utf-8"),
        (CLEAN.replace("\n0,", "\nbed A,").replace("\n1,", "\nbed B,"), "utf-8"),
        (CLEAN.replace("\n0,", "\nbed A,").replace("bed A", "bed\xa0A", 1), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text, encoding):
    assert read(text, encoding).fingerprint == read(CLEAN).fingerprint


def test_interleaved_episodes_are_pulled_apart():
    header, *rows = CLEAN.splitlines()
    log = read("\n".join([header, *(rows[i] for i in (0, 2, 3, 1, 4))]))
    assert log.fingerprint == read(CLEAN).fingerprint
    assert log.rows.tolist() == [0, 3, 1, 2, 4]


def test_a_last_row_may_hold_only_the_final_observation():
    log = read("episode,obs_0,action,reward\n0,1,1,1\n0,2,,\n1,5,0,1\n1,6,,\n")
    assert (log.next_observations[:, 0].tolist(), log.episodes) == ([2, 6], 2)


def test_other_names_are_mapped():
    log = read("id,temp,dose,gain\na,1,low,0\na,2,high,3\n", observation=["temp"], action=["dose"], reward="gain")
    assert (log.observation_names, log.action_words, log.actions[:, 0].tolist()) == (["temp"], ["high", "low"], [1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (CLEAN.splitlines()[0], "empty"),
        (CLEAN.replace("2.5", "nan"), "row 3, column 'obs_1'"),
        (CLEAN.replace("2.5", ""), "row 3, column 'obs_1'"),
        (CLEAN.replace("1.5", "inf"), "row 2, column 'reward'"),
        (CLEAN.replace("1.5", "1e99"), "row 2, column 'reward'"),
        (CLEAN.replace(",20,", ",2O,"), "row 3, column 'action'"),
        (CLEAN.replace("1,1,0", "1,2,0"), "row 3, column 'terminated'"),
        (CLEAN.replace("action", "move"), "no action column"),
        (CLEAN.replace("obs_1", "obs_0"), "more than one column"),
    ],
)
def test_bad_cells_and_columns_are_refused_by_place(text, message):
    with pytest.raises(InputError, match=rf"^log\.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
@given(lengths=st.lists(st.integers(1, 4), min_size=1, max_size=5), seed=st.integers(0, 99), explicit=st.booleans())
def test_what_is_written_reads_back(name, lengths, seed, explicit):
    rng, count = np.random.default_rng(seed), sum(lengths)
    terminated = np.zeros(count, dtype=bool)
    terminated[np.cumsum(lengths) - 1] = rng.random(len(lengths)) < 0.5
    observations, following = rng.normal(size=(2, count, 3)) * 10.0 ** rng.integers(-6, 6, 3)
    episode = np.repeat(np.arange(len(lengths)), lengths)
    actions, rewards = rng.normal(size=(count, 2)), rng.normal(size=count)
    log = Steps(observations, actions, rewards, following if explicit else None, terminated, episode=episode).to_log("")
    write_frame(frame_of_log(log), Path(name))
    assert read_log(name).fingerprint == log.fingerprint


def test_text_is_not_written_as_a_formula():
    write_frame(pd.DataFrame({"=name": ["=1+1", "plain"], "number": [-1.5, 2]}), Path("out.csv"))
    assert pd.read_csv("out.csv").to_dict("list") == {"'=name": ["'=1+1", "plain"], "number": [-1.5, 2]}
