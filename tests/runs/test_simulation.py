"""`Simulation`, and the log of links."""

import copy
import inspect

import numpy as np
import pandas as pd
import pytest

import arena
from arena.runs import live, trajectory

CITY = arena.load_network("city:size=4,zones=5,seed=1")
FIRST, SECOND = (CITY.link_names[link] for link in np.argsort(-arena.wardrop(CITY).flows)[:2])
CHANGES = {
    1: [{"demand": 1.2}],
    8: [{"link": FIRST, "closed": True}, {"link": SECOND, "toll": 9}, {"link": SECOND, "toll": 2}],
    9: [{"link": SECOND, "capacity": 300, "until": 40}],
    30: [{"link": FIRST, "closed": False}],
}
EVENTS = [{"day": day, **change} for day, changes in CHANGES.items() for change in changes if change.get("toll") != 9]


def drive(simulation):
    for day, changes in CHANGES.items():
        if day > 1:
            simulation.step(day - 1 - simulation.round)
        for change in changes:
            simulation.change(**change)
    simulation.step(simulation.rounds - simulation.round)
    return simulation.run


def assert_same(one, other):
    assert one.summary == other.summary and set(one.tables) == set(other.tables)
    for name in one.tables:
        pd.testing.assert_frame_equal(one.tables[name], other.tables[name], check_exact=True)


@pytest.mark.parametrize(
    ("rules", "options"),
    [
        ({}, {"start": "equilibrium", "log_links": True}),
        ({"drivers": 40}, {"log": 7, "averaging": "linear"}),
        ({"classes": [{"share": 0.4, "value_of_time": 3}, {"share": 0.6}], "routes": "fixed"}, {"by_seat": True}),
    ],
)
@pytest.mark.filterwarnings("ignore:the best path")
def test_changes_give_the_run_that_play_gives_with_the_same_events(rules, options):
    played = arena.play(arena.RouteChoice(CITY, events=EVENTS, **rules), "hedge", 60, seed=5, **options)
    stepped = drive(arena.Simulation(arena.RouteChoice(CITY, **rules), "hedge", 60, seed=5, **options))
    assert_same(stepped, played)
    assert stepped.game.events.equals(played.game.events) and arena.replay(stepped)["same"]


@pytest.mark.parametrize("game", ["lopsided", "shapley", "experts", "grid:traffic=noise", "braess"])
def test_it_steps_any_match_to_the_same_run_whatever_the_steps(game):
    simulation = arena.Simulation(game, "hedge", 3000, seed=1)
    played = arena.play(game, "hedge", 3000, seed=1)
    for rounds in 1, 1, 700, 13, 1800:
        simulation.step(rounds)
        assert simulation.run.summary["rounds"] == simulation.round
    simulation.step(485)
    assert simulation.done
    assert_same(simulation.run, played)


def test_it_takes_every_argument_of_play_with_the_same_default():
    stepped, played = (
        {name: each.default for name, each in inspect.signature(maker).parameters.items()}
        for maker in (arena.Simulation, arena.play)
    )
    assert stepped | {"progress": None} == played


def test_what_it_shows_is_the_last_round_and_the_next_strategy():
    log = arena.play("lopsided", ["hedge", "exp3"], 10, seed=2)
    simulation = arena.Simulation("lopsided", ["hedge", "exp3"], 10, seed=2)
    simulation.step(4)
    rows = log.rounds[log.rounds["round"] == 4]
    assert simulation.rewards.tolist() == rows["reward"].tolist()
    assert simulation.actions.tolist() == rows["action"].tolist()
    following = log.strategies[(log.strategies["round"] == 5) & (log.strategies["seat"] == "column_0")]
    assert simulation.strategy("column").to_dict() == dict(
        zip(following["label"], following["probability"], strict=True)
    )


