"""Whether one group of variables depends on another, in any way that a table of quintiles shows."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

_BINS = 5


class Dependence(Metric):
    """Cramér's V, less its bias (Bergsma, 2013), for each pair of an x column and a y column.

    It is 0 under independence and 1 where one fixes the other, and it sees a changing spread or skew
    as well as a changing mean. `compute` also gives each pair's p-value, by Pearson's χ² test.
    """

    x: list[Tensor]
    y: list[Tensor]

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)
        self.add_state("x", [])
        self.add_state("y", [])

    def update(self, x: Tensor, y: Tensor) -> None:
        self.x.append(x)
        self.y.append(y)

    def compute(self) -> tuple[Tensor, Tensor]:
        x, y = (_binned(dim_zero_cat(values)) for values in (self.x, self.y))  # [rows, columns, bins]
        counts = torch.einsum("nia,njb->ijab", x, y).double()
        expected = counts.sum(-1, keepdim=True) * counts.sum(-2, keepdim=True) / len(x)
        chi2 = ((counts - expected).square() / expected).nan_to_num().sum((-2, -1))
        free_x, free_y = (x.any(0).sum(-1) - 1)[:, None], y.any(0).sum(-1) - 1
        freedom = (free_x * free_y).clamp(min=1)
        strength = ((chi2 - freedom).relu() / len(x) / torch.minimum(free_x, free_y).clamp(min=1)).sqrt()
        return strength, torch.special.gammaincc(freedom.double() / 2, chi2 / 2)


def _binned(values: Tensor) -> Tensor:
    """Each value's quintile, one-hot. Equal values share a bin, that of their mean rank."""
    columns = values.T.contiguous()
    ordered = columns.sort().values
    ranks = torch.searchsorted(ordered, columns) + torch.searchsorted(ordered, columns, right=True)
    return F.one_hot(ranks.T * _BINS // (2 * len(values) + 1), _BINS).float()
