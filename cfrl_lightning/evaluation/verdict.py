"""A finding, for `metrics.json` and for the closing summary."""

from dataclasses import dataclass, field


@dataclass
class Verdict:
    """Figures, and sentences that say what they show."""

    figures: dict[str, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
