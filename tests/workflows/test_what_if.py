from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import cfrl_lightning as cfrl
from cfrl_lightning.envs.making import make_oracle

OBS = [f"obs_{i}" for i in range(4)]
NEXT, ANSWER = ([f"{prefix}{name}" for name in OBS] for prefix in ("next_", "whatif_next_"))


@pytest.fixture
def table(cartpole_csv):
    frame = pd.read_csv(cartpole_csv)
    return frame.assign(whatif_action=10 - frame["action"])


@pytest.fixture
def ask(finished_run):
    def ask(frame, checkpoint=finished_run.checkpoint, **options):
        frame.to_csv("asked.csv", index=False)
        return pd.read_csv(cfrl.whatif(checkpoint, "asked.csv", "answers.csv", overwrite=True, **options))

    return ask


def test_answers_are_the_true_counterfactuals_in_the_rows_own_order(ask, table):
    table = table.sample(2 * len(table), replace=True, random_state=0).reset_index(drop=True)
    answers, oracle = ask(table), make_oracle("CartPoleSD-v0")
    before, action, after = table[OBS].to_numpy(), table["action"].to_numpy(), table[NEXT].to_numpy()
    truth, _, ended = oracle.predict(before, 10 - action, oracle.abduce(before, action, after, np.zeros((1, 5))))
    pd.testing.assert_frame_equal(answers[table.columns], table)
    assert np.abs(answers[ANSWER] - truth).to_numpy().mean() < 0.005
    assert (answers["whatif_terminated"] == ended).mean() > 0.99
    assert (answers["whatif_reward"] == 1).all() and answers["whatif_abduced"].all()
    assert answers["whatif_supported"].mean() > 0.99


def test_the_scms_own_file_answers_as_the_agents_does(ask, table, finished_run):
    pd.testing.assert_frame_equal(ask(table), ask(table, finished_run.folder / "checkpoints/scm.ckpt"))


def test_rows_may_ask_nothing_and_tables_may_lack_outcomes(ask, table):
    full = ask(table)
    table.loc[1, "whatif_action"] = None
    answers = ask(table.drop(columns=[*NEXT, "reward", "terminated", "truncated"]))
    assert answers.loc[1, ANSWER].isna().all()
    answers, full, table = (frame.drop(1) for frame in (answers, full, table))
    assert answers["whatif_abduced"].tolist() == (~table["terminated"]).tolist()
    np.testing.assert_allclose(answers[ANSWER][~table["terminated"]], full[ANSWER][~table["terminated"]], atol=1e-6)
    assert (answers["whatif_terminated"] == table["terminated"]).mean() > 0.98


@pytest.mark.parametrize("doses", [["none", "low", "high"], [0.0, 5.5, 20.5]])
def test_actions_that_the_log_does_not_support_are_marked(ask, doses):
    rng = np.random.default_rng(0)
    fever = rng.uniform(36, 41, 2_000)
    choice = np.where(fever > 38.5, 2, rng.integers(2, size=2_000))  # A high dose for a fever, and only then.
    dose = np.array(doses)[choice]
    if not isinstance(doses[0], str):
        dose = np.where(choice == 2, 20.5 + rng.normal(size=2_000), rng.uniform(0, 6, 2_000))
    log = pd.DataFrame(
        {"bed": range(2_000), "temp": fever, "dose": dose, "next_temp": fever - 0.5 * choice, "reward": 0}
    )
    log.to_csv("log.csv", index=False)
    columns = {"observation": ["temp"], "action": ["dose"], "episode": "bed"}
    run = cfrl.fit("scm/flow", "log.csv", {"data.columns": columns, "trainer.max_steps": 500, "audit.pictures": False})
    asked = log[:5].assign(temp=[37, 37, 40, 40, 50], whatif_action=np.array(doses)[[1, 2, 2, 1, 2]])
    answers = ask(asked, run.checkpoint)
    assert answers["whatif_supported"].tolist() == [True, False, True, False, False]
    assert "whatif_next_obs_temp" in answers


