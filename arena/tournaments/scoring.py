"""From the outcomes of matches to the tables of a tournament."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.compiled import Floats, Ints
from arena.tournaments.fixtures import MatchResult
from arena.tournaments.plan import NOBODY, TournamentPlan
from arena.tournaments.ratings import bradley_terry, fill_cross_table, nash_average

SIDES = ("row", "column")
DRAW_MARGIN = 1e-9


class Scorer:
    """Holds every outcome in arrays indexed by match and side, so that the order of arrival cannot matter."""

    def __init__(self, plan: TournamentPlan) -> None:
        self.plan = plan
        count = len(plan.fixtures) * plan.repeats
        self.numbers = np.full((count, 2, 2 + len(plan.logged_rounds)), math.nan)  # as in `MatchResult`
        self.done = np.zeros(count, bool)
        self.failed = np.zeros((count, 2), bool)
        self.errors = [""] * count
        self.held_back = np.zeros((count, 2), bool)
        fixtures = np.repeat(np.array(plan.fixtures), plan.repeats, axis=0)
        self.game = fixtures[:, 0]
        self.entrant = fixtures[:, 1:]
        self.repeat = np.arange(count) % plan.repeats
        self.alone = self.entrant[:, 1] == NOBODY

    def add(self, outcomes: Iterable[MatchResult]) -> None:
        flat = self.numbers.reshape(len(self.done), -1)
        for match, numbers, failed, error, held_back in outcomes:
            self.done[match] = True
            if held_back:
                self.held_back[match, list(held_back)] = True
            if failed:
                self.failed[match, list(failed)] = True
                self.errors[match] = error
            else:
                flat[match] = numbers

    def tables(self) -> dict[str, pd.DataFrame]:
        score, scale = self._scores()
        score[self.alone, 1] = math.nan
        self.numbers[self.alone, 1] = math.nan
        regret = self.numbers[:, :, 2:] / scale[:, :, None]
        curves = np.array([self._mean(regret[:, :, point]) for point in range(regret.shape[2])]).T
        cross, wins, worst_case = self._pairwise(score)
        return {
            "matches": self._matches(score),
            "standings": self._standings(score, curves[:, -1], cross, wins, worst_case),
            "cross_table": self._by_entrant("opponent", np.array(self.plan.names, object), "score", cross),
            "curves": self._by_entrant("round", self.plan.logged_rounds, "regret", curves[: self.plan.entrants]),
        }

    def _scores(self) -> tuple[Floats, Floats]:
        """Each side's score, and the scale in which it is measured. A forfeit is no better than any score."""
        score, scale = np.zeros((2, len(self.done), 2))
        labels = np.array(list(map(str, self.plan.agents)), object)[self.entrant]
        alike = labels[:, 0] == labels[:, 1]
        for at, game in enumerate(self.plan.games):
            own = self.game == at
            yardstick = game.yardstick(self.numbers[own, :, 1], alike[own], self.plan.options.rounds)
            scale[own] = yardstick.scale
            gained = (self.numbers[own, :, 0] - yardstick.par) / scale[own]
            forfeit = np.minimum(yardstick.forfeit, np.nanmin(gained, axis=0, initial=0))
            score[own] = np.where(self.failed[own], forfeit, gained)
        return score, scale

    def _matches(self, score: Floats) -> pd.DataFrame:
        plan = self.plan
        names = np.array([*plan.names, ""], object)  # the last is NOBODY's
        by_side = {
            "reward": self.numbers[:, :, 0],
            "score": score,
            "regret": self.numbers[:, :, -1],
            "failed": self.failed,
        }
        columns = {
            "game": np.array(plan.game_names, object)[self.game],
            **{side: names[self.entrant[:, at]] for at, side in enumerate(SIDES)},
            "repeat": self.repeat,
            "seed": list(map(plan.match_seed, range(len(self.done)))),
            **{f"{side}_{name}": values[:, at] for name, values in by_side.items() for at, side in enumerate(SIDES)},
            "error": self.errors,
        }
        return pd.DataFrame(columns)

    def _by_entrant(self, key: str, keys: NDArray[np.generic], name: str, values: Floats) -> pd.DataFrame:
        """The long form of `values`, which has a row for each entrant and a column for each of `keys`."""
        entrants = np.array(self.plan.names[: len(values)], object)
        return pd.DataFrame(
            {"entrant": entrants.repeat(len(keys)), key: np.tile(keys, len(values)), name: values.ravel()}
        )

    def _mean(self, values: Floats, cell: Ints | int = 0, cells: int = 1) -> Floats:
        """Each entrant's mean over the sides that it played, in each cell; NaN where there is none."""
        known = ~np.isnan(values)
        size = len(self.plan.names) * cells
        index = (self.entrant * cells + cell)[known]
        with np.errstate(invalid="ignore"):
            means: Floats = np.bincount(index, values[known], size) / np.bincount(index, minlength=size)
        return means

    def _pairwise(self, score: Floats) -> tuple[Floats, Floats, Floats]:
        """The cross-table, the wins, and the worst case over games and opponents."""
        plan = self.plan
        n = len(plan.names)
        paired = ~self.alone
        by_opponent = self.game[:, None] * (n + 1) + self.entrant[:, ::-1] % (n + 1)
        by_game = self._mean(score, by_opponent, len(plan.games) * (n + 1)).reshape(n, len(plan.games), n + 1)
        worst_case = np.fmin.reduce(by_game.reshape(n, -1), axis=1)
        survived = np.where(self.failed, 0.0, 1.0)
        deciding = np.where(self.failed.any(axis=1, keepdims=True), survived, score)
        won = _won(deciding, deciding[:, ::-1])
        wins = np.zeros((n, n))
        np.add.at(wins, (self.entrant[paired], self.entrant[paired, ::-1]), won[paired])
        cross = by_game[:, :, :n].copy()
        for game in np.unique(self.game[self.alone]):  # those who play alone are compared on the same days
            days = score[self.game == game, 0].reshape(n, plan.repeats)
            wins += _won(days[:, None], days[None]).sum(axis=2)
            cross[:, game] = days.mean(axis=1)[:, None] - days.mean(axis=1)
        with np.errstate(invalid="ignore"):
            return np.nansum(cross, axis=1) / (~np.isnan(cross)).sum(axis=1), wins, worst_case

    def _standings(
        self, score: Floats, regret: Floats, cross: Floats, wins: Floats, worst_case: Floats
    ) -> pd.DataFrame:
        from scipy.special import stdtrit

        plan = self.plan
        n = len(plan.names)
        mean = self._mean(score)
        by_repeat = self._mean(score, self.repeat[:, None], plan.repeats).reshape(n, plan.repeats)
        margin = np.full(n, math.nan)
        if plan.repeats > 1:
            margin = stdtrit(plan.repeats - 1, 0.975) * by_repeat.std(axis=1, ddof=1) / math.sqrt(plan.repeats)
        nash = None if plan.field else nash_average(fill_cross_table(cross))
        columns = {
            "entrant": np.array(plan.names, object),
            "score": mean,
            "low": mean - margin,
            "high": mean + margin,
            "mean_reward": self._mean(self.numbers[:, :, 0]),
            "regret": regret / plan.options.rounds,
            "worst_case": worst_case,
            "elo": bradley_terry(wins),
            "nash_weight": np.full(n, math.nan) if nash is None else nash["weight"].to_numpy(),
            "nash_rating": np.full(n, math.nan) if nash is None else nash["rating"].to_numpy(),
            "matches": np.bincount(self.entrant[self.entrant != NOBODY], minlength=n),
            "failures": np.bincount(self.entrant[self.failed], minlength=n),
        }
        entrants = plan.entrants
        order = np.lexsort((-mean[:entrants], columns["failures"][:entrants]))  # so a failure can never raise a rank
        return pd.DataFrame(
            {"rank": np.arange(1, entrants + 1), **{name: values[order] for name, values in columns.items()}}
        )


def _won(own: Floats, other: Floats) -> Floats:
    """1 for a win, 0 for a loss and a half for a draw."""
    return np.where(own > other + DRAW_MARGIN, 1.0, np.where(own < other - DRAW_MARGIN, 0.0, 0.5))
