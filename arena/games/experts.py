"""Prediction with expert advice: one seat, whose actions are the experts."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.arrays import checked_labels, divisor, long_form, wide_form
from arena.core.checks import choice, number, whole
from arena.core.compiled import Floats, Kernel, Struct
from arena.core.errors import InputError
from arena.core.frozen import frozen_property
from arena.engine.external import ExternalSeat
from arena.engine.game import Game, LossRange, PlayRound, TraceRow, Yardstick
from arena.engine.match import Match
from arena.engine.stage import Layout, Stage
from arena.games.expert_columns import frame_columns, opinion_arrays, split_outcomes
from arena.games.expert_dates import FrameRounds
from arena.games.expert_forecasts import best_expert, forecast_tables
from arena.games.expert_rounds import ADVERSARIES, TABLE, Advice, expert_advice
from arena.games.expert_sleep import seat_usher
from arena.games.expert_trace import on_one_scale, trace_advice
from arena.games.opinions import SCORES, Stated, checked_with_blanks, require_somebody_awake, score_opinions

NAMED_EXPERTS = 100  # in a summary
DEFAULTS = {"edge": 0.2, "period": 500}
USERS = {"edge": ("random", "switching"), "period": ("switching",)}  # the adversaries on which each has an effect


class ExpertAdvice(Game):
    """Each round the learner follows an expert, and takes that expert's loss.

    Give `losses`, a row a round and a column an expert; or `opinions` in that shape, with the `outcomes`. `score` is
    "zero-one", "absolute" or "squared". By default text and two-valued opinions cost 1 when wrong, and fractional
    numbers their absolute error. `experts` names the columns, or chooses among a DataFrame's. An expert
    with a blank cell sits that round out, and last rounds with a blank outcome are only forecast. `outcomes` may
    name a column of the DataFrame. `scale` is the difference in loss that the learner takes as 1, in place of one that
    is worked out from the whole table.

    Or name an `adversary`:

    - "random": one of the `experts` is right with probability 1/2 + `edge`, the others with probability 1/2;
    - "switching": the same, but the good expert changes every `period` rounds;
    - "majority": half the experts say each thing, and the side that the learner favours is wrong;
    - "leader": losses that make the leader so far the next to lose.
    """

    kind = "expert_advice"
    figures = ("mistakes", "strategy")
    seats = ("learner_0",)
    measures: Mapping[str, str] = {"forecast_mean_loss": "The forecast's mean loss"}
    measures_heading = ("The forecast's loss", "The mean loss of the weighted forecast, over the rounds so far.")
    stated: Stated | None = None  # what forecasts are made from
    worst: float | None  # the most that an expert could lose in a round, or None if losses have no natural range
    low: float  # these two enclose every loss
    high: float
    scale: float  # the difference in loss that a learner who sees all takes as 1
    fixed_scale: float | None = None  # the scale, if it was given

    def __init__(
        self,
        *,
        losses: ArrayLike | None = None,
        opinions: ArrayLike | None = None,
        outcomes: ArrayLike | str | None = None,
        score: str | None = None,
        scale: float | None = None,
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
        if opinions is None:
            self.measures = {}
        if scale is not None:
            self.fixed_scale = number("scale", scale, 1e-100, 1e100)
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
        rounds = FrameRounds(losses, names or ())
        if isinstance(losses, pd.DataFrame):
            losses = frame_columns(losses, None, names)
            names = list(losses.columns) if names is None else names
            losses = losses.astype(object).where(losses.notna()) if losses.isna().any(axis=None) else losses
        self.losses = checked_with_blanks("the table of losses", losses)
        require_somebody_awake(np.isnan(self.losses))
        self.experts = checked_labels("expert", names, self.losses.shape[1])
        rounds.labels(self.experts)  # refuses a footer
        self._set_range(1.0 if _within_unit(self.losses) else None)

    def _take_opinions(self, opinions: Any, outcomes: Any, names: list[Any] | None) -> None:
        if isinstance(outcomes, str):
            opinions, outcomes = split_outcomes(opinions, outcomes)
        labelled = opinions if isinstance(opinions, pd.DataFrame) else outcomes
        rounds = FrameRounds(labelled, [*(names or ()), getattr(outcomes, "name", None)])
        opinions, outcomes, names = opinion_arrays(opinions, outcomes, names)
        self.experts = checked_labels("expert", names, opinions.shape[1])
        labels = rounds.labels(self.experts)
        scored = score_opinions(opinions, outcomes, self.experts, self.score)
        self.score, self.opinions, self.losses, worst, stated = scored
        self.stated = stated._replace(labels=labels)
        self.preview = "opinions" if self.score == "zero-one" else None
        self._set_range(worst)

    def _set_range(self, worst: float | None) -> None:
        if self.fixed_scale and (self.adversary or self.score == "zero-one"):
            raise InputError("scale is for a table of amounts or of losses, and here a mistake costs 1; leave it out")
        vars(self).update(_ranges(self.losses, worst, self.fixed_scale))

    @property
    def revision(self) -> int:  # type: ignore[override]
        """0 if learners see this game as under revision 0, which scaled a table outside [0, 1] by its range; else 1."""
        if self.adversary:
            return 0
        low, high = (0.0, 1.0) if _within_unit(self.losses) else (np.nanmin(self.losses), np.nanmax(self.losses))
        lows = np.nanmin(self.losses, axis=1) if self.worst is None else self.low
        return 0 if np.all(lows == low) and self.scale == divisor(high - low) else 1

    def with_classes(self, classes: Sequence[Any]) -> Self:
        """The same game, in which the classes are spelt another way."""
        assert self.stated is not None
        return self._replace(stated=self.stated._replace(classes=classes))

    def with_labels(self, labels: pd.Series | None) -> Self:
        """The same game, whose forecasts have this column beside their rounds."""
        assert self.stated is not None
        return self._replace(stated=self.stated._replace(labels=labels))

    @frozen_property
    def _has_sleepers(self) -> bool:
        return bool(np.isnan(self.losses).any())

    @frozen_property
    def _filled_tables(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The losses, the scaled and the stated opinions, and who is awake, as `Advice` holds them."""
        nothing = np.zeros((0, 0))
        stated = nothing if self.stated is None else self.stated.opinions
        if not self._has_sleepers and len(stated) <= len(self.losses):
            return self.losses, self.opinions, stated, nothing
        awake = ~np.isnan(stated if len(stated) else self.losses)
        return np.nan_to_num(self.losses), np.nan_to_num(self.opinions), np.nan_to_num(stated), awake.astype(float)

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        count = len(self.experts)
        opinions = count if self.preview is not None or len(self.opinions) else 0
        awake = count if self._has_sleepers else 0
        return Layout([Setting(count, rounds, self.experts)], [opinions + awake])

    def loss_range(self, stage: Stage) -> LossRange:
        # A loss counted from the round's least would tell a bandit how the other experts did.
        sees_all = stage.sees_all[0]
        if self.fixed_scale and sees_all:
            return LossRange(0.0, self.scale, relative=True, clip=math.inf, open_ended=True)
        if self.fixed_scale:  # a bandit's estimates need a limit, and the bound counts what that hides
            return LossRange(min(self.low, 0.0), self.scale, open_ended=True)
        span = self.scale if sees_all else divisor(self.high - self.low)
        return LossRange(self.low, span, relative=sees_all and self.worst is None)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        source = ADVERSARIES.index(self.adversary) if self.adversary else TABLE
        losses, opinions, stated, awake = self._filled_tables
        rules = Advice(source=source, losses=losses, opinions=opinions, edge=self.edge, period=self.period, awake=awake)
        rules.opinion, rules.known, rules.followed = np.zeros((3, len(self.experts)))
        if source == TABLE and stage.state.previews:
            ranked = pd.DataFrame(self.opinions if self.stated is None else self.stated.opinions)
            rules.sides = ranked.rank(axis=1, method="dense").fillna(1).to_numpy() - 1
        if self.stated is not None:
            rules.set(stated=stated, outcomes=self.stated.outcomes, squares=self.score == "squared")
            rules.votes = np.zeros(len(self.stated.classes))
            whole_table = stage.options.rounds == len(losses)
            rules.forecasts, rules.errors = np.zeros((2, len(stated) if whole_table else stage.options.rounds))
        if self._has_sleepers and stage.options.noise:
            raise InputError(
                "noise could draw an expert who is sitting the round out; leave it out, or fill the blanks"
            )
        if len(awake) and not isinstance(stage.agents[0], ExternalSeat):
            rules.usher = seat_usher(stage, awake)
        return expert_advice, rules

    def outcome(self, stage: Stage) -> dict[str, Callable[[], pd.DataFrame]]:
        return (
            {} if self.stated is None else forecast_tables(cast(Match, stage), self.stated, self.experts, self.losses)
        )

    def trace_round(self, stage: Stage, play: PlayRound) -> list[TraceRow]:
        if self.stated is None and not (self.adversary and self.preview):
            return super().trace_round(stage, play)
        return [trace_advice(stage, play, self.experts, self.stated)]

    def finish_trace(self, rows: list[TraceRow]) -> list[TraceRow]:
        return on_one_scale(rows)

    def facts(self, final: Mapping[str, Any], rounds: int) -> dict[str, Any]:
        (seat,) = final["seats"].values()
        best = -seat["best_mean_reward"] * rounds
        return {
            "loss": best + seat["regret"],
            "realised_loss": best + seat["realised_regret"],
            "best_loss": best,
            "regret": seat["regret"],
            "bound": seat["bound"],
            "experts": self.experts[:NAMED_EXPERTS],
            "score": self.score or ("zero-one" if self.preview else "losses as given"),
            **({} if self.stated is None else {"best_mean_loss": best / rounds}),
            **({} if self.adversary else best_expert(self.experts, self.losses[:rounds])),
        }

    def yardstick(self, best: Floats, alike: NDArray[np.bool_], rounds: int) -> Yardstick:
        return Yardstick(best, self.scale)

    def store(self) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        if self.adversary:
            options = {"adversary": self.adversary, "edge": self.edge, "period": self.period}
            return {"name": self.name, "experts": len(self.experts), **options}, {}
        pending = max(len(self.opinions) - len(self.losses), 0)
        losses = np.pad(self.losses, [(0, pending), (0, 0)], constant_values=np.nan)
        tables = {"advice": long_form(losses, "round", "expert", "loss")}
        advice: dict[str, Any] = {"name": self.name, "experts": self.experts, "preview": self.preview}
        if self.fixed_scale:
            advice["scale"] = self.fixed_scale
        if len(self.opinions):
            tables["advice"]["opinion"] = self.opinions.ravel()
            advice |= {"score": self.score, "worst": self.worst}
        if self.stated is not None:
            tables["advice"]["stated"] = self.stated.opinions.ravel()
            tables["outcomes"] = pd.DataFrame({"outcome": self.stated.outcomes})
            advice["classes"] = list(self.stated.classes)
            if self.stated.labels is not None:
                tables["labels"] = self.stated.labels.to_frame()
        return advice, tables

    @classmethod
    def restore(cls, options: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Self:
        if "advice" not in tables:
            unused = [key for key, users in USERS.items() if options["adversary"] not in users]
            return cls(**{key: value for key, value in options.items() if key not in unused})
        advice = tables["advice"]
        rounds = len(tables["outcomes"]) if "outcomes" in tables else None
        scale = options.get("scale")
        game = cls(losses=wide_form(advice)[:rounds], experts=options["experts"], scale=scale, name=options["name"])
        if "opinion" not in advice:
            return game
        shape = -1, len(game.experts)
        if "stated" in advice:
            outcomes = tables["outcomes"]["outcome"].to_numpy()
            labels = tables["labels"].iloc[:, 0] if "labels" in tables else None
            stated = Stated(advice["stated"].to_numpy().reshape(shape), outcomes, options["classes"], labels)
            game = game._replace(stated=stated, measures=cls.measures)
        game = game._replace(
            opinions=advice["opinion"].to_numpy().reshape(shape),
            preview=options["preview"],
            score=options.get("score", "zero-one" if options["preview"] else "absolute"),
        )
        worst = options["worst"] if "worst" in options else _evident_worst(game)
        return game._replace(**_ranges(game.losses, worst, scale))


def _parameter(key: str, value: float | None, adversary: str | None) -> float:
    """An adversary's parameter, which no other may be given."""
    if value is None:
        return DEFAULTS[key]
    if adversary not in USERS[key]:
        raise InputError(f"{key} has an effect only on the {' or '.join(USERS[key])} adversary; leave it out")
    return value


def _ranges(losses: Floats, worst: float | None, scale: float | None) -> dict[str, float | None]:
    if worst is not None:
        return {"worst": worst, "low": 0.0, "high": worst, "scale": scale or divisor(worst)}
    lows, highs = np.nanmin(losses, axis=1), np.nanmax(losses, axis=1)
    scale = scale or divisor((highs - lows).max())
    return {"worst": None, "low": float(lows.min()), "high": float(highs.max()), "scale": scale}


def _within_unit(losses: Floats) -> bool:
    return bool(np.nanmin(losses) >= 0 and np.nanmax(losses) <= 1)


def _evident_worst(game: ExpertAdvice) -> float | None:
    """For a folder that does not say: 1 if the losses are mistakes, or errors of probabilities against 0 and 1."""
    against_no = np.isclose(game.losses, game.opinions, 0, 1e-12).all(axis=1)
    against_yes = np.isclose(game.losses, 1 - game.opinions, 0, 1e-12).all(axis=1)
    return 1.0 if game.score == "zero-one" or (against_no | against_yes).all() else None
