"""Prediction with expert advice: one seat, whose actions are the experts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arena.agent.base import Agent
from arena.agent.setting import Setting
from arena.core.arrays import checked_labels, checked_matrix, divisor, long_form, wide_form
from arena.core.checks import choice, number, whole
from arena.core.compiled import Floats, Kernel, Struct
from arena.core.errors import InputError
from arena.engine.game import Game, LossRange, Yardstick
from arena.engine.stage import Layout, Stage
from arena.games.expert_columns import frame_columns, opinion_arrays
from arena.games.expert_rounds import ADVERSARIES, TABLE, Advice, expert_advice
from arena.games.opinions import SCORES, score_opinions

NAMED_EXPERTS = 100  # in a summary
DEFAULTS = {"edge": 0.2, "period": 500}
USERS = {"edge": ("random", "switching"), "period": ("switching",)}  # the adversaries on which each has an effect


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
    figures = ("mistakes", "strategy")
    seats = ("learner_0",)
    worst: float | None  # the most that an expert could lose in a round, or None if losses have no natural range
    low: float  # these two enclose every loss
    high: float
    scale: float  # the difference in loss that a learner who sees all takes as 1

    def __init__(
        self,
        *,
        losses: ArrayLike | None = None,
        opinions: ArrayLike | None = None,
        outcomes: ArrayLike | None = None,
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
        vars(self).update(_ranges(self.losses, worst))

    @property
    def revision(self) -> int:  # type: ignore[override]
        """0 if learners see this game as under revision 0, which scaled a table outside [0, 1] by its range; else 1."""
        if self.adversary:
            return 0
        low, high = (0.0, 1.0) if _within_unit(self.losses) else (self.losses.min(), self.losses.max())
        lows = self.losses.min(axis=1) if self.worst is None else self.low
        return 0 if np.all(lows == low) and self.scale == divisor(high - low) else 1

    def lay_out(self, agents: Sequence[Agent], rounds: int) -> Layout:
        has_opinions = self.preview is not None or len(self.opinions) > 0
        return Layout([Setting(len(self.experts), rounds, self.experts)], [len(self.experts) if has_opinions else 0])

    def loss_range(self, stage: Stage) -> LossRange:
        # A loss counted from the round's least would tell a bandit how the other experts did.
        sees_all = stage.sees_all[0]
        span = self.scale if sees_all else divisor(self.high - self.low)
        return LossRange(self.low, span, relative=sees_all and self.worst is None)

    def install(self, stage: Stage) -> tuple[Kernel, Struct]:
        source = ADVERSARIES.index(self.adversary) if self.adversary else TABLE
        rules = Advice(source=source, losses=self.losses, opinions=self.opinions, edge=self.edge, period=self.period)
        rules.opinion, rules.known = np.zeros((2, len(self.experts)))
        if source == TABLE and stage.state.previews:
            rules.sides = pd.DataFrame(self.opinions).rank(axis=1, method="dense").to_numpy() - 1
        return expert_advice, rules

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
        }

    def yardstick(self, best: Floats, alike: NDArray[np.bool_]) -> Yardstick:
        return Yardstick(best, self.scale)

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
        if "opinion" not in tables["advice"]:
            return game
        game = game._replace(
            opinions=tables["advice"]["opinion"].to_numpy().reshape(game.losses.shape),
            preview=options["preview"],
            score=options.get("score", "zero-one" if options["preview"] else "absolute"),
        )
        return game._replace(**_ranges(game.losses, options["worst"] if "worst" in options else _evident_worst(game)))


def _parameter(key: str, value: float | None, adversary: str | None) -> float:
    """An adversary's parameter, which no other may be given."""
    if value is None:
        return DEFAULTS[key]
    if adversary not in USERS[key]:
        raise InputError(f"{key} has an effect only on the {' or '.join(USERS[key])} adversary; leave it out")
    return value


def _ranges(losses: Floats, worst: float | None) -> dict[str, float | None]:
    if worst is not None:
        return {"worst": worst, "low": 0.0, "high": worst, "scale": divisor(worst)}
    spread = np.ptp(losses, axis=1).max()
    return {"worst": None, "low": float(losses.min()), "high": float(losses.max()), "scale": divisor(spread)}


def _within_unit(losses: Floats) -> bool:
    return bool(losses.min() >= 0 and losses.max() <= 1)


def _evident_worst(game: ExpertAdvice) -> float | None:
    """For a folder that does not say: 1 if the losses are mistakes, or errors of probabilities against 0 and 1."""
    against_no = np.isclose(game.losses, game.opinions, 0, 1e-12).all(axis=1)
    against_yes = np.isclose(game.losses, 1 - game.opinions, 0, 1e-12).all(axis=1)
    return 1.0 if game.score == "zero-one" or (against_no | against_yes).all() else None
