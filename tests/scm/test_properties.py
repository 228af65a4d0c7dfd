"""What holds of a flow and of the scaling whatever the log, the units and the weights."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.scm import Flow
from tests.tasks import one_step_episodes

KINDS = {
    "number": lambda values: values,
    "flag": lambda values: values > 0,
    "grade": lambda values: values.round().clip(-2, 2),
    "clipped": lambda values: values.clip(0, None),
    "constant": np.ones_like,
}


@st.composite
def logs(draw):
    """Columns of any kind and units, with discrete or continuous actions."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    kinds = draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=4))
    unit = 10.0 ** rng.integers(-4, 5, len(kinds))
    states = np.stack([KINDS[kind](rng.normal(size=(2, 80))) for kind in kinds], axis=-1)
    before, after = unit * (states + rng.integers(-20, 20, len(kinds)))
    discrete = draw(st.booleans())
    actions = rng.choice([-3, 0, 5, 20], 80) if discrete else rng.normal(3, unit[0], (80, draw(st.integers(1, 2))))
    return one_step_episodes(before, actions, after, rng.normal(0, unit[-1], 80))


def random_flow(log, form):
    torch.manual_seed(0)
    flow = Flow(hidden_sizes=[8], forms=[form])
    flow.prepare(log)
    for parameter in flow.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return flow.requires_grad_(False)


flows = st.sampled_from(["linear", "additive", "robust", "shaped", "spline"])


@given(logs(), flows)
def test_the_logged_action_gives_the_logged_outcome(log, form):
    flow = random_flow(log, form)
    steps = Transitions.of(log, flow.schema)
    torch.testing.assert_close(flow.counterfactual(steps, steps.action), steps.outcome, atol=2e-3, rtol=0)


@given(logs(), flows, st.integers(0, 3))
def test_an_observation_never_falls_with_its_own_noise_and_ignores_the_others(log, form, column):
    flow = random_flow(log, form)
    steps, column = Transitions.of(log, flow.schema), column % log.observations.shape[1]
    noise = torch.randn(len(steps), flow.noise_size)
    raised = noise.index_add(1, torch.tensor([column]), torch.rand(len(steps), 1))
    low, high = (flow.predict(steps.observation, steps.action, u).next_observation for u in (noise, raised))
    assert (high[:, column] >= low[:, column] - 1e-6).all()
    assert (high != low).any(0).nonzero().flatten().tolist() in ([], [column])


@given(logs())
def test_scaling_is_undone_and_survives_saving(log):
    schema = Schema.from_dict(Schema.of(log, "auto").to_dict())
    scaled = Transitions.of(log, schema)
    np.testing.assert_allclose(scaled.observation.std(0), np.ptp(log.observations, axis=0) > 0, atol=0.3)
    miss = schema.restore_observations(scaled.observation.numpy()) - log.observations
    assert (np.abs(miss) <= 1e-5 * np.abs(log.observations).max(0)).all()
    actions = schema.restore_actions(scaled.action.numpy()).reshape(log.actions.shape)
    np.testing.assert_allclose(actions, log.actions, atol=1e-5 * np.abs(log.actions).max())
