"""From the outcomes of matches to the tables of a tournament."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.tournaments.fixtures import MatchResult
from arena.tournaments.plan import NOBODY, TournamentPlan
from arena.tournaments.ratings import bradley_terry, nash_average

SIDES = ("row", "column")


class Scorer:
    """Holds every outcome in arrays indexed by match and side, so that the order of arrival cannot matter."""

    def __init__(self, plan: TournamentPlan) -> None:
        self.plan, count = plan, len(plan.fixtures) * plan.repeats
        self.numbers = np.full((count, 2, 2 + len(plan.logged_rounds)), math.nan)
        self.done, self.failed = np.zeros(count, bool), np.zeros((count, 2), bool)
        self.errors = [""] * count
        self.held_back = np.zeros((count, 2), bool)
        fixtures = np.repeat(np.array(plan.fixtures), plan.repeats, axis=0)
        self.game, self.entrant, self.repeat = fixtures[:, 0], fixtures[:, 1:], np.arange(count) % plan.repeats

    def add(self, outcomes: Iterable[MatchResult]) -> None:
        flat = self.numbers.reshape(len(self.done), -1)
        for match, numbers, failed, error, held_back in outcomes:
            self.done[match] = True
            if held_back:
                self.held_back[match, list(held_back)] = True
            if failed:
                self.failed[match, list(failed)], self.errors[match] = True, error
            else:
                flat[match] = numbers

    def tables(self) -> dict[str, pd.DataFrame]:
        plan, reward = self.plan, self.numbers[:, :, 0]
        score, scale = np.zeros((2, len(self.done), 2))
        alike = np.equal(*np.array(list(map(str, plan.agents)), object)[self.entrant].T)
        for at, game in enumerate(plan.games):
            own = self.game == at
            par, scale[own], worst = game.yardstick(self.numbers[own, :, 1], alike[own])
            gained = (reward[own] - par) / scale[own]
            score[own] = np.where(self.failed[own], np.minimum(worst, np.nanmin(gained, axis=0, initial=0)), gained)
        alone = self.entrant[:, 1] == NOBODY
        score[alone, 1] = self.numbers[alone, 1] = math.nan
        names = np.array([*plan.names, ""], object)
        columns = {"reward": reward, "score": score, "regret": self.numbers[:, :, -1], "failed": self.failed}
        matches = {
            "game": np.array(plan.game_names, object)[self.game],
            **{side: names[self.entrant[:, at]] for at, side in enumerate(SIDES)},
            "repeat": self.repeat,
            "seed": list(map(plan.match_seed, range(len(self.done)))),
            **{f"{side}_{name}": values[:, at] for name, values in columns.items() for at, side in enumerate(SIDES)},
            "error": self.errors,
        }
        regret = self.numbers[:, :, 2:] / scale[:, :, None]
        curves = np.array([self._mean(regret[:, :, point]) for point in range(regret.shape[2])]).T
        cross, wins, worst_case = self._pairwise(score, alone)
        entrants = len(plan.names) - plan.field
        return {
            "matches": pd.DataFrame(matches),
            "standings": self._standings(score, curves[:, -1], cross, wins, worst_case),
            "cross_table": pd.DataFrame(
                {
                    "entrant": names[:-1].repeat(len(cross)),
                    "opponent": np.tile(names[:-1], len(cross)),
                    "score": cross.ravel(),
                }
            ),
            "curves": pd.DataFrame(
                {
                    "entrant": names[:entrants].repeat(curves.shape[1]),
                    "round": np.tile(plan.logged_rounds, entrants),
                    "regret": curves[:entrants].ravel(),
                }
            ),
        }

    def _mean(self, values: Floats, cell: Any = 0, cells: int = 1) -> Floats:
        """Each entrant's mean over the sides that it played, in each cell; NaN where there is none."""
        known, size = ~np.isnan(values), len(self.plan.names) * cells
        index = (self.entrant * cells + cell)[known]
        with np.errstate(invalid="ignore"):
            means: Floats = np.bincount(index, values[known], size) / np.bincount(index, minlength=size)
        return means

    def _pairwise(self, score: Floats, alone: Any) -> tuple[Floats, Floats, Floats]:
        """The cross-table, the wins, and the worst case over games and opponents."""
        plan, n = self.plan, len(self.plan.names)
        by_opponent = self.game[:, None] * (n + 1) + self.entrant[:, ::-1] % (n + 1)
        by_game = self._mean(score, by_opponent, len(plan.games) * (n + 1)).reshape(n, len(plan.games), n + 1)
        worst_case = np.fmin.reduce(by_game.reshape(n, -1), axis=1)
        won = np.where(
            self.failed.any(axis=1, keepdims=True),
            0.5 + 0.5 * self.failed[:, ::-1] - 0.5 * self.failed,
            _won(score, score[:, ::-1]),
        )
        wins, cross = np.zeros((n, n)), by_game[:, :, :n].copy()
        np.add.at(wins, (self.entrant[~alone], self.entrant[~alone, ::-1]), won[~alone])
        for game in np.unique(self.game[alone]):  # those who play alone are compared on the same days
            days = score[self.game == game, 0].reshape(n, plan.repeats)
            wins += _won(days[:, None], days[None]).sum(axis=2)
            cross[:, game] = days.mean(axis=1)[:, None] - days.mean(axis=1)
        with np.errstate(invalid="ignore"):
            return np.nansum(cross, axis=1) / (~np.isnan(cross)).sum(axis=1), wins, worst_case

    def _standings(
        self, score: Floats, regret: Floats, cross: Floats, wins: Floats, worst_case: Floats
    ) -> pd.DataFrame:
        from scipy.special import stdtrit

        plan, n, mean = self.plan, len(self.plan.names), self._mean(score)
        by_repeat = self._mean(score, self.repeat[:, None], plan.repeats).reshape(n, plan.repeats)
        margin = np.full(n, math.nan)
        if plan.repeats > 1:
            margin = stdtrit(plan.repeats - 1, 0.975) * by_repeat.std(axis=1, ddof=1) / math.sqrt(plan.repeats)
        # Where a match failed, the other side's cell is empty, and is taken as the negative of the forfeit.
        nash = None if plan.field else nash_average(np.nan_to_num(np.where(np.isnan(cross), -cross.T, cross)))
        columns = {
            "entrant": np.array(plan.names, object),
            "score": mean,
            "low": mean - margin,
            "high": mean + margin,
            "mean_reward": self._mean(self.numbers[:, :, 0]),
            "regret": regret / plan.terms.rounds,
            "worst_case": worst_case,
            "elo": bradley_terry(wins),
            "nash_weight": np.full(n, math.nan) if nash is None else nash["weight"].to_numpy(),
            "nash_rating": np.full(n, math.nan) if nash is None else nash["rating"].to_numpy(),
            "matches": np.bincount(self.entrant[self.entrant != NOBODY], minlength=n),
            "failures": np.bincount(self.entrant[self.failed], minlength=n),
        }
        entrants = n - plan.field
        order = np.lexsort((-mean[:entrants], columns["failures"][:entrants]))  # so a failure can never raise a rank
        return pd.DataFrame(
            {"rank": np.arange(1, entrants + 1), **{name: values[order] for name, values in columns.items()}}
        )


def _won(own: Floats, other: Floats) -> Floats:
    return 0.5 + 0.5 * (own > other + 1e-9) - 0.5 * (own < other - 1e-9)  # type: ignore[no-any-return]
