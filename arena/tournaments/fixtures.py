"""Playing a batch of a tournament's matches, wherever the worker is."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from arena.core.compiled import Floats
from arena.engine.log import FIELDS
from arena.engine.match import Match
from arena.runs.options import options_for
from arena.runs.reach import is_material
from arena.tournaments.plan import TournamentPlan

BATCH_WORK = 30_000_000  # in the units of `Game.round_cost`: about a tenth of a second
RESTART_WORK = 10_000  # what a match costs beyond its rounds
MEAN_REWARD = FIELDS.index("mean_reward")
BEST_MEAN_REWARD = FIELDS.index("best_mean_reward")
TOTAL_REGRET = FIELDS.index("total_regret")
OUT_OF_REACH = FIELDS.index("out_of_reach")


class MatchResult(NamedTuple):
    """`numbers` holds, for the row and then the column: mean reward, the best action's, and regret by logged round."""

    match: int
    numbers: list[float]
    failed: tuple[int, ...] = ()  # the sides at fault
    error: str = ""
    held_back: tuple[int, ...] = ()  # the sides whose best path was out of reach


def batches(plan: TournamentPlan, matches: list[int], workers: int) -> Iterator[list[int]]:
    """Short matches go together. One with a user's code in it goes alone, to be saved as soon as it ends."""
    most = max(len(matches) // (4 * workers), 1) if workers > 1 else len(matches)
    batch: list[int] = []
    work = 0
    for fixture, group in itertools.groupby(matches, lambda match: match // plan.repeats):
        if plan.untrusted_sides(fixture * plan.repeats):
            yield from ([match] for match in group)
            continue
        game = plan.games[plan.fixtures[fixture].game]
        cost = plan.options.rounds * game.round_cost(plan.options.mode) + RESTART_WORK
        for match in group:
            batch.append(match)
            work += cost
            if work >= BATCH_WORK or len(batch) >= most:
                yield batch
                batch = []
                work = 0
    if batch:
        yield batch


def open_fixture(plan: TournamentPlan, fixture: int) -> Match:
    game = plan.games[plan.fixtures[fixture].game]
    agents = [plan.agents[agent] for agent in plan.fixtures[fixture].entrants]
    match = Match(game, agents, options_for(game, plan.options))
    match.log_at(plan.logged_rounds)
    return match


def player(plan: TournamentPlan, match: Match) -> Callable[[int], MatchResult]:
    """A function that plays any repeat of an open fixture. It builds no `Run`, which would cost more than the match."""
    rounds = plan.options.rounds
    chunk = BATCH_WORK // (15 + match.starts[-1]) + 1  # so that Ctrl-C is noticed
    records = match.state.rows[: len(plan.logged_rounds)].view(match.record_type)[:, 0]
    log = records["seats"].view((np.float64, len(FIELDS)))  # by round, group and field; each repeat writes it anew
    sides = _groups_by_side(match)

    def play(number: int) -> MatchResult:
        match.restart(plan.match_seed(number))
        for until in range(chunk, rounds + chunk, chunk):
            match.play(min(until, rounds))
        numbers: list[float] = []
        held_back: tuple[int, ...] = ()
        for side, groups in enumerate(sides):
            ledger = _mean_over(groups, log)
            last = ledger[-1].tolist()
            numbers += [last[MEAN_REWARD], last[BEST_MEAN_REWARD], *ledger[:, TOTAL_REGRET].tolist()]
            if is_material(last[OUT_OF_REACH], last[BEST_MEAN_REWARD], rounds):
                held_back += (side,)
        return MatchResult(number, numbers, held_back=held_back)

    return play


def _groups_by_side(match: Match) -> list[list[int]]:
    """The log's groups in which each side has seats. The only seat of a game stands for both sides."""
    groups = match.seats.every("group").tolist()
    return [sorted(set(groups[side::2])) or groups for side in range(2)]


def _mean_over(groups: list[int], log: Floats) -> Floats:
    if len(groups) == 1:  # a mean would cost a tenth as much as a short match
        return log[:, groups[0]]
    mean: Floats = log[:, groups].mean(axis=1)
    return mean


def play_trusted(plan: TournamentPlan, matches: list[int]) -> list[MatchResult]:
    outcomes: list[MatchResult] = []
    for fixture, group in itertools.groupby(matches, lambda match: match // plan.repeats):
        outcomes += map(player(plan, open_fixture(plan, fixture)), group)
    return outcomes
