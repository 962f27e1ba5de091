"""Prediction with expert advice: one seat, whose actions are the experts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from arena.engine.board import FORESEE, FULL, MEASURE, PLAY, Board, Place
from arena.engine.game import Game, Layout
from arena.engine.match import Match
from arena.games.arrays import checked_labels, checked_matrix, long_form, wide_form
from arena.games.expert_columns import frame_columns, opinion_arrays
from arena.games.opinions import SCORES, score_opinions
from arena_agents.core.agent import Agent, Setting
from arena_agents.core.draws import derive, uniform
from arena_agents.core.errors import InputError, choice, number, whole
from arena_agents.core.native import Floats, Kernel, Matrix, Struct, helper, kernel
from arena_agents.core.numerics import assign, dot, fill, smallest

ADVERSARIES = ("random", "switching", "majority", "leader")
TABLE, RANDOM, SWITCHING, MAJORITY, LEADER = range(-1, 4)
DEFAULTS = {"edge": 0.2, "period": 500}
USERS = {"edge": ("random", "switching"), "period": ("switching",)}  # the adversaries on which each has an effect


class Advice(Struct):
    source: int
    losses: Matrix
    opinions: Matrix  # scaled to [0, 1]; empty if there are none
    sides: Matrix  # each round, experts who agree share a number below n
    edge: float
    period: int
    opinion: Floats  # for the coming round
    outcome: float
    known: Floats  # the last strategy that an adversary may see


@helper
def gather_opinions(board: Board, seat: Place, rules: Advice, now: int) -> None:
    opinion = rules.opinion
    if rules.source in (RANDOM, SWITCHING):
        today, era = derive(board.key, now), now // rules.period if rules.source == SWITCHING else 0
        best, rules.outcome = (derive(board.key, -2) % seat.n + era) % seat.n, uniform(today, -2) < 0.5
        for i in range(seat.n):
            opinion[i] = abs(rules.outcome - (uniform(today, i) < 0.5 - rules.edge * (i == best)))
    elif rules.source == MAJORITY:
        for i in range(seat.n):
            opinion[i] = i % 2
    elif now < len(rules.opinions):
        assign(opinion, 1.0, rules.opinions[now])
    assign(seat.context, 1.0 if seat.feedback == FULL else 0.0, opinion)  # with one's own loss they tell everybody's


@kernel
def expert_advice(call: int, board: Board, rules: Advice) -> None:
    seat, now = board.seats[0], board.round
    if call == MEASURE:
        seat.best = smallest(seat.total)
        return
    if call == FORESEE:
        assign(seat.signal, 1.0 if seat.n > 1 else 0.0, rules.sides[now] if rules.source == TABLE else rules.opinion)
        return
    if call != PLAY:
        fill(rules.known, 0.0)
    elif rules.source == TABLE:
        assign(seat.loss, 1.0, rules.losses[now])
    elif rules.source == LEADER:
        for i in range(seat.n):
            seat.loss[i] = 1.0 if i > 1 else (i + now + 1) % 2 * (1.0 if now else 0.5)
    else:
        if rules.source == MAJORITY:
            rules.outcome = dot(rules.known if seat.opaque else seat.strategy, rules.opinion) <= 0.5
            assign(rules.known, 1.0, seat.strategy)
        for i in range(seat.n):
            seat.loss[i] = abs(rules.opinion[i] - rules.outcome)
    gather_opinions(board, seat, rules, now + 1 if call == PLAY else 0)


class ExpertAdvice(Game):
    """Each round the learner follows an expert, and takes that expert's loss.

    Give `losses`, a row a round and a column an expert; or `opinions` in that shape, with the `outcomes`. `score` is
    "zero-one", "absolute" or "squared". By default text and two-valued opinions cost 1 when wrong, and fractional
    numbers their absolute error. `experts` names the columns, or chooses among a DataFrame's. Or name an `adversary`:

    - "random": one of the `experts` is right with probability 1/2 + `edge`, the others with probability 1/2;
    - "switching": the same, but the good expert changes every `period` rounds;
    - "majority": half the experts say each thing, and the side that the learner favours is wrong;
    - "leader": losses that make the leader so far the next to lose.
    """

    kind = "expert_advice"
    seats = ("learner_0",)

    def __init__(
        self,
        *,
        losses: Any = None,
        opinions: Any = None,
        outcomes: Any = None,
        score: str | None = None,
        adversary: str | None = None,
        experts: int | Iterable[Any] | None = None,
        edge: float | None = None,
        period: int | None = None,
        name: str | None = None,
    ) -> None:
        sources = [part for part in (losses, opinions, adversary) if part is not None]
        if len(sources) != 1 or (opinions is None) != (outcomes is None):
            raise InputError("give losses=, or opinions= with outcomes=, or adversary=")
        self.adversary = None if adversary is None else choice("adversary", adversary, ADVERSARIES)
        self.score = None if score is None else choice("score", score, SCORES)
        if score and opinions is None:
            raise InputError("score compares opinions with outcomes, and this game has no table of them; leave it out")
        self.edge = number("edge", _parameter("edge", edge, adversary), 0, 0.5)
        self.period = whole("period", _parameter("period", period, adversary))
        self.name = name or (f"experts:adversary={adversary}" if adversary else "experts")
        self.losses = self.opinions = np.zeros((0, 0))
        if adversary:
            usual = 10 if adversary in ("random", "switching") else 2
            count = whole("experts", usual if experts is None else experts, 1, 10**7)
            self.experts = checked_labels("expert", None, count)
            self.preview = None if adversary == "leader" else "opinions"
            self._set_range(1.0)
            return
        if experts is not None and (isinstance(experts, str) or not isinstance(experts, Iterable)):
            raise InputError(f"a table has an expert a column, so experts must be a list of names, not {experts!r}")
        names = None if experts is None else list(experts)
        if losses is None:
            self._take_opinions(opinions, outcomes, names)
        else:
            self._take_losses(losses, names)
        self.default_rounds = self.max_rounds = len(self.losses)

    def _take_losses(self, losses: Any, names: list[Any] | None) -> None:
        if isinstance(losses, pd.DataFrame):
            losses = frame_columns(losses, None, names)
            names = list(losses.columns) if names is None else names
        self.losses = checked_matrix("the table of losses", losses)
        self.experts = checked_labels("expert", names, self.losses.shape[1])
        self._set_range(1.0 if _within_unit(self.losses) else None)

    def _take_opinions(self, opinions: Any, outcomes: Any, names: list[Any] | None) -> None:
        opinions, outcomes, names = opinion_arrays(opinions, outcomes, names)
        self.experts = checked_labels("expert", names, opinions.shape[1])
        self.score, self.opinions, self.losses, worst = score_opinions(opinions, outcomes, self.experts, self.score)
        self.preview = "opinions" if self.score == "zero-one" else None
        self._set_range(worst)

    def _set_range(self, worst: float | None) -> None:
        """`worst` is the most that an expert could lose in a round, or None if losses have no natural range.

        `low` and `high` enclose every loss. `scale` is the difference in loss that a learner who sees all takes as 1.
        """
        self.worst = worst
        if worst is None:
            self.low, self.high = float(self.losses.min()), float(self.losses.max())
            self.scale = _divisor(np.ptp(self.losses, axis=1).max())
        else:
            self.low, self.high = 0.0, worst
            self.scale = _divisor(worst)

    @property
    def revision(self) -> int:  # type: ignore[override]
        """0 if learners see this game as under revision 0, which scaled a table outside [0, 1] by its range; else 1."""
        if self.adversary:
            return 0
        low, high = (0.0, 1.0) if _within_unit(self.losses) else (self.losses.min(), self.losses.max())
        lows = self.losses.min(axis=1) if self.worst is None else self.low
        return 0 if np.all(lows == low) and self.scale == _divisor(high - low) else 1

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        has_opinions = self.preview is not None or len(self.opinions) > 0
        return Layout([Setting(len(self.experts), rounds, self.experts)], [len(self.experts) * has_opinions])

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        # A loss counted from the round's least would tell a bandit how the other experts did.
        sees_all = match.sees_all[0]
        span = self.scale if sees_all else _divisor(self.high - self.low)
        match.seats.set(low=self.low, span=span, relative=sees_all and self.worst is None)
        source = ADVERSARIES.index(self.adversary) if self.adversary else TABLE
        rules = Advice(source=source, losses=self.losses, opinions=self.opinions, edge=self.edge, period=self.period)
        rules.opinion, rules.known = np.zeros((2, len(self.experts)))
        if source == TABLE and match.board.previews:
            rules.sides = pd.DataFrame(self.opinions).rank(axis=1, method="dense").to_numpy() - 1
        return expert_advice, rules

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        if self.adversary:
            options = {"adversary": self.adversary, "edge": self.edge, "period": self.period}
            return {"name": self.name, "experts": len(self.experts), **options}, {}
        table = long_form(self.losses, "round", "expert", "loss")
        advice: dict[str, Any] = {"name": self.name, "experts": self.experts, "preview": self.preview}
        if len(self.opinions):
            table["opinion"] = self.opinions.ravel()
            advice |= {"score": self.score, "worst": self.worst}
        return advice, {"advice": table}

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        if "advice" not in tables:
            unused = [key for key, users in USERS.items() if options["adversary"] not in users]
            return cls(**{key: value for key, value in options.items() if key not in unused})
        game = cls(losses=wide_form(tables["advice"]), experts=options["experts"], name=options["name"])
        if "opinion" in tables["advice"]:
            game.opinions = tables["advice"]["opinion"].to_numpy().reshape(game.losses.shape)
            game.preview = options["preview"]
            game.score = options.get("score", "zero-one" if game.preview else "absolute")
            game._set_range(options["worst"] if "worst" in options else _evident_worst(game))
        return game


def _parameter(key: str, value: float | None, adversary: str | None) -> float:
    """An adversary's parameter, which no other may be given."""
    if value is None:
        return DEFAULTS[key]
    if adversary not in USERS[key]:
        raise InputError(f"{key} has an effect only on the {' or '.join(USERS[key])} adversary; leave it out")
    return value


def _within_unit(losses: Floats) -> bool:
    return bool(losses.min() >= 0 and losses.max() <= 1)


def _divisor(width: float) -> float:
    return max(float(width), 1e-300) if width > 0 else 1.0


def _evident_worst(game: ExpertAdvice) -> float | None:
    """For a folder that does not say: 1 if the losses are mistakes, or errors of probabilities against 0 and 1."""
    against_no = np.isclose(game.losses, game.opinions, 0, 1e-12).all(axis=1)
    against_yes = np.isclose(game.losses, 1 - game.opinions, 0, 1e-12).all(axis=1)
    return 1.0 if game.score == "zero-one" or (against_no | against_yes).all() else None
