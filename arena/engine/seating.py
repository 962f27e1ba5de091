"""Putting agents in their seats, and refusing those that do not fit."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from arena.agent.adapter import SeatCallback
from arena.agent.base import Agent
from arena.agent.setting import FEEDBACK, Setting
from arena.core.checks import within_limit
from arena.core.compiled.faults import is_own
from arena.core.errors import InputError
from arena.engine.game import Game
from arena.engine.loop import check_ranges
from arena.engine.observe import frame_size, observe
from arena.engine.options import MatchOptions
from arena.engine.stage import Stage

Item = TypeVar("Item")


def fill_seats(game: Game, agents: Sequence[Agent]) -> list[Agent]:
    """The agents take the seats in turn, over and over, so one agent fills them all. Classes take one each."""
    count = len(game.seats)
    if game.classes:
        return _by_class(game, agents, "agent")
    if not 0 < len(agents) <= count:
        seats = "1 seat" if count == 1 else f"{count:,} seats"
        raise InputError(f"{game.name} has {seats}, and {len(agents)} agents were given")
    return list(itertools.islice(itertools.cycle(agents), count))


def _by_class(game: Game, given: Sequence[Item], what: str) -> list[Item]:
    """An item for each seat, from one for all, one for each class or one for each seat."""
    if len(given) == len(game.classes):
        return [item for item, seats in zip(given, game.classes.values(), strict=True) for _ in seats]
    if len(given) not in (1, len(game.seats)):
        raise InputError(
            f"give one {what} for all, or one for each class in the order {', '.join(game.classes)}; "
            f"{len(given)} were given"
        )
    return list(given) * (len(game.seats) // len(given))


def feedback_by_seat(game: Game, options: MatchOptions) -> list[str]:
    """Each seat's feedback, once the options are known to suit the game."""
    feedback = options.feedbacks()
    if game.max_rounds is not None and options.rounds > game.max_rounds:
        raise InputError(f"{game.name} has only {game.max_rounds:,} rounds, and {options.rounds:,} were asked for")
    if options.alternate and not game.alternates:
        raise InputError("alternating updates are for matrix games")
    if game.classes:
        feedback = _by_class(game, feedback, "feedback model")
    if len(feedback) not in (1, len(game.seats)):
        raise InputError(f"give one feedback model, or one for each of the {len(game.seats)} seats")
    if extra := set(feedback) - set(game.feedbacks):
        raise InputError(f"{game.name} has no {extra.pop()!r} feedback; choose from {', '.join(game.feedbacks)}")
    return feedback * (len(game.seats) // len(feedback))


def seat_agents(game: Game, stage: Stage) -> list[SeatCallback]:
    """Returns the callbacks of the agents that run in Python."""
    alike: dict[tuple[int, int, str], list[int]] = {}
    for row, key in enumerate(zip(map(id, stage.agents), map(id, stage.layout.settings), stage.feedback, strict=True)):
        alike.setdefault(key, []).append(row)
    callbacks = []
    looking_ahead = []
    for rows in alike.values():
        agent = stage.agents[rows[0]]
        setting = stage.layout.settings[rows[0]]
        setting = dataclasses.replace(setting, feedback=stage.feedback[rows[0]], mode=stage.options.mode)
        _check_fit(game, agent, setting)
        callbacks += agent.take_seats(setting, stage.seats, rows)
        _set_roles(stage, agent, setting, rows)
        if agent.preview() and agent.preview() == game.preview:
            looking_ahead += rows
    if len(looking_ahead) == 1 and not stage.options.alternate:
        stage.state.previews = stage.seats.every("previews")[looking_ahead[0]] = True
    return callbacks


def _set_roles(stage: Stage, agent: Agent, setting: Setting, rows: list[int]) -> None:
    at = rows[0] if len(rows) == 1 else np.array(rows)
    gives_lengths = setting.graph is not None and agent.gives_lengths
    roles = {
        "feedback": FEEDBACK.index(setting.feedback),
        "draws": setting.mode == "sampled" or setting.feedback != "full" or agent.draws,
        "learns": agent.learns(),
        "admits": agent.admits_actions(),
        "adopts": agent.adopts_strategies(),
        "gives_lengths": gives_lengths,
        "opaque": agent.opaque or gives_lengths,
        "bounded": not (stage.options.noise and agent.draws),  # noise makes its estimates biased
    }
    for name, value in roles.items():
        stage.seats.every(name)[at] = value
    stage.sees_all[at] = setting.feedback == "full" and not agent.is_bandit()


def _check_fit(game: Game, agent: Agent, setting: Setting) -> None:
    if FEEDBACK.index(setting.feedback) < FEEDBACK.index(agent.feedback):
        raise InputError(
            f"{agent} needs {agent.feedback} feedback, and its seat gets {setting.feedback}; "
            "change the feedback, or use a bandit learner such as exp3"
        )
    if agent.preview() == "opinions" != game.preview:
        raise InputError(f"{agent} votes on experts' discrete opinions, and {game.name} has none; try mwu")
    if agent.space == "links" and not setting.graph:
        raise InputError(f"{agent} chooses among a graph's paths, which this seat of {game.name} does not; try hedge")
    if agent.space == "listed" and setting.graph:
        raise InputError(f"{agent} needs listed actions, and this seat of {game.name} has none; try best-response")


def set_loss_ranges(game: Game, stage: Stage) -> None:
    ranges = game.loss_range(stage)
    stage.seats.set(**ranges._asdict(), large_losses=ranges.open_ended or np.greater(ranges.clip, 1))
    if not is_own(type(game).__module__):
        if not (
            np.isfinite(stage.seats.every("low") + stage.seats.every("span")) & (stage.seats.every("span") > 0)
        ).all():
            raise InputError(f"{game.name}'s loss range must be finite, with a positive span, not {ranges}")
        if not ranges.open_ended:
            stage.state.range_checker = check_ranges


def open_observations(stage: Stage) -> list[slice]:
    """Make room for them, if any agent observes, and return where each seat's lies in `seats.observation`."""
    by_agent = {key: agent.rounds_observed() for key, agent in {id(agent): agent for agent in stage.agents}.items()}
    if not any(by_agent.values()):
        return []
    seats = stage.seats
    windows = np.array([by_agent[id(agent)] for agent in stage.agents])
    contexts = np.where(windows > 0, stage.layout.context, 0)
    sizes = windows * frame_size(seats.every("n"), contexts)  # type: ignore[arg-type]
    within_limit("observed numbers", sizes.sum(dtype=float), 10**8, "use a shorter window or fewer seats")
    seats.bind("context", np.zeros(contexts.sum()), None, np.cumsum(contexts) - contexts, [contexts])
    seats.bind("observation", np.zeros(sizes.sum(), np.float32), None, np.cumsum(sizes) - sizes, [sizes])
    stage.state.observer = observe
    return [slice(*ends) for ends in itertools.pairwise([0, *np.cumsum(sizes).tolist()])]
