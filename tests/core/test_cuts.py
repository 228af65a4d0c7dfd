import numpy as np
import pytest

from cfrl_lightning.agents import D3QN
from cfrl_lightning.core.cuts import cuts
from cfrl_lightning.datasets.steps import Steps


def log_of(ended, cut):
    """Episodes of these lengths, which truly end or are cut."""
    lengths = np.array([*ended, *cut])
    episode, terminated = np.repeat(np.arange(len(lengths)), lengths), np.zeros(lengths.sum(), dtype=bool)
    terminated[lengths.cumsum()[: len(ended)] - 1] = True
    states = np.arange(len(episode), dtype=np.float32)[:, None]
    return Steps(states, episode % 2, np.ones(len(episode)), states + 1, terminated, episode=episode).to_log("cuts")


@pytest.mark.parametrize(
    ("ended", "cut", "expected"),
    [
        ([3, 5, 9], [], [1_000] * 3),
        ([3, 5, 9], [20, 20], [20] * 5),
        ([3, 1_500], [], [1_500] * 2),
        ([*range(5, 60)], [2], [1_000] * 55 + [2]),
        ([3, 7, 7, 7, 7, 7], [], [7] * 6),
    ],
    ids=["never cut", "a time limit", "long", "a recording that broke off", "a time limit marked as an end"],
)
def test_episodes_are_cut_where_the_logs_were(ended, cut, expected):
    assert cuts(log_of(ended, cut)).tolist() == expected


def test_an_episode_that_ended_early_gets_the_cut_of_one_that_lasted_longer():
    drawn = cuts(log_of([2] * 1_000 + [6] * 10, [4] * 3_000 + [8] * 990))
    assert set(drawn[:1_000]) == {4, 8} and (drawn[:1_000] == 4).mean() == pytest.approx(0.75, abs=0.04)
    assert set(drawn[1_000:1_010]) == {8}


@pytest.mark.parametrize(("ended", "cut", "discount"), [([3], [10, 10], 0.9), ([3, 5], [], 0.99), ([], [1] * 9, 0.99)])
def test_a_null_discount_follows_the_cuts_and_is_kept(ended, cut, discount):
    agent, again = D3QN(discount=None), D3QN(discount=None)
    agent.prepare(log_of(ended, cut))
    again.restore(agent.describe(), agent.state_dict())
    assert agent.hparams["discount"] == again.hparams["discount"] == pytest.approx(discount)