def test_its_flows_and_times_are_those_of_the_log_and_are_the_callers_to_keep():
    simulation = arena.Simulation(arena.RouteChoice(CITY, events=EVENTS), "hedge", 60, log_links=True)
    assert not simulation.flows.any()
    seen = []
    while not simulation.done:
        simulation.step()
        seen.append((simulation.flows, simulation.times, simulation.total_time))
    flows, times, totals = map(np.array, zip(*seen, strict=True))
    days = simulation.run.link_days
    assert days.columns.tolist() == ["round", "link", "flow", "time"]
    assert days["flow"].tolist() == flows.ravel().tolist() and days["time"].tolist() == times.ravel().tolist()
    assert totals == pytest.approx(simulation.run.rounds["last_total_time"])
    assert simulation.links.loc[FIRST].tolist() == days[days["link"] == FIRST][["flow", "time"]].iloc[-1].tolist()


def test_a_run_taken_on_an_unlogged_day_is_right_stays_as_it_is_and_replays():
    game = arena.RouteChoice(CITY, drivers=40)
    simulation = arena.Simulation(game, "hedge", 100, seed=0, log=10)
    simulation.step(25)
    early = simulation.run
    simulation.change(link=FIRST, closed=True)
    simulation.step(30)
    every_day = arena.play(game, "hedge", 100, seed=0, log="all").rounds.set_index("round")
    assert early.summary["partial"] and early.rounds["round"].tolist() == [1, 10, 20, 25]
    assert early.rounds.set_index("round").loc[25].equals(every_day.loc[25])
    assert early.strategies["round"].unique().tolist() == [1, 10, 20]
    assert early.summary["equilibrium_time"] == pytest.approx(arena.wardrop(CITY).total_time, rel=1e-4)
    assert simulation.run.rounds["round"].tolist() == [1, 10, 20, 30, 40, 50, 55]
    assert arena.replay(early)["same"] and arena.replay(simulation.run)["same"]


def test_with_a_folder_the_log_streams_and_is_saved_at_the_end_or_on_closing(tmp_path, monkeypatch):
    for module in live, trajectory:
        monkeypatch.setattr(module, "BATCH_CELLS", 1000)
    simulation = arena.Simulation(CITY, "hedge", 60, seed=0, log_links=True, out=tmp_path / "whole")
    with pytest.raises(arena.InputError, match="already has something in it"):
        arena.Simulation(CITY, "hedge", out=tmp_path / "whole")
    simulation.step(20)
    assert (tmp_path / "whole" / "link_days.parquet").exists()
    simulation.change(link=FIRST, toll=3)
    simulation.step(40)
    game = arena.RouteChoice(CITY, events=[{"day": 21, "link": FIRST, "toll": 3}])
    played = arena.play(game, "hedge", 60, seed=0, log_links=True)
    saved = arena.load_run(tmp_path / "whole")
    assert saved.rounds.equals(played.rounds) and saved.link_days.equals(played.link_days)

    with pytest.raises(ZeroDivisionError), arena.Simulation(CITY, "hedge", 60, log=10, out=tmp_path / "part") as part:
        part.step(25)
        with pytest.raises(arena.InputError, match=r"call close\(\) first"):
            _ = part.run
        raise ZeroDivisionError
    assert arena.load_run(tmp_path / "part").summary["rounds"] == 25 and arena.replay(tmp_path / "part")["same"]
    with pytest.raises(arena.InputError, match="has been closed"):
        part.step()


def test_a_copy_is_a_branch_that_goes_its_own_way():
    trunk = arena.Simulation(arena.RouteChoice(CITY, drivers=40), "hedge", 30, seed=0, log_links=True)
    trunk.change(link=SECOND, toll=1)
    trunk.step(10)
    branch = copy.deepcopy(trunk)
    branch.change(link=FIRST, closed=True)
    events = [{"day": 1, "link": SECOND, "toll": 1}, {"day": 11, "link": FIRST, "closed": True}]
    for simulation, own in (branch, events), (trunk, events[:1]):
        simulation.step(20)
        played = arena.play(arena.RouteChoice(CITY, drivers=40, events=own), "hedge", 30, seed=0, log_links=True)
        assert_same(simulation.run, played)
        assert simulation.flows.tolist() == played.links["flow"].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_among_any_events_give_the_run_of_them_all(seed):
    random = np.random.default_rng(seed)
    planned = [{"day": 20, "until": 50, "link": FIRST, "toll": 4}, {"day": 35, "link": SECOND, "toll": 1}]
    simulation = arena.Simulation(arena.RouteChoice(CITY, events=planned), "hedge", 80, seed=0)
    events = list(planned)
    for day in range(1, 81):
        if day not in (20, 35) and random.random() < 0.5:
            link = random.choice([FIRST, SECOND])
            choices = [
                {"link": link, "toll": random.random()},
                {"link": FIRST, "closed": day % 2 == 0},
                {"demand": 0.9},
            ]
            change = choices[random.integers(3)] | {"until": random.choice([None, day + random.integers(20)])}
            simulation.change(**change)
            events.append({"day": day, **change})
        simulation.step()
    assert_same(simulation.run, arena.play(arena.RouteChoice(CITY, events=events), "hedge", 80, seed=0))


