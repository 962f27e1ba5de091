"""Playing a batch of a tournament's matches, wherever the worker is."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from arena.engine.match import Match
from arena.runs.play import terms_for
from arena.runs.reach import is_material
from arena.tournaments.plan import TournamentPlan

BATCH_WORK = 30_000_000  # in the units of `Game.round_cost`: about a tenth of a second


class MatchResult(NamedTuple):
    """`numbers` holds, for the row and then the column: mean reward, the best action's, and regret by logged round."""

    match: int
    numbers: list[float]
    failed: tuple[int, ...] = ()  # the sides at fault
    error: str = ""
    held_back: tuple[int, ...] = ()  # the sides whose best path was out of reach


def needs_sandbox(plan: TournamentPlan, match: int) -> bool:
    return not all(plan.agents[agent].is_trusted() for agent in plan.fixtures[match // plan.repeats].entrants)


def batches(plan: TournamentPlan, matches: list[int], workers: int) -> Iterator[list[int]]:
    """Short matches go together. One with a user's code in it goes alone, to be saved as soon as it ends."""
    batch: list[int] = []
    work, most = 0, max(len(matches) // (4 * workers), 1) if workers > 1 else len(matches)
    for fixture, group in itertools.groupby(matches, lambda match: match // plan.repeats):
        if needs_sandbox(plan, fixture * plan.repeats):
            yield from ([match] for match in group)
            continue
        cost = plan.terms.rounds * plan.games[plan.fixtures[fixture].game].round_cost(plan.terms.mode) + 10_000
        for match in group:
            batch.append(match)
            if (work := work + cost) >= BATCH_WORK or len(batch) >= most:
                yield batch
                batch, work = [], 0
    if batch:
        yield batch


def open_fixture(plan: TournamentPlan, fixture: int) -> Match:
    game = plan.games[plan.fixtures[fixture].game]
    match = Match(game, [plan.agents[agent] for agent in plan.fixtures[fixture].entrants], terms_for(game, plan.terms))
    match.log_at(plan.logged_rounds)
    return match


def player(plan: TournamentPlan, match: Match) -> Callable[[int], MatchResult]:
    """A function that plays any repeat of an open fixture. It builds no `Run`, which would cost more than the match."""
    rounds = plan.terms.rounds
    log = match.state.rows[: len(plan.logged_rounds)]
    # The place in the log of each of its numbers, which is quicker to take from than the records are.
    places = np.arange(log.size).reshape(log.shape).view(np.float64).view(match.record_type)[:, 0]["seats"]
    fields = [places[name].view(np.int64) for name in ("mean_reward", "best_mean_reward", "regret", "out_of_reach")]
    by_group = np.concatenate([fields[0][-1:], fields[1][-1:], fields[2], fields[3][-1:]]).T
    groups = match.seats.every("group")
    sides = [sorted(set(groups[side::2].tolist())) or [0] for side in range(2)]
    cells = [by_group[side] for side in sides]
    chunk = BATCH_WORK // (15 + match.starts[-1]) + 1  # so that Ctrl-C is noticed

    def play(number: int) -> MatchResult:
        match.restart(plan.match_seed(number))
        for until in range(chunk, rounds + chunk, chunk):
            match.play(min(until, rounds))
        numbers: list[float] = []
        held_back: tuple[int, ...] = ()
        for side, own in enumerate(cells):
            *figures, out_of_reach = (log.take(own[0]) if len(own) == 1 else log.take(own).mean(axis=0)).tolist()
            numbers += figures
            if is_material(out_of_reach, figures[1], rounds):
                held_back += (side,)
        return MatchResult(number, numbers, held_back=held_back)

    return play


def play_trusted(plan: TournamentPlan, matches: list[int]) -> list[MatchResult]:
    outcomes: list[MatchResult] = []
    for fixture, group in itertools.groupby(matches, lambda match: match // plan.repeats):
        outcomes += map(player(plan, open_fixture(plan, fixture)), group)
    return outcomes
