"""Logs as people keep them."""

from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfrl_lightning import Columns, InputError, read_log
from cfrl_lightning.datasets import limits

WARD = pd.read_csv(
    StringIO("""episode,obs_level,obs_ward,action,reward,terminated
a,1.5,north,low,1,0
a,2.5,north,high,2,0
a,3.5,south,low,3,1
b,4.5,south,none,4,0
b,5.5,east,high,5,0
b,6.5,east,low,6,0
""")
)
CLEAN = read_log(WARD).fingerprint


def read(text, **columns):
    Path("log.csv").write_text(text)
    return read_log("log.csv", Columns(**columns))


def transitions(log):
    """Each step's first observation, and the one that followed it."""
    return list(zip(log.observations[log.has_next, 0], log.next_observations[log.has_next, 0], strict=True))


def test_words_are_categories_and_labels_whatever_their_case():
    log = read_log(WARD)
    assert (log.categories, log.observations[:, 1].tolist()) == (
        {"obs_ward": ["east", "north", "south"]},
        [1, 1, 2, 2, 0, 0],
    )
    assert read(WARD.to_csv(index=False).replace("east,low", "east, LOW ")).fingerprint == CLEAN


@pytest.mark.parametrize("cell", ["{} kg", "${}", "{}%", "<{}"])
def test_a_quantity_is_never_taken_for_a_category(cell):
    with pytest.raises(InputError, match=r"row 1, column 'obs_level': .* is not a finite number"):
        read_log(WARD.assign(obs_level=WARD["obs_level"].map(cell.format)))


def test_a_workbook_is_read_below_its_title_and_beside_its_notes():
    with pd.ExcelWriter("log.xlsx") as book:
        pd.DataFrame({"About": ["Kept by the night shift"]}).to_excel(book, sheet_name="Notes", index=False)
        WARD.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
        book.sheets["Data"]["A1"] = "Ward 3"
    assert read_log("log.xlsx").fingerprint == CLEAN


def test_each_file_or_sheet_is_an_episode():
    first, second = (part.drop(columns="episode") for _, part in WARD.groupby("episode"))
    Path("days").mkdir()
    first.to_csv("days/day_2.csv", index=False)
    second.rename(columns=str.upper).iloc[:, ::-1].to_excel("days/day_10.xlsx", index=False)
    for note in ("README.txt", "~$day_10.xlsx", "._day_2.csv"):
        Path("days", note).write_text("no table")
    with pd.ExcelWriter("days.xlsx") as book:
        first.to_excel(book, sheet_name="one", index=False)
        second.to_excel(book, sheet_name="two", index=False)
    assert read_log("days").fingerprint == read_log("days.xlsx").fingerprint == CLEAN
    first.assign(reward=[1, None, 3]).to_csv("days/day_2.csv", index=False)
    with pytest.raises(InputError, match=r"^days: day_2\.csv, row 3, column 'reward'"):
        read_log("days")


def test_a_dataframe_is_left_as_it_was_and_arrays_are_read_too():
    indexed = WARD.set_index("episode")
    assert read_log(indexed).fingerprint == CLEAN
    pd.testing.assert_frame_equal(indexed, WARD.set_index("episode"))
    arrays = {"observations": [[0], [1], [2]], "actions": [0, 1, 0], "rewards": [1, 2, 3], "terminals": [0, 1, 1]}
    assert read_log(arrays).returns.tolist() == [3, 3]


DAYS = pd.to_datetime(["2024-01-30", "2024-01-31", "2024-02-01"] * 2)