def test_a_change_holds_over_whatever_else_begins_on_its_day():
    game = arena.RouteChoice("pigou", events=[{"day": 3, "until": 5, "link": "narrow", "toll": 5}])
    simulation = arena.Simulation(game, "hedge", 10)
    simulation.step(2)
    simulation.change(link="narrow", toll=3, until=4)
    simulation.change(link="narrow", toll=1, until=7)
    simulation.change(link="narrow", toll=2, until=3)
    simulation.step(8)
    tolls = [simulation.run.game.network_on(day).costs.toll[1] for day in range(1, 11)]
    assert tolls == [0, 0, 2, 1, 1, 1, 1, 0, 0, 0] and arena.replay(simulation.run)["same"]


def test_what_is_refused_changes_nothing():
    simulation = arena.Simulation("pigou", "hedge", 10, seed=0)
    with pytest.raises(arena.InputError, match="no round has been played"):
        _ = simulation.run
    simulation.step(3)
    for change, message in [
        ({"link": "narow", "toll": 1}, "the change for round 4: unknown link 'narow'"),
        ({"link": ["wide", "narrow"], "closed": True}, "with wide, narrow closed, there is no route"),
        ({"link": "wide", "toll": 1, "until": 3}, "until is 3, which is before its day, 4"),
        ({"link": "wide"}, "it changes nothing"),
    ]:
        with pytest.raises(arena.InputError, match=message):
            simulation.change(**change)
    for rounds, message in (8, "3 of 10 rounds have been played, so 8 more cannot"), (0, "whole"), (1.5, "whole"):
        with pytest.raises(arena.InputError, match=message):
            simulation.step(rounds)
    simulation.step(7.0)
    assert_same(simulation.run, arena.play("pigou", "hedge", 10, seed=0))
    with pytest.raises(arena.InputError, match="a change would have no effect"):
        simulation.change(demand=2)


def test_a_game_without_traffic_has_no_flows_changes_or_log_of_links():
    simulation = arena.Simulation("rps", "hedge")
    with pytest.raises(arena.InputError, match="only a crowd on a network can be changed"):
        simulation.change(demand=2)
    with pytest.raises(arena.InputError, match="rps has no traffic on links"):
        _ = simulation.flows
    with pytest.raises(arena.InputError, match="log_links is for route choice"):
        arena.play("rps", "hedge", log_links=True)
    with pytest.raises(arena.InputError, match="play with log_links=True"):
        _ = arena.play("pigou", "hedge", 3).link_days


def test_the_log_of_links_has_every_day_unless_told_otherwise():
    assert arena.play("pigou", "hedge", 3000, log_links=True).link_days["round"].nunique() == 3000
    assert arena.play("pigou", "hedge", 30, log_links=True, log=20).link_days["round"].unique().tolist() == [1, 20, 30]


def test_a_travellers_log_of_links_has_its_route_and_the_days_costs():
    days = np.random.default_rng(0).uniform(1, 2, (20, 5))
    run = arena.play(arena.RouteChoice("braess", traffic=days), "hedge", seed=0, log_links=True)
    flow, time = (run.link_days[column].to_numpy().reshape(20, 5) for column in ("flow", "time"))
    assert (time == days).all() and (flow * days).sum(axis=1) == pytest.approx(-run.rounds["reward"])
