"""How far an SCM can be trusted."""

from collections import defaultdict
from dataclasses import dataclass

import torch
from torch import Tensor
from torchmetrics import MeanMetric, MeanSquaredError
from torchmetrics.functional.classification import binary_accuracy, binary_confusion_matrix, binary_f1_score

from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.evaluation.dependence import Dependence
from cfrl_lightning.scm import SCM, Oracle

MOST_ROWS = 10_000
_REPEATS, _TRIALS = 10, 10_000
"""Other actions that are tried from each step, against an oracle, while they are no more than so many in all."""


@dataclass
class Findings:
    """An audit's figures, and what its pictures show. Changes of state are `[rows, columns]`, in scaled units.

    Attributes:
        changes: The logged change and the one predicted with zero noise.
        ends: Counts of logged end flags (rows) against predicted ones (columns).
        dependence: Of each noise column on each observation and action.
        effects: What another action changes, in truth and in the model.
    """

    figures: dict[str, float]
    changes: tuple[Tensor, Tensor]
    ends: Tensor
    noise: Tensor | None = None
    dependence: Tensor | None = None
    effects: tuple[Tensor, Tensor] | None = None


@torch.no_grad()
def audit(scm: SCM, steps: Transitions, oracle: Oracle | None = None) -> Findings:
    """Hold a model against steps that it was not trained on, and against the truth if there is an oracle."""
    with seeded("audit"):
        known = steps.has_next > 0
        typical = scm.typical(steps.observation, steps.action)
        ends = typical.terminated.long(), steps.terminated.long()
        figures = {"reward_error": _rms(typical.reward, steps.reward), "termination_accuracy": binary_accuracy(*ends)}
        if steps.terminated.any():
            figures["termination_f1"] = binary_f1_score(*ends)
        seen, predicted = steps[known], typical.next_observation[known]
        changes = seen.next_observation - seen.observation, predicted - seen.observation
        findings = Findings({}, changes, binary_confusion_matrix(*ends))
        if len(seen):
            figures |= _fit(scm, seen) | {"prediction_error": _rms(*changes)}
            if scm.abducts and scm.noise_size:
                figures |= _independence(scm, seen, findings)
            if oracle is not None and len(understood := seen[oracle.knows(seen)]):
                figures |= _against_truth(scm, oracle, understood, findings)
    findings.figures = {name: value.item() for name, value in figures.items()}
    return findings


def _fit(scm: SCM, steps: Transitions) -> dict[str, Tensor]:
    nll = MeanMetric(sync_on_compute=False, nan_strategy="disable").to(steps.reward.device)
    for part in steps.split(1_024):
        nll.update(scm.nll(part))
    repeated = scm.counterfactual(steps, steps.action).next_observation
    return {"nll": nll.compute(), "consistency_error": _rms(repeated, steps.next_observation)}


def _independence(scm: SCM, steps: Transitions, findings: Findings) -> dict[str, Tensor]:
    dependence, findings.noise = Dependence(), scm.abduce(steps)
    dependence.update(findings.noise, torch.column_stack([steps.observation, steps.action]))
    findings.dependence, p = dependence.compute()
    # Bonferroni's correction, for having looked at every pair.
    return {"noise_dependence": findings.dependence.max(), "noise_independence_p": (p.min() * p.numel()).clamp(max=1)}


def _against_truth(scm: SCM, oracle: SCM, steps: Transitions, findings: Findings) -> dict[str, Tensor]:
    errors: dict[str, MeanSquaredError] = defaultdict(lambda: _error().to(steps.reward.device))
    for _ in range(min(_REPEATS, max(1, _TRIALS // len(steps)))):
        action = _other_action(steps.action, len(scm.schema.labels))
        true, answer = oracle.counterfactual(steps, action), scm.counterfactual(steps, action)
        errors["model"].update(answer.next_observation, true.next_observation)
        errors["effect"].update(steps.next_observation, true.next_observation)
        if oracle.noise_size:
            errors["fresh"].update(oracle.sample(steps.observation, action).next_observation, true.next_observation)
        errors["end"].update(answer.terminated, true.terminated)
    findings.effects = true.next_observation - steps.next_observation, answer.next_observation - steps.next_observation
    error = errors["model"].compute()
    return ({"counterfactual_error": error / errors["fresh"].compute()} if oracle.noise_size else {}) | {
        "effect_error": error / errors["effect"].compute(),
        "counterfactual_termination_accuracy": 1 - errors["end"].compute() ** 2,
    }


def _other_action(action: Tensor, labels: int) -> Tensor:
    if not labels:
        return torch.empty_like(action).uniform_(-1, 1)
    return (action + torch.randint_like(action, 1, max(labels, 2))) % labels


def _error() -> MeanSquaredError:
    return MeanSquaredError(squared=False, sync_on_compute=False)  # Every rank audits the same rows.


def _rms(answer: Tensor, truth: Tensor) -> Tensor:
    return _error().to(truth.device)(answer.contiguous(), truth.contiguous())
