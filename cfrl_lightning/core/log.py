"""A log of past decisions, in the user's units."""

import hashlib
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from cfrl_lightning.core.errors import require

MAX_COLUMNS = 1_000
_SOME_EPISODES, _STRETCHES, _STRETCH = 20, 5, 10
_FEW_EPISODES = 5


def check_columns(count: int) -> None:
    require(count <= MAX_COLUMNS, f"{count:,} observation and action columns; the limit is {MAX_COLUMNS:,}")


def spelled(names: list[str], values: np.ndarray, words: dict[str, list[str]]) -> dict[str, np.ndarray]:
    """`[rows, names]` values as columns, with words in place of their indices. NaN stays missing."""
    columns = dict(zip(names, values.T, strict=True))
    for name, listed in words.items():
        index = np.nan_to_num(columns[name].round().clip(0, len(listed) - 1), nan=-1).astype(int)
        columns[name] = np.array([*listed, None], dtype=object)[index]
    return columns


def same_reading(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether two records of an observation agree, up to the rounding of a file."""
    return np.isclose(first, second, rtol=1e-4, atol=1e-6)


@dataclass(frozen=True, eq=False)
class Log:
    """One row a step, with each episode's steps together and in order.

    Attributes:
        observations: `[steps, size]`, float32. Indices into `categories` where a column holds words.
        actions: `[steps, size]`. Indices into `action_words` where the actions are words.
        rewards: `[steps]`, or None if the log has none.
        next_observations: `[steps, size]`. A copy of the observation where `has_next` is false.
        has_next: Whether the step's next observation was logged.
        terminated: Whether the step truly ended its episode.
        truncated: Whether the record of the episode stops here although the process went on.
        rows: Each step's position among the source's rows.
        action_bounds: The lowest and highest allowed action, where the source declares them.
        dropped: How many incomplete steps were left out.
        reward_on_arrival: Whether the source gave each reward in the row that its step led to.
        reference_returns: Those of random and of expert play, where the source declares them.
    """

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray | None
    next_observations: np.ndarray
    has_next: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    rows: np.ndarray
    observation_names: list[str]
    action_names: list[str]
    action_words: list[str] = field(default_factory=list)
    action_bounds: tuple[list[float], list[float]] | None = None
    source: str = "the log"
    reference_returns: tuple[float, float] | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    dropped: int = 0
    reward_on_arrival: bool = False

    def __post_init__(self) -> None:
        check_columns(len(self.observation_names) + len(self.action_names))

    def __len__(self) -> int:
        return len(self.observations)

    @cached_property
    def episode(self) -> np.ndarray:
        """Each step's episode, numbered from 0."""
        ends = self.terminated | self.truncated
        return np.cumsum(ends) - ends

    @property
    def episodes(self) -> int:
        return int(self.episode[-1]) + 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each episode's number of steps."""
        return np.bincount(self.episode)

    @property
    def firsts(self) -> np.ndarray:
        """Each episode's first step."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def at_time_limit(self) -> np.ndarray:
        """Which steps are marked as true ends where many episodes stop and none goes on, as at a time limit."""
        longest = self.lengths == self.lengths.max()
        return self.terminated & longest[self.episode] & (longest.sum() >= max(_FEW_EPISODES, 0.1 * self.episodes))

    @property
    def usable(self) -> np.ndarray:
        """Which steps are transitions: those with a next observation or a true end."""
        return self.has_next | self.terminated

    @cached_property
    def has_next_action(self) -> np.ndarray:
        """Which steps are followed by the one that starts where they led."""
        joined = ~(self.terminated | self.truncated)
        for after, following in zip(self.next_observations.T, self.observations.T, strict=True):
            joined[:-1] &= same_reading(after[:-1], following[1:])
        return joined & self.has_next

    def goes_on(self, steps: np.ndarray) -> np.ndarray:
        """Which of these steps lead straight to the next one among them."""
        return self.has_next_action[steps] & np.append(np.diff(steps) == 1, False)

    @property
    def returns(self) -> np.ndarray | None:
        """Each episode's undiscounted return."""
        return None if self.rewards is None else np.bincount(self.episode, weights=self.rewards)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what was logged, whatever the file's format."""
        digest = hashlib.sha256(repr([*self.action_words, *self.categories.values()]).encode())
        numbers = (self.observations, self.actions, self.rewards, self.next_observations)
        for array in (*numbers, self.has_next, self.terminated, self.truncated):
            if array is not None:
                digest.update(np.ascontiguousarray(array, dtype="<f4").data)
        return digest.hexdigest()

    def only(self, episodes: np.ndarray) -> Self:
        """The episodes for which this is true."""
        kept, arrays = episodes[self.episode], {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: array[kept] for name, array in arrays.items() if isinstance(array, np.ndarray)})

    def named(self) -> tuple[dict[str, np.ndarray], ...]:
        """The columns of the observations, the actions and the next observations, as the user wrote them."""
        following = np.where(self.has_next[:, None], self.next_observations, np.nan)
        before, after = (spelled(self.observation_names, s, self.categories) for s in (self.observations, following))
        words = {self.action_names[0]: self.action_words} if self.action_words else {}
        return before, spelled(self.action_names, self.actions, words), after

    def split(self, held_out: float, stretches: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The transitions to train on and those held out, the same on every call.

        Whole episodes are held out, or the last steps of a log of very few. With `stretches`, a log of a few long
        episodes gives up evenly spaced runs of steps instead: one episode may be like no other.
        """
        steps = np.flatnonzero(self.usable)
        if held_out == 0:
            return steps, steps[:0]
        require(len(steps) > 1, f"{self.source}: one transition is too few to fit a model")
        episodes = np.unique(self.episode[steps])
        if stretches and len(episodes) < _SOME_EPISODES and held_out * len(steps) >= _STRETCHES * _STRETCH:
            held = np.arange(len(steps)) % round(_STRETCH / held_out) < min(_STRETCH, round(_STRETCH / held_out) - 1)
            return steps[~held], steps[held]
        if len(episodes) < _FEW_EPISODES:
            cut = len(steps) - max(1, int(held_out * len(steps)))
            return steps[:cut], steps[cut:]
        # RandomState's stream is frozen across NumPy releases, so a checkpoint's split is too.
        shuffled = np.random.RandomState(0).permutation(episodes)
        held = np.isin(self.episode[steps], shuffled[: max(1, int(held_out * len(episodes)))])
        return steps[~held], steps[held]
