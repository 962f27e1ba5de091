"""A game in normal form, from payoff arrays or from a formula."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arena.agent import hooks
from arena.agent.base import Agent, as_lists
from arena.agent.setting import Setting
from arena.core.arrays import LARGEST, MAX_CELLS, divisor, long_form, wide_form
from arena.core.checks import number, within_limit
from arena.core.compiled import Floats, Ints, Kernel, Matrix, Struct
from arena.core.compiled.fields import Declared, changed_parameters, check_parameters, declare_fields
from arena.core.errors import InputError
from arena.core.frozen import frozen_property
from arena.core.text import require_arguments, spell
from arena.engine.game import CATALOGUE, Game, LossRange, Yardstick
from arena.engine.stage import Layout, Stage
from arena.games.normal_form.formula import Formula, compile_formula, compiled_table, python_table, raise_fault
from arena.games.normal_form.payoffs import (
    MAX_ARRAY_PLAYERS,
    action_labels,
    require_no_amounts,
    require_within,
    stacked_payoffs,
)
from arena.games.normal_form.rounds import MEASURES, Gains, JointPlay, normal_form

SMALL_FORMULA = 50_000  # payoffs; up to this many are listed when the game is made
MAX_GAINS = 10**8


class NormalForm(Game):
    """Any number of players, and any sums. `payoffs` has an array for each player, indexed by all players' actions.

    `actions` labels them: one list for all players, or one for each. For a game from a formula, write a subclass with
    `actions`, `payoff` and `payoff_range`, and with `players` and any parameters as annotated fields.
    """

    kind = "normal_form"
    measures: Mapping[str, str] = MEASURES
    measures_heading = (
        "Distance from a correlated equilibrium",
        "The most that one player would gain by deviating from the average joint play. No-regret play takes the first "
        "to zero, and play with no swap regret both.",
    )
    figures = ("strategy", "simplex")
    _declared: ClassVar[dict[str, Declared]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.payoff is not NormalForm.payoff:
            cls._declared = declare_fields(cls, Game.__annotations__, eq=False)

    def __new__(cls, *positional: Any, **named: Any) -> Self:
        if positional or named:
            require_arguments(cls.name, cls, named, positional)
        known = [*dir(NormalForm), "actions", "players"]
        for name in hooks.uncalled_methods(cls, known):
            raise hooks.never_called(cls, name, ("payoff", "payoff_range"), {})
        return super().__new__(cls)

    def __init__(
        self,
        payoffs: Sequence[ArrayLike] | NDArray[Any],
        *,
        actions: Sequence[Any] | None = None,
        name: str | None = None,
    ) -> None:
        stacked, labels = stacked_payoffs(payoffs)
        self.players = len(stacked)
        self.actions = action_labels(labels if actions is None else actions, self.players, stacked.shape[1:])
        self.name = name or f"{'x'.join(map(str, stacked.shape[1:]))} game"
        table = vars(self)["_table"] = stacked.reshape(self.players, -1)
        require_within(self.name, table, stacked.shape[1:])
        self._set_up(self.actions, np.column_stack([table.min(axis=1), table.max(axis=1)]), tabulated=True)

    def __post_init__(self) -> None:
        """Completes a game from a formula, once its parameters are set."""
        kind = type(self)
        for name, field in self._declared.items():
            if not field.is_parameter or (getattr(self, name) is None and field.is_numeric):
                raise InputError(f"{kind.__name__}.{name} needs a value, since a game has parameters and no state")
        check_parameters(self, self._declared)
        if not hasattr(self, "actions"):
            raise InputError(f'{kind.__name__} must say its actions, as in actions = ("keep", "give")')
        hooks.require_signature(kind, NormalForm, "payoff")
        self.name = spell(kind.name, changed_parameters(self))
        labels = action_labels(self.actions, getattr(self, "players", None))
        vars(self).setdefault("players", len(labels))
        hooks.require_read(self, ["players", "actions"])
        if "actions" not in hooks.names_used(kind):
            require_no_amounts(self.actions)
        least, most = self.payoff_range()
        ends = number("the least payoff", least, -LARGEST), number("the greatest payoff", most, least)
        cells = len(labels) * math.prod(map(len, labels))
        self._set_up(
            labels, np.tile(ends, (len(labels), 1)), cells <= SMALL_FORMULA and len(labels) <= MAX_ARRAY_PLAYERS
        )
        if self._tabulated:
            table = vars(self)["_table"] = python_table(self.name, self.payoff, self.shape)
            require_within(self.name, table, self.shape, *ends)

    def _set_up(self, labels: Sequence[Sequence[str]], ranges: Floats, tabulated: bool) -> None:
        self._labels = labels
        self._ranges = ranges  # each player's least and greatest payoff
        self._tabulated = tabulated
        self.shape = tuple(map(len, labels))
        self.seats = [f"player_{player}" for player in range(len(labels))]
        self.preview = "losses" if tabulated else None
        self.pairwise = tabulated and len(labels) == 2
        self.measuring_cost = sum(size * size for size in self.shape)
        within_limit("pairs of one player's actions", self.measuring_cost, MAX_GAINS)

    def payoff(self, player: int, actions: Ints) -> float:
        """What a player gets when each takes the action with that number."""
        return float(self.payoffs[player][tuple(actions)])

    def payoff_range(self) -> tuple[float, float]:
        """The least and the greatest payoff, or any numbers that enclose them. Losses are scaled by these."""
        if "_ranges" not in vars(self):
            raise InputError(
                f"{type(self).__name__} must define payoff_range(self), giving its least and greatest payoff"
            )
        return float(self._ranges.min()), float(self._ranges.max())

    @property
    def _is_listable(self) -> bool:
        return self.players * math.prod(self.shape) <= MAX_CELLS and self.players <= MAX_ARRAY_PLAYERS

    @frozen_property
    def _table(self) -> Matrix:
        if not self._is_listable:
            raise InputError(f"{self.name} has over {MAX_CELLS:,} payoffs, too many to list; use sampled mode")
        table = compiled_table(self, self.shape)
        require_within(self.name, table, self.shape, *self._ranges[0])
        return table

    @property
    def payoffs(self) -> Floats:
        """Indexed by player, and then by all players' actions."""
        return self._table.reshape(self.players, *self.shape)

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        matrices = [self.payoffs[0], self.payoffs[1].T] if self.pairwise else [None] * self.players
        settings = [Setting(len(own), rounds, own, matrix) for own, matrix in zip(self._labels, matrices, strict=True)]
        return Layout(settings, sum(self.shape) - np.array(self.shape))

    def loss_range(self, stage: Stage) -> LossRange:
        return LossRange(-self._ranges[:, 1], self._spans)

    @property
    def _spans(self) -> Floats:
        return np.array([divisor(most - least) for least, most in self._ranges])

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        sizes = np.array(self.shape)
        gains = Gains(self.players)
        gains.bind("table", np.zeros(self.measuring_cost), None, np.cumsum(sizes**2) - sizes**2, (sizes, sizes))
        rules = JointPlay(gains=gains, formula=Formula())
        room = max(self.shape)
        if self._tabulated or stage.options.mode == "mixed":
            rules.table = self._table
            room = max(room, math.prod(self.shape) // min(self.shape[0], self.shape[-1]))
        else:
            rules.formula = compile_formula(self, self.shape, sum(self.shape))
        rules.earlier, rules.later = np.zeros((2, room))
        if self._is_listable:
            rules.joint = np.zeros(math.prod(self.shape))
            rules.strides = len(rules.joint) // np.cumprod(sizes)
        return normal_form, rules

    def check(self, stage: Stage) -> None:
        rules: Any = stage.state.rules
        raise_fault(self.name, rules.formula)

    def facts(self, final: Mapping[str, Any], rounds: int) -> dict[str, Any]:
        return {"actions": self.shape}

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        if not self._is_listable:
            return {}
        rules: Any = stage.state.rules
        played = np.flatnonzero(rules.joint)
        probability = rules.joint[played] / stage.state.weight

        def joint() -> pd.DataFrame:
            actions = dict(zip(self.seats, np.unravel_index(played, self.shape), strict=True))
            return pd.DataFrame(actions | {"probability": probability})

        return {"joint": joint}

    def yardstick(self, best: Floats, alike: NDArray[np.bool_], rounds: int) -> Yardstick:
        """The least payoff scores 0, and the greatest 1."""
        sides = [slice(side, None, 2) for side in range(min(self.players, 2))]
        par = [self._ranges[side, 0].mean() for side in sides]
        return Yardstick(par, [self._spans[side].mean() for side in sides], 0.0)

    def round_cost(self, mode: str) -> int:
        return 15 + sum(self.shape) + (self.players * math.prod(self.shape) // 8 if mode == "mixed" else 0)

    def standard_field(self, seat: int, mode: str) -> list[Any]:
        """Pure actions, uniform play and learners."""
        if self.players == 1:
            return ["hedge"]
        common = min(8, *(size for other, size in enumerate(self.shape) if other != seat))
        pure = [f"fixed:action={action}" for action in range(common)]
        return [*pure, "fixed", "hedge", "rm+", "follow-the-leader", "best-response"]

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        """A small game from a formula is stored as its payoffs, so that it opens without the formula's code."""
        if not self._tabulated:
            parameters = {name: as_lists(getattr(self, name)) for name in self._declared}
            return {"formula": type(self).name, "parameters": parameters}, {}
        options = {"actions": self._labels, "ranges": self._ranges.tolist()}
        return options, {"payoffs": long_form(self._table, "player", "profile", "payoff")}

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        if "formula" in options:
            return CATALOGUE.find(options["formula"])(**options["parameters"])  # type: ignore[return-value]
        payoffs = wide_form(tables["payoffs"]).reshape(-1, *map(len, options["actions"]))
        return cls(payoffs, actions=options["actions"])._replace(_ranges=np.array(options["ranges"], float))
