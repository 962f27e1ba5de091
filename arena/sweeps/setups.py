"""How each series is played and logged. Whatever a match would refuse is refused here, before any is played."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.core.checks import within_limit
from arena.core.compiled import Floats, Ints
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.engine.repeats import Repeats
from arena.runs.live import MAX_LOG_CELLS
from arena.runs.options import options_for
from arena.runs.schedule import AUTO_CELLS, FEWEST_POINTS, POINTS, Schedule, logging_width
from arena.runs.trajectory import seat_columns
from arena.sweeps.plan import Case, Series, SweepPlan

CURVED_CASES = 50  # more would take memory, and no figure could show them
CURVED_SEEDS = 10_000
FEWEST_CURVED_SEEDS = 1000  # where the seats are too many for more
MANY_SEEDS = 16  # from here on, one more match costs little, and logging 1,000 rounds of each costs much
CURVED = ("regret", "total_regret", "bound", "expected_bound", "swap_regret", "tracking_regret", "mean_reward")
SPARE_ACTIONS = 200_000  # the matches that were made to be checked are kept for playing, up to so many actions in all

# Work is counted in the units of `Game.round_cost`.
LOGGING_ROUNDS = 3  # what a logged round costs beyond any other
LOGGING_SHARE = 0.1  # of the work of playing
FREE_LOGGING = 1_500_000  # for a whole series: a few milliseconds
RESTART_WORK = 300
CALLBACK_WORK = 25_000  # a Python agent's round. It is guessed high, so that a slow agent's matches are saved often


class Columns(NamedTuple):
    """Where the tables' columns lie in a logged round that is seen as plain numbers."""

    seats: list[str]
    agents: list[str]
    places: dict[str, Ints]  # for each column, by seat; -1 where the seat has no such number

    def take(self, numbers: Floats, name: str) -> Floats:
        """A column with a last axis for the seats, from rounds whose numbers lie along the last axis."""
        places = self.places[name]
        values = numbers[..., places]
        values[..., places < 0] = np.nan
        return values

    def only(self, names: Sequence[str]) -> tuple[Ints, "Columns"]:
        """The numbers that those columns need, and where the columns lie among just those numbers."""
        wanted = {name: self.places[name] for name in names if name in self.places}
        kept = np.array(sorted({place for places in wanted.values() for place in places.tolist()} - {-1}))
        moved = {name: np.where(places < 0, -1, kept.searchsorted(places)) for name, places in wanted.items()}
        return kept, self._replace(places=moved)


class Curving(NamedTuple):
    """What is kept of a series for `curves`."""

    seeds: int  # the first so many
    numbers: Ints  # those that are kept of a logged round
    columns: Columns  # among them


@dataclasses.dataclass
class Setup:
    """All that a worker needs to play seeds of a series."""

    case: Case
    options: MatchOptions
    seeds: int  # how many the series has
    columns: Columns
    width: int  # the numbers in a logged round
    in_python: bool
    abreast: int
    small: bool  # a few seats with at most three actions each, whose strategies can be drawn
    due: Ints  # the logged rounds of a match that is curved or raced
    target_gap: float | None
    curving: Curving | None = None
    featured: bool = False  # its first match is played in full for the report, and so need not be replayed
    spare: list[Repeats] = dataclasses.field(default_factory=list)

    def open(self, logs_strategies: bool = False) -> Match:
        return Match(self.case.game, self.case.agents, self.options, logs_strategies)

    def is_curved(self, at: int) -> bool:
        return self.curving is not None and at < self.curving.seeds

    def logged(self, at: int) -> Ints:
        """The rounds to log for that seed."""
        return self.due if self.is_curved(at) or self.target_gap is not None else self.due[-1:]

    @functools.cached_property
    def round_work(self) -> int:
        return self.case.game.round_cost(self.options.mode)

    @property
    def logging_work(self) -> int:
        return LOGGING_ROUNDS * self.round_work + self.case.game.measuring_cost // 3

    def work(self, at: int) -> int:
        """What that seed's match costs."""
        each_round = self.round_work + (CALLBACK_WORK * len(self.case.agents) if self.in_python else 0)
        return self.options.rounds * each_round + len(self.logged(at)) * self.logging_work + RESTART_WORK


