"""What a model remembers of its log: names, labels, ranges and scaling, but no rows."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from cfrl_lightning.core.errors import InputError, located, require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.wording import word_key

_FEW_ENDS, _JOLT = 5, 4.0

ActionKind = Literal["discrete", "continuous", "auto"]

MAX_LABELS = 1_000
_FEW_LABELS = 32
_FEW_LEVELS = 12
_CLIPPED_SHARE = 0.01


@dataclass(frozen=True)
class Variable:
    """One numeric column, in the user's units. Networks see `(value - centre) / scale`.

    Attributes:
        levels: Every value that the column takes, if it takes only a few.
        clipped: Whether values pile up at `low`, and at `high`, as they do at a limit.
    """

    name: str
    centre: float
    scale: float
    low: float
    high: float
    levels: list[float]
    clipped: tuple[bool, bool]

    @classmethod
    def of(cls, name: str, values: np.ndarray, centred: bool = True) -> Self:
        distinct, counts = np.unique(values, return_counts=True)
        centre = float(values.mean(dtype=np.float64)) if centred else 0.0
        if abs(centre) < values.std(dtype=np.float64) / 2:
            centre = 0.0  # A column that straddles 0 often rests there, and models are simplest about the centre.
        spread = float(np.sqrt(np.mean(np.square(values.astype(np.float64) - centre))))
        few = len(distinct) <= max(1, min(_FEW_LEVELS, len(values) // 5))
        piled = counts >= max(5, _CLIPPED_SHARE * len(values))
        return cls(
            name,
            centre,
            scale=spread or 1.0,
            low=float(distinct[0]),
            high=float(distinct[-1]),
            levels=distinct.tolist() if few else [],
            clipped=(bool(piled[0]), bool(piled[-1])),
        )

    @classmethod
    def counting(cls, count: int) -> Self:
        """An index below `count`, unscaled."""
        return cls("index", 0.0, 1.0, 0.0, count - 1.0, levels=list(map(float, range(count))), clipped=(True, True))

    def scaled(self, value: float) -> float:
        return (value - self.centre) / self.scale

    @property
    def span(self) -> tuple[float, float]:
        """Its lowest and highest logged value, scaled."""
        return self.scaled(self.low), self.scaled(self.high)

    @property
    def limits(self) -> tuple[float, float]:
        """The scaled values that it cannot pass. A constant is a variable clipped to one value."""
        below, above = (clipped or self.low == self.high for clipped in self.clipped)
        return self.scaled(self.low) if below else -np.inf, self.scaled(self.high) if above else np.inf


def scaling(variables: list[Variable]) -> tuple[np.ndarray, np.ndarray]:
    """The centres and the scales of some columns."""
    centre, scale = np.array([(v.centre, v.scale) for v in variables], dtype=np.float32).T
    return centre, scale


def _jolted(change: np.ndarray, ended: np.ndarray) -> bool:
    """Whether most ends change a column several times as much as nearly any other step does."""
    if min(ended.sum(), (~ended).sum()) < _FEW_ENDS:
        return False
    return bool(np.median(change[ended]) > _JOLT * np.quantile(change[~ended], 0.95) > 0)


@dataclass(frozen=True)
class Schema:
    """The spaces of a log.

    Attributes:
        actions: Continuous actions are scaled to [-1, 1].
        labels: The discrete actions in order, or empty if actions are continuous.
        reward: Scaled but not shifted: a shift would change what ending an episode is worth.
        steady: The observations that change by the same amount at every step, such as an age or a clock.
        ends_observed: Whether the observation after every true end was logged.
        categories: For each observation that holds words, the words that its values index.
        violent_ends: Whether an end jolts some observation far more than other steps move it, as a crash does.
    """

    observations: list[Variable]
    actions: list[Variable]
    labels: list[int] | list[str]
    reward: Variable
    steady: list[int]
    ends_observed: bool
    categories: dict[str, list[str]] = field(default_factory=dict)
    violent_ends: bool = False

    @classmethod
    def of(cls, log: Log, kind: ActionKind) -> Self:
        with located(log.source):
            if log.rewards is None:
                raise InputError(
                    "no reward column; name it with --data.columns.reward, or give .cost or .reward_function"
                )
            require(log.usable.any(), "no step has a next observation or a true end")
            labels = action_labels(log, kind)
        last = log.has_next & (log.terminated | log.truncated)
        observations, steady, violent = [], [], False
        for index, name in enumerate(log.observation_names):
            before, after = log.observations[:, index], log.next_observations[:, index]
            variable = Variable.of(name, np.concatenate([before, after[last]]))
            if name in log.categories:
                variable = replace(variable, levels=np.unique([before, after]).tolist())
            observations.append(variable)
            change = (after - before)[log.has_next]
            if (change == change[:1]).all():
                steady.append(index)
            violent |= _jolted(np.abs(change), log.terminated[log.has_next])
        low, high = log.action_bounds or (log.actions.min(0).tolist(), log.actions.max(0).tolist())
        actions = [
            Variable(name, (a + b) / 2, (b - a) / 2 or 1.0, a, b, levels=[], clipped=(True, True))
            for name, a, b in zip(log.action_names, low, high, strict=True)
        ]
        reward = Variable.of("reward", log.rewards, centred=False)
        ends_observed = bool(log.has_next[log.terminated].all())
        return cls(observations, actions, labels, reward, steady, ends_observed, log.categories, violent)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        variables = {key: [Variable(**v) for v in saved[key]] for key in ("observations", "actions")}
        return cls(**{**saved, **variables, "reward": Variable(**saved["reward"])})

    def widened(self, log: Log) -> Self:
        """The ranges and levels of a longer log, in this scaling."""
        new = self.of(log, "discrete" if self.labels else "continuous")
        pairs = zip([self.reward, *self.observations], [new.reward, *new.observations], strict=True)
        reward, *observations = (replace(wide, centre=own.centre, scale=own.scale) for own, wide in pairs)
        return replace(new, observations=observations, actions=self.actions, labels=self.labels, reward=reward)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def observation_names(self) -> list[str]:
        return [variable.name for variable in self.observations]

    @property
    def words(self) -> list[str]:
        """The labels, if they are words."""
        return [label for label in self.labels if isinstance(label, str)]

    @property
    def label_numbers(self) -> np.ndarray:
        """The labels as a policy returns them: words travel as their indices."""
        return np.arange(len(self.labels)) if self.words else np.array(self.labels, dtype=np.int64)

    def aligned(self, log: Log) -> Log:
        """A log with the same columns, put in this order and with these categories."""
        actions = [variable.name for variable in self.actions]
        if (log.observation_names, log.action_names, log.categories) == (
            self.observation_names,
            actions,
            self.categories,
        ):
            return log
        with located(log.source):
            order = _positions("observations", log.observation_names, self.observation_names)
            alone = len(log.action_names) == len(actions) == 1  # A lone action's name does not matter.
            taken = [0] if alone else _positions("actions", log.action_names, actions)
            before, after = (
                self._recoded(array.take(order, axis=1), log.categories)
                for array in (log.observations, log.next_observations)
            )
        columns = {"observation_names": self.observation_names, "action_names": actions, "categories": self.categories}
        bounds = log.action_bounds and tuple([ends[index] for index in taken] for ends in log.action_bounds)
        chosen = {"actions": log.actions.take(taken, axis=1), "action_bounds": bounds}
        return replace(log, observations=before, next_observations=after, **columns, **chosen)  # type: ignore[arg-type]

    def _recoded(self, observations: np.ndarray, categories: dict[str, list[str]]) -> np.ndarray:
        """Observations whose words index another log's categories, made to index these."""
        require(
            set(categories) == set(self.categories),
            f"the columns of words are {list(categories)}, but the model's are {list(self.categories)}",
        )
        if categories == self.categories:
            return observations
        observations = observations.copy()
        for name, words in categories.items():
            known, column = [word_key(word) for word in self.categories[name]], self.observation_names.index(name)
            for word in words:
                require(word_key(word) in known, f"unknown {name} {word!r}; the model knows {self.categories[name]}")
            observations[:, column] = np.array([known.index(word_key(word)) for word in words])[
                observations[:, column].astype(int)
            ]
        return observations

    def scale_observations(self, observations: np.ndarray) -> np.ndarray:
        centre, scale = scaling(self.observations)
        return (observations - centre) / scale

    def restore_observations(self, scaled: np.ndarray) -> np.ndarray:
        centre, scale = scaling(self.observations)
        return scaled * scale + centre

    def scale_actions(self, actions: np.ndarray, words: list[str]) -> np.ndarray:
        """Turn `[steps, size]` logged actions into `[steps]` label indices, or into [-1, 1]."""
        if not self.labels:
            require(not words, f"the actions must be numbers, not words such as {words[:1]}")
            centre, scale = scaling(self.actions)
            return ((actions - centre) / scale).astype(np.float32)
        indices = self.label_indices(actions, words)
        if (indices < 0).any():
            value = actions[indices.argmin(), 0]
            shown = repr(words[int(value)]) if words else f"{value:g}"
            raise InputError(f"unknown action {shown}; the model knows {self.labels}")
        return indices

    def label_indices(self, actions: np.ndarray, words: list[str]) -> np.ndarray:
        """Each logged action's index among the labels, or -1. Letter case does not matter."""
        distinct, inverse = np.unique(actions[:, 0], return_inverse=True)
        found = [word_key(words[int(value)]) if words else value for value in distinct.tolist()]
        index = {label: position for position, label in enumerate([word_key(w) for w in self.words] or self.labels)}
        return np.array([index.get(label, -1) for label in found], dtype=np.int64)[inverse]

    def restore_actions(self, scaled: np.ndarray) -> np.ndarray:
        """The actions as an environment takes them."""
        if self.labels:
            return self.label_numbers[scaled]
        centre, scale = scaling(self.actions)
        return scaled * scale + centre


