"""A game with agents in its seats, ready to be played any number of times."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from arena.engine.audit import audit, open_audits
from arena.engine.board import INVALID_STRATEGY, NEEDS_ROOM, Board, Place
from arena.engine.game import Game
from arena.engine.groups import Groups, group_seats
from arena.engine.log import AFTER_LEARNING, BEFORE_LEARNING, WIDTH, Rows, log_round, split_rows
from arena.engine.loop import WHOLE_ROUND, advance, restart
from arena.engine.observe import frame_size, observe
from arena.engine.terms import AVERAGING, Terms
from arena_agents.core.agent import FEEDBACK, Agent
from arena_agents.core.errors import InputError, within_limit
from arena_agents.core.host import Host, seat_agent
from arena_agents.core.native import ROOM, Floats, Ints

VECTORS = ("strategy", "loss", "signal", "total", "average", "state", "spare", "played")
NOTHING_DUE = np.zeros(1, np.int64)


class Match:
    """Call `restart`, then `play`. `equilibrium` gives a seat's minmax strategy, for agents that ask."""

    def __init__(
        self, game: Game, agents: Sequence[Agent], terms: Terms, equilibrium: Callable[[int], Floats] | None = None
    ) -> None:
        count = len(game.seats)
        audited = terms.swap or terms.switches is not None
        game = game.with_fixed_actions() if audited else game
        self.game, self.agents, self.terms = game, agents, terms
        self.feedback = _per_seat(game, terms)
        self.layout = game.lay_out(agents, terms.rounds)
        sizes = [setting.actions for setting in self.layout.settings]
        within_limit("actions over all seats", sum(sizes), 10**8)
        self.starts = [0, *itertools.accumulate(sizes)]
        self.seats = Place(count, capacity=sizes, n=sizes, span=1.0, clip=1.0, bounded=True)
        starts = np.array(self.starts[:-1])
        for name, vector in zip(VECTORS, np.zeros((len(VECTORS), self.starts[-1] + ROOM)), strict=True):
            self.seats.bind(name, vector, None, starts)
        self.board = Board(
            seats=self.seats,
            count=count,
            sampled=terms.mode == "sampled",
            noise=terms.noise,
            turns=1 + terms.alternate,
            power=AVERAGING.index(terms.averaging),
            grows=self.layout.grows,
            due=NOTHING_DUE,
        )
        self.hosts: list[Host] = []
        self.sees_all = np.zeros(count, bool)  # by seat, whether its agent learns from every action's loss
        self._seat_agents(equilibrium)
        self.board.game, self.board.rules = game.install(self)
        if audited:
            if any(setting.graph for setting in self.layout.settings):
                raise InputError("swap and tracking regret need a list of actions, and a seat here chooses among paths")
            self.board.auditor = audit
            audits = open_audits(np.array(sizes), terms.swap, terms.switches)
            self.seats.bind("audit", audits, None, np.arange(count))

    def _seat_agents(self, equilibrium: Callable[[int], Floats] | None) -> None:
        alike: dict[tuple[int, int, str], list[int]] = {}
        for row, key in enumerate(zip(map(id, self.agents), map(id, self.layout.settings), self.feedback, strict=True)):
            alike.setdefault(key, []).append(row)
        seats, terms, lookers, observers = self.seats, self.terms, [], False
        for (_, _, feedback), rows in alike.items():
            agent, setting = self.agents[rows[0]], self.layout.settings[rows[0]]
            _check_fit(self.game, agent, feedback, setting.graph is not None)
            solved = functools.partial(equilibrium, rows[0]) if equilibrium else None
            setting = dataclasses.replace(setting, feedback=feedback, mode=terms.mode, equilibrium=solved)
            self.hosts += seat_agent(agent, setting, seats, rows, self.starts)
            at = rows[0] if len(rows) == 1 else np.array(rows)
            seats.every("feedback")[at] = FEEDBACK.index(feedback)
            seats.every("draws")[at] = terms.mode == "sampled" or feedback != "full" or agent.draws
            seats.every("learns")[at] = agent.learns()
            self.sees_all[at] = feedback == "full" and not agent.is_bandit()
            if setting.graph:
                seats.every("gives_lengths")[at] = agent.kernel is None or agent.rounds_observed() > 0
                seats.every("clip")[at] = math.inf
            if terms.noise and agent.draws:
                seats.every("bounded")[at] = False
            if agent.preview() and agent.preview() == self.game.preview:
                lookers += rows
            observers = observers or agent.rounds_observed() > 0
        if len(lookers) == 1 and not terms.alternate:
            self.board.previews = seats.every("previews")[lookers[0]] = True
        if observers:
            self._open_observations()

    def _open_observations(self) -> None:
        windows = np.array([agent.rounds_observed() for agent in self.agents])
        contexts = np.array(self.layout.context) * (windows > 0)
        sizes = windows * frame_size(self.seats.every("n"), contexts)  # type: ignore[arg-type]
        within_limit("observed numbers", sizes.sum(dtype=float), 10**8, "use a shorter window or fewer seats")
        self.seats.bind("context", np.zeros(contexts.sum()), None, np.cumsum(contexts) - contexts, [contexts])
        self.board.observer = observe
        self.observed = [slice(*ends) for ends in itertools.pairwise([0, *np.cumsum(sizes).tolist()])]
        array = np.zeros(sizes.sum(), np.float32)
        self.seats.bind("observation", array, None, np.cumsum(sizes) - sizes, [sizes])
        for host in self.hosts:
            host.observed = array, self.observed[host.row]

    def action_numbers(self, seat: int) -> Ints:
        """By which `Game.labels` knows a seat's present actions."""
        count = self.seats.every("n")[seat]
        if not self.layout.grows or self.layout.settings[seat].graph:
            return np.arange(count)
        names, _, offsets = self.seats.targets["names", 0]
        numbers: Ints = names[offsets[seat] // names.itemsize :][:count].astype(np.int64)
        return numbers

    def vector(self, name: str, seat: int) -> Floats:
        """A view of one seat's strategy, loss, or other entry of `VECTORS`."""
        view: Floats = getattr(self.seats, name)[self.starts[seat] :][: self.seats.every("n")[seat]]
        return view

    def restart(self, seed: int, episode: int = 0) -> None:
        restart(episode, self.board, seed)
        self.check()

    def play(self, until: int, phases: int = WHOLE_ROUND) -> None:
        advance(phases, self.board, until)
        while self.board.halted == NEEDS_ROOM:
            self.game.make_room(self)
            self.board.halted = 0
            advance(phases, self.board, until)
        self.check()

    def check(self) -> None:
        """Raise what a Python agent raised, or the fault of a compiled one. `board.focus` is then its seat."""
        for host in self.hosts:
            if host.error:
                self.board.focus = host.row
                host.raise_error()
        if self.board.halted == INVALID_STRATEGY:
            seat = self.board.focus
            raise InputError(
                f"{self.agents[seat]} in seat {self.game.seats[seat]} gave no distribution in round "
                f"{self.board.round + 1}: {self.vector('strategy', seat)}"
            )

    @functools.cached_property
    def groups(self) -> Groups:
        """Sets the board up for logging."""
        groups = group_seats(self.game, self.agents, self.layout, self.seats, self.terms.by_seat)
        self.board.groups, self.board.columns = len(groups.names), groups.columns
        self.board.logger, self.board.measures = log_round, np.zeros(len(self.game.measures))
        return groups

    @property
    def row_width(self) -> int:
        groups = self.groups
        return 1 + len(self.game.measures) + WIDTH * len(groups.names) + (2 + self.layout.grows) * groups.columns

    def log_at(self, rounds: Ints) -> None:
        """Start a new log, of these coming rounds in rising order."""
        self.board.log = np.empty((len(rounds) + 1, self.row_width))
        self.board.due = due = np.concatenate([rounds, NOTHING_DUE, NOTHING_DUE])
        self.board.logged, self.board.next_due = 0, due[0]

    def log_now(self) -> None:
        """Log the round just played, out of turn. The strategies are by now those of the next round."""
        for call in BEFORE_LEARNING, AFTER_LEARNING:
            log_round(call, self.board, self.board.round)

    def logged(self) -> Floats:
        return self.board.log[: self.board.logged]

    def split(self, rows: Floats) -> Rows:
        return split_rows(rows, len(self.game.measures), len(self.groups.names), self.groups.columns)


def _per_seat(game: Game, terms: Terms) -> list[str]:
    """Each seat's feedback, once the terms are known to suit the game."""
    feedback = terms.feedbacks()
    if game.max_rounds is not None and terms.rounds > game.max_rounds:
        raise InputError(f"{game.name} has only {game.max_rounds:,} rounds, and {terms.rounds:,} were asked for")
    if terms.alternate and (game.kind != "matrix_game"):
        raise InputError("alternating updates are for matrix games")
    if len(feedback) not in (1, len(game.seats)):
        raise InputError(f"give one feedback model, or one for each of the {len(game.seats)} seats")
    if extra := set(feedback) - set(game.feedbacks):
        raise InputError(f"{game.name} has no {extra.pop()!r} feedback; choose from {', '.join(game.feedbacks)}")
    return feedback * (len(game.seats) // len(feedback))


def _check_fit(game: Game, agent: Agent, feedback: str, on_links: bool) -> None:
    if FEEDBACK.index(feedback) < FEEDBACK.index(agent.feedback):
        raise InputError(
            f"{agent} needs {agent.feedback} feedback, and its seat gets {feedback}; "
            "change the feedback, or use a bandit learner such as exp3"
        )
    if agent.preview() == "opinions" != game.preview:
        raise InputError(f"{agent} votes on experts' discrete opinions, and {game.name} has none; try mwu")
    if agent.space == "links" and not on_links:
        raise InputError(f"{agent} chooses among a graph's paths, which this seat of {game.name} does not; try hedge")
    if agent.space == "listed" and on_links:
        raise InputError(f"{agent} needs listed actions, and this seat of {game.name} has none; try best-response")
