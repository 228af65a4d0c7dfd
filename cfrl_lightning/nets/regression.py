"""Linear regression that finds out which inputs matter."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

_ROUNDS, _TRIMS, _TAME = 30, 3, 0.8
_SMALLEST_VARIANCE = 1e-12
SMALLEST_SPREAD = 1e-5


def sparse_regression(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Fit y = x·weightᵀ + bias by automatic relevance determination (MacKay, 1992).

    Each weight has a Gaussian prior whose variance is set by maximising the evidence. The weights
    of inputs that explain nothing shrink to zero, so a small log teaches few false causes. The bias is
    one more weight, so it teaches no false drift either.

    Returns:
        The weight `[outputs, inputs]`, the bias `[outputs]` and the residuals' root mean square `[outputs]`.
    """
    x, y = F.pad(x.double(), (0, 1), value=1), y.double()
    gram, totals = x.T @ x, y.square().sum(0)
    weight = torch.stack([_one_output(gram, *sums, len(x)) for sums in zip(y.T @ x, totals, strict=True)])
    spread = (y - x @ weight.T).square().mean(0).sqrt().clamp(min=SMALLEST_SPREAD)
    return weight[:, :-1].float(), weight[:, -1].float(), spread.float()


def trimmed_regression(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The same, fitted again without the rows that it misses most. The spread is still that of all rows."""
    weight, bias, _ = sparse_regression(x, y)
    for _ in range(_TRIMS):
        error = (y - F.linear(x, weight, bias)).abs()
        wildness = (error / error.median(0).values.clamp(min=SMALLEST_SPREAD)).amax(1)
        tame = wildness <= wildness.quantile(_TAME)
        weight, bias, _ = sparse_regression(x[tame], y[tame])
    return weight, bias, (y - F.linear(x, weight, bias)).square().mean(0).sqrt().clamp(min=SMALLEST_SPREAD)


def _one_output(gram: Tensor, cross: Tensor, total: Tensor, rows: int) -> Tensor:
    identity = torch.eye(len(gram), dtype=gram.dtype, device=gram.device)
    noise = (total / rows).clamp(min=_SMALLEST_VARIANCE)
    spread = noise.sqrt().expand(len(gram))
    # A hyperprior of this strength keeps a weight only if it is √(log n) standard errors from zero, as BIC does.
    doubt = math.log(max(rows, 3)) / 4 + 1 / (4 * math.log(max(rows, 3))) - 0.5
    for _ in range(_ROUNDS):
        # In units of the prior's spread, which keeps the inverse well posed as a spread reaches zero.
        covariance = torch.linalg.inv(identity + spread[:, None] * gram * spread / noise)
        weight = spread * (covariance @ (spread * cross)) / noise
        determined = (1 - covariance.diagonal()).clamp(min=_SMALLEST_VARIANCE)
        spread = weight.abs() / (determined + doubt).sqrt()
        error = total - 2 * weight @ cross + weight @ gram @ weight
        noise = torch.maximum(error / (rows - determined.sum()).clamp(min=1), 1e-8 * total / rows)
        noise = noise.clamp(min=_SMALLEST_VARIANCE)
    return weight
