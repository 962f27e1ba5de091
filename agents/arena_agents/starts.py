"""Where a learner starts: the parameter `initial`."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from arena.agent.hooks import require_passed_on
from arena.agent.rule import Rule
from arena.agent.seat import PerAction
from arena.agent.setting import Setting
from arena.core.checks import number
from arena.core.compiled import Floats
from arena.core.compiled.lanes import where
from arena.core.compiled.vectors import assign, dot, fill, inverse, largest, log, normalise_positive, smallest, softmax
from arena.core.errors import InputError, unknown
from arena_agents.adoption import write_scores

Start = Sequence[float] | Mapping[str, float] | Literal["random"] | None
LEAST_START = 1e-200  # a smaller weight could never outgrow the floor that `exp` puts under the others


def with_labels(given: Any) -> Any:
    """A mapping or a labelled Series as [label, probability, label, ...], which has a text form and can be saved."""
    if not hasattr(given, "keys"):
        return given
    if list(given.keys()) == list(range(len(given))) and not isinstance(given, Mapping):
        return given
    return [part for label, share in given.items() for part in (str(label), share)]


def _is_by_label(shares: Sequence[Any] | Floats) -> bool:
    return len(shares) % 2 == 0 and all(isinstance(label, str) for label in shares[::2])


def require_strategy(what: str, shares: Sequence[Any], hint: str = "") -> None:
    shares = shares[1::2] if _is_by_label(shares) else shares
    mass = sum(number(f"each probability of {what}", share) for share in shares)
    if abs(mass - 1) > 1e-5:
        raise InputError(f"{what} must sum to 1, not {mass:g}; write thirds as 1/3{hint}")


def fitted(what: str, shares: Sequence[Any] | Floats, setting: Setting) -> Floats:
    """A strategy as an array for that seat, with the rounding taken out of its sum."""
    if _is_by_label(shares):
        places = {label: place for place, label in enumerate(setting.labels)}
        strategy = np.zeros(setting.actions)
        for label, share in zip(shares[::2], shares[1::2], strict=True):
            if label not in places:
                raise unknown("action", label, setting.labels)
            strategy[places[label]] += share
    else:
        strategy = np.array(shares, float)
    if len(strategy) != setting.actions:
        raise InputError(f"{what} has {len(strategy)} probabilities for {setting.actions} actions")
    strategy /= strategy.sum()
    return strategy


class Starting(Rule):
    """A rule whose first strategy can be chosen. After `begin`, that strategy is `opening`."""

    initial: Start = dataclasses.field(default=None, kw_only=True)
    opening: PerAction
    # These three come from the parameter alone, and never change.
    start_is_chosen: bool
    start_is_random: bool
    start_has_zeros: bool

    def __post_init__(self) -> None:
        vars(self)["initial"] = with_labels(self.initial)
        super().__post_init__()
        start = self.initial
        if start is None:
            return
        if isinstance(start, tuple):
            require_strategy("initial", start)
        elif start != "random":
            raise InputError(f'initial must be "random" or a strategy, as in initial=[0.7,0.3], not {start!r}')
        require_passed_on(type(self), "initial", ("prepare", "begin", "strategy"))

    def admits_actions(self) -> bool:
        """A set that grows begins with one action, which would leave no start to choose."""
        return super().admits_actions() and self.initial is None

    def prepare(self, setting: Setting) -> dict[str, Any]:
        state = super().prepare(setting)
        start = self.initial
        if start is None:
            return state
        if setting.graph:
            raise InputError(
                'initial needs listed actions, not the paths of a graph; in route choice give routes="fixed"'
            )
        if isinstance(start, str):
            return state | {"start_is_chosen": True, "start_is_random": True}
        opening = fitted("initial", list(start), setting)
        opening[(opening > 0) & (opening < LEAST_START)] = LEAST_START
        return state | {"start_is_chosen": True, "start_has_zeros": not opening.all(), "opening": opening}

    def begin(self) -> None:
        if self.start_is_random:
            for i in range(self.n):
                self.opening[i] = -log(self.random())  # normalised exponentials are uniform on the simplex
            normalise_positive(self.opening)
        elif not self.start_is_chosen:
            fill(self.opening, 1 / self.n)


class Matching(Starting):
    """A rule that plays in proportion to positive regrets, and plays its first strategy whenever it has none."""

    _abreast = True

    def match_regrets(self, p: Floats) -> None:
        """Turn the regrets written in p into a strategy."""
        if self.start_is_chosen:
            opening = self.opening
            most = largest(p)
            for i in range(self.n):
                p[i] = where(most > 0, p[i], opening[i])
        normalise_positive(p)

    def adopt_regrets(self, regrets: Floats, p: Floats, step: float) -> None:
        """Turn the regrets towards p. Their positive part keeps its length, which is what experience adds to."""
        squares = 0.0
        for i in range(self.n):
            squares += max(regrets[i], 0.0) ** 2
        length = max(math.sqrt(squares), 1 / step)
        assign(regrets, length / math.sqrt(dot(p, p)), p)


class Prior(Starting):
    """Exponential weights, for which the first strategy is a prior."""

    def begin_scores(self, scores: Floats) -> None:
        """An action with no prior weight must never lead, since weights are computed relative to the leader's."""
        if self.start_has_zeros:
            for i in range(self.n):
                scores[i] = 0.0 if self.opening[i] > 0 else -math.inf

    def keeps_prior_apart(self) -> bool:
        """False if the prior is uniform, or is part of the scores."""
        return self.start_is_chosen

    def posterior(self, p: Floats, rate: float, scores: Floats) -> float:
        """`softmax`, with each weight multiplied by the prior."""
        mass = softmax(p, rate, scores)
        if self.keeps_prior_apart():
            opening = self.opening
            kept = dot(p, opening)
            factor = inverse(kept)
            for i in range(self.n):
                p[i] *= factor * opening[i]
            mass *= kept
        return mass

    def adopt_scores(self, scores: Floats, rate: float, p: Floats) -> None:
        """The scores take over from the prior, whose zeros could otherwise leave it only closed routes."""
        write_scores(scores, rate, p)
        fill(self.opening, 1.0)

    def rarity(self) -> float:
        """K = ln(1 / the least prior weight). No bound holds against an action that has none."""
        if self.start_has_zeros:
            return math.nan
        return -log(smallest(self.opening)) if self.start_is_chosen else math.log(self.n)
