"""What events, classes of driver and stepping from outside add to a plain day."""

from functools import partial

import numpy as np

import arena
from benchmarks.timing import Row, in_turn, network, timed

DAYS = 2000
AT_MOST = 1 / 1.3
STEP_OVERHEAD = 20e-6
CLASSES = [{"share": 0.3, "value_of_time": 2}, {"share": 0.7, "value_of_time": 0.5}]


def days(game):
    return lambda: arena.play(game, "hedge", DAYS, seed=0, log=DAYS).rounds


def day_lengths(games):
    """The mean of each. They take turns of ten days, so that a busy spell on the machine slows all alike."""
    simulations = [arena.Simulation(game, "hedge", DAYS + 2, seed=0, log=DAYS + 2) for game in games]
    for each in simulations:
        each.step()  # which loads the kernels
    turns = [[timed(partial(each.step, 10), 0)[0] for each in simulations] for _ in range(DAYS // 10)]
    return np.sum(turns, axis=0) / DAYS


def event_rows(name, roads, drivers):
    flows = arena.wardrop(roads).flows
    through = (roads.through[roads.tail] > 0) & (roads.through[roads.head] > 0)
    first, second = (roads.link_names[link] for link in np.argsort(-flows * through)[[5, 9]])
    closed = "10>15" if name == "Sioux Falls" else first
    events = [
        {"day": 2, "until": DAYS - 100, "link": closed, "closed": True},
        {"day": 500, "link": second, "toll": 2},
        {"day": 1000, "demand": 1.1},
    ]
    tolled = roads.with_links(second, toll=2)
    who = f"{drivers:,} drivers" if drivers else "populations"
    games = (
        arena.RouteChoice(roads, drivers=drivers),
        arena.RouteChoice(roads, drivers=drivers, events=events),
        arena.RouteChoice(tolled, drivers=drivers, classes=CLASSES),
    )
    plain, changing, in_classes = day_lengths(games)
    yield Row(f"A day with a closure, a toll and more demand: {name}, {who}", changing, "A plain day", plain, AT_MOST)
    yield Row(f"A day with two classes: {name}, {who}", in_classes, "A plain day", plain, AT_MOST)


def step_row(name, game):
    def stepped():
        simulation = arena.Simulation(game, "hedge", DAYS, seed=0, log=DAYS)
        while not simulation.done:
            simulation.step()
        return simulation.run.rounds

    (outside, ours), (inside, theirs) = in_turn(stepped, days(game))
    assert ours.equals(theirs)
    day = inside / DAYS
    return Row(f"A step of `Simulation`: {name}", outside / DAYS, "The day in `play`", day, day / (day + STEP_OVERHEAD))


def rows():
    sioux_falls = network("SiouxFalls")
    for name, roads, drivers in ("Sioux Falls", sioux_falls, 3600), ("Anaheim", network("Anaheim"), 5000):
        yield from event_rows(name, roads, None)
        yield from event_rows(name, roads, drivers)
    yield step_row("Pigou, 100 drivers", arena.load_game("pigou"))
    yield step_row("Sioux Falls, populations", arena.RouteChoice(sioux_falls))
