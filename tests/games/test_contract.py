"""What every game must do."""

import dataclasses
import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from pettingzoo.test import parallel_api_test

import arena
from arena.core.frozen import Frozen
from arena.engine.game import CATALOGUE
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena_agents import make_agent

ROUNDS = 30
MODES = ["sampled", "mixed"]
MAKERS = {name: maker for name, maker in CATALOGUE.everything().items() if maker.__module__.startswith("arena.")}


FROM_ARRAYS = {  # each maker, with the shape that it takes
    "matrix": (lambda payoff: arena.MatrixGame(payoff=payoff, constant=3), (3, 4)),
    "table-of-experts": (lambda losses: arena.ExpertAdvice(losses=losses), (ROUNDS, 3)),
    "table-of-days": (lambda days: arena.RouteChoice("braess", traffic=days), (ROUNDS, 5)),
    "three-players": (arena.NormalForm, (3, 2, 3, 4)),
}


def numbers(shape):
    """Each row has a range of its own, and none is [0, 1]."""
    rows = np.arange(1, shape[0] + 1).reshape(-1, *[1] * (len(shape) - 1))
    return rows * (1 + 9 * np.random.default_rng(0).random(shape))


GAMES = {
    **{name: functools.partial(arena.load_game, name) for name in MAKERS},
    "city": lambda: arena.load_game("city:size=5,zones=4"),
    "traveller": lambda: arena.load_game("grid:traffic=rush"),
    "twenty-players": lambda: arena.load_game("public-goods:players=20"),
    **{name: functools.partial(make, numbers(shape)) for name, (make, shape) in FROM_ARRAYS.items()},
}
GROWING = ["grid", "city"]  # no seat there holds every route, so no bound is logged
NO_SIDES = ["flow", "grid"]  # a path and an edge, and a lone population

every_game = pytest.mark.parametrize("name", GAMES)


def learners(game):
    return ["path-hedge", "hedge"] if game.unlisted else ["hedge", "rm+"][: len(game.seats)]


def play(game, seed=0, **options):
    return arena.play(game, learners(game), ROUNDS, seed=seed, log="all", **options)


def assert_same_tables(first, second, names=("rounds", "strategies")):
    for name in names:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], check_exact=True)


@every_game
def test_a_seed_fixes_the_play(name):
    game = GAMES[name]()
    first = play(game)
    other = play(game, seed=1)
    assert_same_tables(first, play(game), first.tables)
    assert_same_tables(first, play(GAMES[name]()), first.tables)
    assert first.rounds.equals(other.rounds) == game.splits  # populations draw nothing


@every_game
@pytest.mark.parametrize("mode", MODES)
def test_losses_are_within_the_range_and_regret_is_under_the_bound(name, mode):
    game = GAMES[name]()
    match = Match(game, list(map(make_agent, learners(game))), MatchOptions(ROUNDS, "mixed" if game.splits else mode))
    ranges = np.broadcast_arrays(*game.loss_range(match), game.seats)[:-1]
    match.restart(0)
    match.log_at(np.arange(1, ROUNDS + 1))
    for now in range(1, ROUNDS + 1):
        match.play(now)
        for seat, (low, span, relative, clip, open_ended) in enumerate(zip(*ranges, strict=True)):
            cost = match.vector("cost", seat)
            scaled = (cost - (cost.min() if relative else low)) / span
            assert scaled.min() >= -1e-12 and (open_ended or scaled.max() <= clip + 1e-12)
            if name not in GROWING:  # there a route may have come since the losses were shown
                np.testing.assert_allclose(match.vector("loss", seat), np.minimum(scaled, clip), atol=1e-12)
    log = match.logged()["seats"]
    assert np.isfinite(log["regret"]).all()
    assert np.isnan(log["bound"]).all() if name in GROWING else (log["regret"] <= log["bound"] + 1e-9).all()


@every_game
def test_mixed_play_pays_what_the_strategies_expect(name):
    run = play(GAMES[name](), mode="mixed")
    log = run.rounds
    assert run.summary["mode"] == "mixed" and (log["action"] == -1).all()
    earned = log.groupby("seat")["reward"].cumsum()
    np.testing.assert_allclose(log["round"] * log["mean_reward"], earned, atol=1e-8)
    np.testing.assert_allclose(log["round"] * log["best_mean_reward"] - earned, log["regret"], atol=1e-8)


@every_game
def test_is_saved_opened_replayed_and_reported(name, tmp_path):
    run = play(GAMES[name](), out=tmp_path / "run")
    opened = arena.load_run(tmp_path / "run")
    assert opened.summary == run.summary
    assert_same_tables(run, opened, run.tables)
    assert_same_tables(run, play(opened.game))
    assert opened.game.name == run.game.name
    assert arena.replay(tmp_path / "run")["same"]
    page = (tmp_path / "run" / "report.html").read_text()
    assert run.game.name in page and page.count("<figure") == len(run.panels()) > 1
    assert [panel.name for panel in opened.panels()] == [panel.name for panel in run.panels()]


