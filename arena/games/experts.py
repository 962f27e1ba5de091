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
from arena_agents.core.agent import Agent, Setting
from arena_agents.core.draws import derive, uniform
from arena_agents.core.errors import InputError, choice, number, whole
from arena_agents.core.native import Floats, Kernel, Matrix, Struct, helper, kernel
from arena_agents.core.numerics import assign, dot, fill, smallest

ADVERSARIES = ("random", "switching", "majority", "leader")
TABLE, RANDOM, SWITCHING, MAJORITY, LEADER = range(-1, 4)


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

    Give `losses`, a row a round and a column an expert; or `opinions` in that shape, with the `outcomes`. Opinions that
    are text, or take two values, cost 1 when wrong; other numbers cost their absolute error. Or name an `adversary`:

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
        adversary: str | None = None,
        experts: int | Iterable[Any] | None = None,
        edge: float = 0.2,
        period: int = 500,
        name: str | None = None,
    ) -> None:
        if sum(part is not None for part in (losses, opinions, adversary)) != 1 or (opinions is None) != (
            outcomes is None
        ):
            raise InputError("give losses=, or opinions= with outcomes=, or adversary=")
        self.adversary = None if adversary is None else choice("adversary", adversary, ADVERSARIES)
        self.edge, self.period = number("edge", edge, 0, 0.5), whole("period", period)
        self.name = name or (f"experts:adversary={adversary}" if adversary else "experts")
        self.losses = self.opinions = np.zeros((0, 0))
        self.low, self.high = 0.0, 1.0
        labels = experts if isinstance(experts, Iterable) and not isinstance(experts, str) else None
        if adversary:
            usual = 10 if adversary in ("random", "switching") else 2
            self.experts = checked_labels(
                "expert", None, whole("experts", usual if experts is None else experts, 1, 10**7)
            )
            self.preview = None if adversary == "leader" else "opinions"
            return
        table = opinions if losses is None else losses
        if losses is None:
            self.opinions, self.losses, self.preview = _score(opinions, outcomes)
        else:
            self.losses = checked_matrix("the table of losses", losses)
        if self.losses.min() < 0 or self.losses.max() > 1:
            self.low, self.high = float(self.losses.min()), float(self.losses.max())
        labels = getattr(table, "columns", None) if labels is None else labels
        self.experts = checked_labels("expert", labels, self.losses.shape[1])
        self.default_rounds = self.max_rounds = len(self.losses)

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        has_opinions = self.preview is not None or len(self.opinions) > 0
        return Layout([Setting(len(self.experts), rounds, self.experts)], [len(self.experts) * has_opinions])

    def install(self, match: Match) -> tuple[Kernel, Struct]:
        match.seats.low, match.seats.span = self.low, max(self.high - self.low, 1e-300) if self.high > self.low else 1.0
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
        if len(self.opinions):
            table["opinion"] = self.opinions.ravel()
        return {"name": self.name, "experts": self.experts, "preview": self.preview}, {"advice": table}

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        if "advice" not in tables:
            return cls(**options)
        game = cls(losses=wide_form(tables["advice"]), experts=options["experts"], name=options["name"])
        if "opinion" in tables["advice"]:
            game.opinions = tables["advice"]["opinion"].to_numpy().reshape(game.losses.shape)
            game.preview = options["preview"]
        return game


def _score(opinions: Any, outcomes: Any) -> tuple[Floats, Floats, str | None]:
    """Opinions scaled to [0, 1], their losses, and the preview that they allow."""
    try:
        opinions, outcomes = np.asarray(opinions), np.asarray(outcomes)
    except ValueError:
        raise InputError("every round must have the same number of opinions") from None
    if opinions.ndim != 2 or outcomes.shape != opinions.shape[:1]:
        raise InputError(f"opinions need a row for each outcome; the shapes are {opinions.shape} and {outcomes.shape}")
    cells = np.column_stack([opinions, outcomes])
    if pd.isna(cells).any():
        row, column = np.argwhere(pd.isna(cells))[0]
        raise InputError(
            f"round {row + 1} lacks " + ("its outcome" if column == opinions.shape[1] else f"opinion {column + 1}")
        )
    codes, values = pd.factorize(cells.ravel(), sort=cells.dtype != object)
    if len(values) <= 2 or not all(isinstance(value, int | float) for value in values[:1000].tolist()):
        table = checked_matrix("the opinions", codes.reshape(cells.shape))
        return table[:, :-1] / max(table.max(), 1), (table[:, :-1] != table[:, -1:]).astype(float), "opinions"
    table = checked_matrix("the opinions", cells)
    return (table[:, :-1] - table.min()) / np.ptp(table), np.abs(table[:, :-1] - table[:, -1:]), None