def set_up(plan: SweepPlan) -> list[Setup]:
    """One for each series."""
    curved = longest_series(plan)[:CURVED_CASES]
    setups: list[Setup] = []
    actions = 0
    for number, series in enumerate(plan.series):
        setup, repeats = _examine(series, plan.target_gap, number in curved)
        actions += max(repeats.match.starts[-1] * repeats.abreast, 100)
        if actions <= SPARE_ACTIONS or not setups:
            setup.spare.append(repeats)
        setups.append(setup)
    featured = setups[curved[0]]
    is_cheap_to_replay = featured.seeds >= MANY_SEEDS and not featured.in_python
    featured.featured = not is_cheap_to_replay
    cells = sum(setup.seeds * setup.width for setup in setups)
    within_limit("numbers in runs", cells, MAX_LOG_CELLS, "play fewer matches, or leave out by_seat")
    cells = sum(_table_cells(setups[number], len(plan.quantiles)) for number in curved)
    within_limit("numbers in curves", cells, MAX_LOG_CELLS, "log less often, or ask for fewer quantiles")
    return setups


def longest_series(plan: SweepPlan) -> list[int]:
    """The number of each case's longest series."""
    longest: dict[str, int] = {}
    for number, series in enumerate(plan.series):
        if series.options.rounds > plan.series[longest.setdefault(series.case.name, number)].options.rounds:
            longest[series.case.name] = number
    return list(longest.values())


def _table_cells(setup: Setup, quantiles: int) -> int:
    assert setup.curving
    return len(setup.due) * len(setup.columns.seats) * len(setup.curving.columns.places) * (1 + quantiles)


def _examine(series: Series, target_gap: float | None, curved: bool) -> tuple[Setup, Repeats]:
    case = series.case
    match = Match(case.game, case.agents, options_for(case.game, series.options), logs_strategies=False)
    columns = _columns(match)  # which sets the match up for logging
    repeats = Repeats(match, len(series.seeds))
    setup = Setup(
        case=case,
        options=match.options,
        seeds=len(series.seeds),
        columns=columns,
        width=match.row_width,
        in_python=bool(match.callbacks),
        abreast=repeats.abreast,
        small=_is_small(match),
        due=np.array([match.options.rounds]),
        target_gap=target_gap if "gap" in case.game.measures else None,
    )
    if curved:
        setup.curving = _curving(setup)
    if curved or setup.target_gap is not None:
        setup.due = _due(setup, match)
    elif case.log != "auto":
        Schedule(case.log, 1)  # which checks it
    return setup, repeats


def _columns(match: Match) -> Columns:
    """They are read off a round in which each number is its own place."""
    probe = np.arange(match.row_width, dtype=float).view(match.record_type)
    groups = match.groups
    ledger = {name: values[0] for name, values in seat_columns(match, probe).items()}
    del ledger["action"], ledger["reward"]
    measures = probe["measures"].T.repeat(len(groups.names), axis=1)
    places = np.fmax(np.vstack([*ledger.values(), measures]), -1).astype(np.int64)
    by_name = dict(zip([*ledger, *match.game.measures], places, strict=True))
    return Columns(groups.names, list(map(str, groups.agents)), by_name)


def _is_small(match: Match) -> bool:
    layout = match.layout
    if layout.weights is not None or layout.grows or len(layout.settings) > 8:
        return False
    return all(setting.actions <= 3 and not setting.graph for setting in layout.settings)


def _curving(setup: Setup) -> Curving:
    game = setup.case.game
    for_loss = ["best_mean_reward"] if "mistakes" in game.figures else []
    numbers, columns = setup.columns.only([*CURVED, *game.measures, *for_loss])
    room = max(AUTO_CELLS // (FEWEST_POINTS * len(numbers)), FEWEST_CURVED_SEEDS)
    return Curving(min(setup.seeds, room, CURVED_SEEDS), numbers, columns)


def _due(setup: Setup, match: Match) -> Ints:
    rounds = setup.options.rounds
    seeds = setup.curving.seeds if setup.curving else 0
    kept = seeds * len(setup.curving.numbers) if setup.curving else 0
    points = POINTS
    if seeds >= MANY_SEEDS and setup.target_gap is None:
        allowed = max(LOGGING_SHARE * rounds * setup.round_work, FREE_LOGGING / seeds)
        points = max(int(allowed / setup.logging_work), FEWEST_POINTS)
        points = min(points, max(AUTO_CELLS // kept, 2), POINTS)
    width = match.row_width + 3 * match.starts[-1]  # at most, with the strategies
    if width * points > AUTO_CELLS:
        width = setup.open(logs_strategies=True).row_width
    schedule = Schedule(setup.case.log, rounds, logging_width(match.game, width), points)
    fix = "log less often, or play fewer seeds"
    within_limit("logged numbers of one case", len(schedule) * max(kept, setup.width), MAX_LOG_CELLS, fix)
    return schedule.between(0, rounds)