@every_game
def test_is_pickled_before_and_after_play(name):
    game = GAMES[name]()
    unplayed = pickle.dumps(game)
    run = play(game)
    for pickled in unplayed, pickle.dumps(game):
        assert_same_tables(run, play(pickle.loads(pickled)))


def public_parts(owner, path):
    """The arrays and lists that an object keeps, and that its public attributes lead to."""
    if isinstance(owner, np.ndarray | list):
        yield path, owner
    if isinstance(owner, Frozen) or dataclasses.is_dataclass(owner) or hasattr(owner, "_fields"):
        for name in dir(owner):
            if not name.startswith("_") and is_kept(owner, name):
                yield from public_parts(getattr(owner, name), f"{path}.{name}")
    elif isinstance(owner, list | tuple):
        for item in owner[:3]:
            yield from public_parts(item, f"{path}[i]")


def is_kept(owner, name):
    """False for a property that makes a copy each time."""
    first, second = (getattr(owner, name, None) for _ in range(2))
    return np.may_share_memory(first, second) if isinstance(first, np.ndarray) else first is second


def is_writable(part):
    if isinstance(part, np.ndarray):
        return part.flags.writeable
    try:
        part[:] = list(part)
    except TypeError:
        return False
    return True


@every_game
def test_its_attributes_cannot_be_changed(name):
    made = GAMES[name]()
    for game in made, pickle.loads(pickle.dumps(made)):
        for attribute in [*vars(game), "seats", "nonsense"]:
            with pytest.raises(AttributeError):
                setattr(game, attribute, None)
            with pytest.raises(AttributeError):
                delattr(game, attribute)


@every_game
def test_its_arrays_and_labels_cannot_be_changed(name):
    game = GAMES[name]()
    play(game)
    parts = dict(public_parts(game, "game")) | dict(
        public_parts(pickle.loads(pickle.dumps(GAMES[name]())), "unpickled")
    )
    for seat, setting in enumerate(game.with_fixed_actions().lay_out([make_agent("hedge")] * len(game.seats), 1)[0]):
        parts |= public_parts(setting, f"settings[{min(seat, 1)}]")
    assert parts
    assert [path for path, part in parts.items() if is_writable(part)] == []


@pytest.mark.parametrize("name", FROM_ARRAYS)
def test_it_does_not_share_the_array_that_it_was_given(name):
    make, shape = FROM_ARRAYS[name]
    given = numbers(shape)
    game = make(given)
    given[:] = 1
    assert_same_tables(play(game), play(GAMES[name]()))


@every_game
def test_its_environment_keeps_to_the_api(name):
    game = GAMES[name]()
    env = arena.parallel_env(game, max_cycles=ROUNDS)
    parallel_api_test(env, num_cycles=ROUNDS + 1)
    env.reset(seed=0)
    for seat in env.agents:
        env.action_space(seat).seed(0)
    observations = env.step({seat: env.action_space(seat).sample() for seat in env.agents})[0]
    assert list(observations) == list(game.seats)
    assert all(env.observation_space(seat).contains(seen) for seat, seen in observations.items())


@pytest.mark.parametrize("name", [name for name in GAMES if name != "flow"])  # `play` steps only listed actions
def test_its_environment_plays_the_same_game(name):
    game = GAMES[name]()
    env = arena.parallel_env(game, max_cycles=ROUNDS, mode="mixed" if game.splits else "sampled")
    stepped = arena.play(env, learners(game), seed=0, log="all")
    pd.testing.assert_frame_equal(stepped.rounds, play(game.with_fixed_actions()).rounds, atol=1e-9)


@pytest.mark.parametrize("name", [name for name in GAMES if name not in NO_SIDES])
def test_its_tournament_scores_a_match_as_it_replays(name):
    table = arena.tournament(GAMES[name](), ["hedge", "rm+"], ROUNDS, repeats=2, seed=0)
    assert len(table.standings) == 2 and not table.standings["failures"].any()
    assert np.isfinite(table.standings["score"]).all()
    first_side = list(table.replay(1).summary["seats"].values())[::2]
    assert np.mean([seat["mean_reward"] for seat in first_side]) == pytest.approx(table.matches["row_reward"][1])
    assert arena.replay(table)["same"]


@pytest.mark.parametrize("name", NO_SIDES)
def test_a_tournament_needs_seats_to_swap(name):
    with pytest.raises(arena.InputError, match="no seats that two entrants could swap"):
        arena.tournament(GAMES[name](), ["perturbed-leader", "follow-the-leader"], ROUNDS)