def action_labels(log: Log, kind: ActionKind) -> list[int] | list[str]:
    """The labels of the log's actions, or none if they are to be taken as continuous."""
    if kind == "continuous":
        require(not log.action_words, f"column {log.action_names[0]!r} holds words, not continuous actions")
        return []
    fractional = np.flatnonzero(log.actions[:, 0] % 1)
    distinct = np.unique(log.actions[:, 0])
    single = len(log.action_names) == 1
    if kind == "auto" and not log.action_words and (not single or len(fractional) or len(distinct) > _FEW_LABELS):
        return []
    need = "this model needs discrete actions, one column of whole numbers or words, but"
    require(single, f"{need} the log has {len(log.action_names)} columns of continuous actions")
    if len(fractional):
        value = log.actions[fractional[0], 0]
        raise InputError(f"{need} column {log.action_names[0]!r} is continuous (it holds {value:g})")
    require(len(distinct) <= MAX_LABELS, f"{len(distinct):,} different actions; the limit is {MAX_LABELS:,}")
    return log.action_words or [int(value) for value in distinct]


def _positions(part: str, found: list[str], wanted: list[str]) -> list[int]:
    require(sorted(found) == sorted(wanted), f"the {part} are {found}, but the model was fitted on {wanted}")
    return [found.index(name) for name in wanted]
