"""Playing a batch of a tournament's matches, wherever the worker is."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from arena.engine.log import BEST_MEAN_REWARD, MEAN_REWARD, OUT_OF_REACH, REGRET, WIDTH
from arena.engine.match import Match
from arena.envs.seating import open_match
from arena.runs.play import terms_for
from arena.runs.reach import is_material
from arena.tournaments.plan import Plan, is_trusted

BATCH_WORK = 30_000_000  # in the units of `work_per_round`: about a tenth of a second


class Outcome(NamedTuple):
    """`numbers` holds, for the row and then the column: mean reward, the best action's, and regret by logged round."""

    match: int
    numbers: list[float]
    failed: tuple[int, ...] = ()  # the sides at fault
    error: str = ""
    held_back: tuple[int, ...] = ()  # the sides whose best path was out of reach


def work_per_round(plan: Plan, game: int) -> int:
    rows, columns = getattr(plan.games[game], "shape", (100, 100 * len(plan.games[game].seats)))
    return 15 + (rows * columns // 8 if plan.terms.mode == "mixed" else (rows + columns) // 3)


def needs_sandbox(plan: Plan, match: int) -> bool:
    return not all(is_trusted(plan.agents[agent]) for agent in plan.fixtures[match // plan.repeats].entrants)


def batches(plan: Plan, matches: list[int], workers: int) -> Iterator[list[int]]:
    """Short matches go together. One with a user's code in it goes alone, to be saved as soon as it ends."""
    batch: list[int] = []
    work, most = 0, max(len(matches) // (4 * workers), 1) if workers > 1 else len(matches)
    for fixture, group in itertools.groupby(matches, lambda match: match // plan.repeats):
        if needs_sandbox(plan, fixture * plan.repeats):
            yield from ([match] for match in group)
            continue
        cost = plan.terms.rounds * work_per_round(plan, plan.fixtures[fixture].game) + 10_000
        for match in group:
            batch.append(match)
            if (work := work + cost) >= BATCH_WORK or len(batch) >= most:
                yield batch
                batch, work = [], 0
    if batch:
        yield batch


def open_fixture(plan: Plan, fixture: int) -> Match:
    game = plan.games[plan.fixtures[fixture].game]
    match = open_match(
        game, [plan.agents[agent] for agent in plan.fixtures[fixture].entrants], terms_for(game, plan.terms)
    )
    match.log_at(plan.logged_rounds)
    return match


def player(plan: Plan, match: Match) -> Callable[[int], Outcome]:
    """A function that plays any repeat of an open fixture. It builds no `Run`, which would cost more than the match."""
    groups, log, rounds = match.seats.every("group"), match.board.log, plan.terms.rounds
    last, cells = len(plan.logged_rounds) - 1, []
    starts = [1 + len(match.game.measures) + WIDTH * group for group in groups[:2].tolist()]
    for at in starts[0], starts[-1]:
        cells += [last * log.shape[1] + at + field for field in (MEAN_REWARD, BEST_MEAN_REWARD)]
        cells += range(at + REGRET, (last + 1) * log.shape[1], log.shape[1])
    chunk = BATCH_WORK // (15 + match.starts[-1]) + 1  # so that Ctrl-C is noticed

    def play(number: int) -> Outcome:
        match.restart(plan.match_seed(number))
        for until in range(chunk, rounds + chunk, chunk):
            match.play(min(until, rounds))
        held_back = tuple(
            side
            for side, at in enumerate(starts)
            if is_material(log.item(last, at + OUT_OF_REACH), log.item(last, at + BEST_MEAN_REWARD), rounds)
        )
        return Outcome(number, log.take(cells).tolist(), held_back=held_back)

    return play


def play_trusted(plan: Plan, matches: list[int]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for fixture, group in itertools.groupby(matches, lambda match: match // plan.repeats):
        outcomes += map(player(plan, open_fixture(plan, fixture)), group)
    return outcomes