def test_several_continuous_actions_are_matched_by_name(ask):
    heat, stir, level = np.random.default_rng(0).uniform(0, 100, (3, 500))
    log = {"episode": range(500), "obs_level": level, "action_heat": heat, "action_stir": stir, "reward": -heat}
    log = pd.DataFrame(log).assign(next_obs_level=level + 2 * heat - stir)
    log.to_csv("log.csv", index=False)
    run = cfrl.fit("scm/flow", "log.csv", {"trainer.max_steps": 1, "audit.pictures": False})
    answers = ask(log[log.columns[::-1]].assign(whatif_action_stir=10, whatif_action_heat=30), run.checkpoint)
    np.testing.assert_allclose(answers["whatif_next_obs_level"], level + 50, atol=0.01)
    np.testing.assert_allclose(answers["whatif_reward"], -30, atol=0.01)


def test_an_episode_under_its_own_actions_is_the_logged_one(ask, table):
    answers = ask(table.assign(whatif_action=table["action"]), episode="3")
    assert answers["episode"].eq(3).all() and len(answers) == table["episode"].eq(3).sum()
    np.testing.assert_allclose(answers[ANSWER], answers[NEXT], atol=1e-4)
    assert answers["whatif_terminated"].tolist() == answers["terminated"].tolist()


def test_an_episode_under_other_actions_follows_the_true_replay(ask, table):
    longest, oracle = table["episode"].mode()[0], make_oracle("CartPoleSD-v0")
    answers = ask(table.assign(whatif_action=10), episode=longest, plot="replay.png")
    state = answers.loc[0, OBS].to_numpy(float)
    for _, row in answers.dropna().iterrows():
        noise = oracle.abduce(row[OBS].to_numpy(float), row["action"], row[NEXT].to_numpy(float), np.zeros(5))
        state = oracle.predict(state, 10, noise)[0]
        np.testing.assert_allclose(row[ANSWER].to_numpy(float), state, atol=0.1)
    assert answers.dropna()["whatif_terminated"].iloc[-1] and answers["whatif_reward"].isna().any()
    assert Image.open("replay.png").width > 500


def test_a_policy_can_choose_the_actions(ask, table, finished_run):
    answers = ask(table.drop(columns="whatif_action"), episode="3", policy=finished_run.checkpoint).dropna()
    states = answers[[f"whatif_{name}" for name in OBS]].to_numpy()
    assert answers["whatif_action"].tolist() == cfrl.load_policy(finished_run.checkpoint).act(states).tolist()
    np.testing.assert_array_equal(states[1:], answers[ANSWER][:-1])


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda t: t.drop(columns=["obs_3", "next_obs_3"]), [], "the model was fitted on"),
        (lambda t: t.drop(columns="whatif_action"), [], "no column 'whatif_action'"),
        (lambda t: t.assign(whatif_action=t.index), [], "row 13, column 'whatif_action': '11' is not an action"),
        (lambda t: t.assign(whatif_action="left"), [], "'left' is not an action"),
        (lambda t: t, ["--episode", "1000"], "no episode '1000'"),
        (lambda t: t, ["--plot", "replay.png"], "needs --episode"),
        (lambda t: t, ["--output", "asked.csv"], "exists"),
    ],
)
def test_bad_questions_are_refused_by_name(refused, table, finished_run, change, flags, message):
    change(table).to_csv("asked.csv", index=False)
    line = ["--ckpt_path", finished_run.checkpoint, "--source", "asked.csv", "--output", "answers.csv"]
    assert message in refused("whatif", *line, *flags)


def test_a_checkpoint_without_an_scm_is_refused(ask, table, cartpole_csv):
    with pytest.raises(cfrl.InputError, match="holds no SCM"):
        ask(table, cfrl.fit("agents/d3qn", cartpole_csv, {"trainer.max_steps": 1}).checkpoint)
    assert not Path("answers.csv").exists()
