import pytest
import torch

from cfrl_lightning.nets.continuous import Continuous
from cfrl_lightning.nets.limits import Limits
from cfrl_lightning.nets.ordered import Ordered
from cfrl_lightning.nets.regression import sparse_regression


def shaken(mechanism):
    for parameter in mechanism.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return mechanism.requires_grad_(False)


@pytest.mark.parametrize("form", ["linear", "additive", "shaped", "spline"])
def test_a_continuous_mechanism_rises_inverts_and_has_a_density(form):
    mechanism = shaken(Continuous(3, 2, form, [8]))
    x, u = torch.randn(3).expand(4_001, 3), torch.linspace(-6, 6, 4_001)[:, None].expand(-1, 2)
    y = mechanism(x, u)
    assert (y.diff(dim=0) > 0).all()
    torch.testing.assert_close(mechanism.abduce(x, y), u, atol=1e-3, rtol=0)
    torch.testing.assert_close(
        torch.trapezoid((-mechanism.nll(x, y)).exp(), y, dim=0), torch.ones(2), atol=2e-3, rtol=0
    )


def test_posterior_noise_gives_the_outcome_and_is_standard_normal():
    mechanism = shaken(Ordered(3, [[0.0, 1.0], [-1.0, 2.0, 5.0]], [8]))
    x = torch.randn(20_000, 3)
    y = mechanism(x, torch.randn(20_000, 2))
    u = mechanism.abduce(x, y)
    assert torch.equal(mechanism(x, u), y)
    assert u.mean(0).abs().max() < 0.03 and (u.std(0) - 1).abs().max() < 0.03


def test_a_limit_holds_far_beyond_the_examples():
    x, limits = torch.randn(1_000, 4), Limits(4)
    limits.load_state_dict(limits.calibrated(x, (x[:, 2:3].abs() > 1.8).float()), strict=False)
    far = torch.tensor([[0, 0, 30.0, 0], [0, 0, -30, 0], [5, -5, 0, 5]])
    assert limits(far, torch.zeros(3, 1)).flatten().tolist() == [1, 1, 0]


def test_regression_drops_inputs_that_explain_nothing():
    x = torch.randn(200, 10)
    weight, bias, _ = sparse_regression(x, 2 * x[:, :1] + 3 + 0.1 * torch.randn(200, 1))
    assert [weight[0, 0].item(), bias.item()] == pytest.approx([2, 3], abs=0.03)
    assert (weight[0, 1:].abs() < 1e-4).sum() >= 4