@pytest.mark.parametrize(
    "order",
    [
        {"step": [1, 2, 3] * 2},
        {"Time": [0.5, 0.75, 10] * 2},
        {"timestamp": DAYS},
        *({"date": DAYS.strftime(form)} for form in ("%Y-%m-%d %H:%M", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y")),
    ],
)
def test_shuffled_rows_are_put_in_order(order):
    shuffled = WARD.assign(**order).iloc[[2, 5, 0, 3, 4, 1]]
    assert read_log(shuffled).fingerprint == read(shuffled.to_csv(index=False)).fingerprint == CLEAN


def test_dates_that_could_be_read_two_ways_are_refused_only_if_it_matters():
    dated = WARD.assign(date=["01/02/2024", "02/02/2024", "01/03/2024"] * 2)
    assert read_log(dated).fingerprint == CLEAN
    with pytest.raises(InputError, match="day first or month first"):
        read_log(WARD.assign(date=["03/01/2024", "01/02/2024", "02/03/2024"] * 2).iloc[[2, 0, 1]])


@pytest.mark.parametrize(
    ("time", "columns"), [(["23:00", "23:30", "0:00"], {}), ([23, 0, 1], {"step": ""})], ids=["clock", "turned off"]
)
def test_a_time_of_day_leaves_the_order_alone(time, columns):
    assert read_log(WARD.assign(time=time * 2), Columns(**columns)).fingerprint == CLEAN


def test_without_an_episode_column_a_restarted_count_begins_an_episode_and_one_run_is_sorted():
    rows = WARD.drop(columns=["episode", "terminated"])
    assert read_log(rows.assign(step=[0, 1, 2, 0, 1, 2])).episode.tolist() == [0, 0, 0, 1, 1, 1]
    assert read_log(rows.assign(time=np.arange(6) / 2)[::-1]).fingerprint == read_log(rows).fingerprint


def test_ids_are_text():
    assert read("episode,obs_0,action\n1.1,0,0\n1.10,1,0\n007,2,0\n7,3,0\n").episodes == 4


def test_a_missing_step_number_is_not_bridged():
    steps = [0, 1, 2, 3, 5, 6]
    log = read_log(pd.DataFrame({"step": steps, "obs_0": steps, "action": 0}))
    assert transitions(log) == [(0, 1), (1, 2), (2, 3), (5, 6)]


def test_single_decisions_are_whole_episodes():
    assert read("episode,obs_0,action,reward\n1,5,0,1\n2,6,1,0\n").terminated.all()


def test_a_final_observation_may_follow_an_end_flag_with_no_episode_column():
    log = read("obs_0,action,reward,done\n1,0,1,yes\n2,,,\n5,1,1,\n6,,,\n")
    assert (transitions(log), log.terminated.tolist()) == ([(1, 2), (5, 6)], [True, False])


@pytest.mark.parametrize(
    ("last", "columns", "rewards"),
    [
        ("3,,30", {}, [-20, -30]),
        ("3,1,30", {"reward_on_arrival": True}, [-20, -30]),
        ("3,,30", {"reward_on_arrival": False}, [-10, -50]),
        ("3,,", {}, [-10, -20]),
    ],
)
def test_a_cost_may_belong_to_the_row_that_is_reached(last, columns, rewards):
    log = read(f"obs_0,action,risk\n1,0,10\n2,1,20\n{last}\n", cost="risk", **columns)
    assert (transitions(log), log.rewards.tolist()) == ([(1, 2), (2, 3)], rewards)


def test_a_reward_function_sees_named_columns_and_its_faults_are_one_line():
    Path("mine.py").write_text(
        "def rise(before, a, after): return (after.obs_level - before.obs_level).fillna(9) * (a.action == 'low')\n"
        "def blind(before, action, after): return after.obs_level\n"
        "def typo(before, action, after): return after.level\n"
    )
    assert read_log(WARD, Columns(reward_function="mine.py:rise")).rewards.tolist() == [1, 0, 9, 0, 0, 9]
    for name, message in [("blind", "nan for data row 3, which ends"), ("typo", "AttributeError"), ("gone", "gone")]:
        with pytest.raises(InputError, match=message):
            read_log(WARD, Columns(reward_function=f"mine.py:{name}"))


@given(
    st.lists(st.tuples(st.integers(0, 11), st.sampled_from(["obs_0", "action", "reward"])), max_size=5), st.booleans()
)
def test_dropping_incomplete_steps_keeps_exactly_the_complete_transitions(holes, infinite):
    row = np.arange(12.0)
    frame = pd.DataFrame({"episode": row // 6, "obs_0": row, "action": row, "reward": row})
    for place in holes:
        frame.loc[place] = np.inf if infinite else np.nan
    log = read_log(frame, Columns(drop_incomplete=True, reward_on_arrival=False))
    whole = [i for i in range(11) if i != 5 and (i + 1, "obs_0") not in holes and all(i != hole for hole, _ in holes)]
    assert transitions(log) == [(i, i + 1) for i in whole]
    assert log.observations[:, 0].tolist() == log.actions[:, 0].tolist() == log.rows.tolist()
    assert (log.episodes, log.terminated.any()) == (2, False)
    assert (np.diff(log.rows)[log.has_next_action[:-1]] == 1).all()


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_too_many_rows_are_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    (WARD.to_csv if name.endswith("csv") else WARD.to_parquet)(name)
    with pytest.raises(InputError, match="the limit is 5"):
        read_log(name)


def test_a_cut_workbook_is_one_error():
    WARD.to_excel("log.xlsx")
    Path("log.xlsx").write_bytes(Path("log.xlsx").read_bytes()[:-200])
    with pytest.raises(InputError, match=r"^log\.xlsx: cannot be read"):
        read_log("log.xlsx")


@pytest.mark.parametrize(
    "cells", ["1,410.5;7,695;-0.25", "1.410,5;7.695;−0,25", "1\xa0410,5;7 695;-,25", "1'410.5;7'695;-.25"]
)
def test_thousands_separators_are_read_once_a_cell_proves_the_decimal_mark(cells):
    log = read(f"episode;action;obs_0;obs_1;obs_2\nÖ;0;{cells}\n")
    assert log.observations.tolist() == [[1410.5, 7695, -0.25]]


def test_a_comma_that_could_be_either_is_refused():
    with pytest.raises(InputError, match="'7,695' is not a finite number"):
        read("action;obs_0\n0;7,695\n1;12\n")


def test_a_row_of_totals_is_refused():
    with pytest.raises(InputError, match="row 8, column 'episode': 'Total' marks a row of totals"):
        read(WARD.to_csv(index=False) + "Total,24,,,21,1\n")


def test_each_file_of_a_folder_has_its_own_form_of_date():
    Path("ward").mkdir()
    for name, dates in {"a": ["2024-02-01", "2024-01-31"], "b": ["01/02/2024", "31/01/2024"]}.items():
        pd.DataFrame({"date": dates, "obs_0": [2, 1], "action": 0, "reward": 0}).to_csv(f"ward/{name}.csv", index=False)
    assert read_log("ward").observations[:, 0].tolist() == [1, 2, 1, 2]
