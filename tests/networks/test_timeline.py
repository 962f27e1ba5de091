"""Reading events: which hold on a day, and which are refused."""

import itertools

import pytest

import arena
from tests.games.test_events import ROADS, SHUT


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"day": 5, "link": "brige", "closed": True}, r"unknown link 'brige'\. Did you mean 'bridge'"),
        ({"day": 5, "until": 4, "link": "ring", "toll": 1}, "until is 4, which is before its day, 5"),
        ({"link": "ring", "toll": 1}, "it has no day"),
        ({"day": 0, "demand": 2}, "day must be a whole number from 1"),
        ({"day": 5, "link": "ring"}, "it changes nothing"),
        ({"day": 5, "link": "ring", "tol": 1}, r"unknown key 'tol'\. Did you mean 'toll'"),
        ({"day": 5, "toll": 1}, "its toll needs a link"),
        ({"day": 5, "link": "ring", "toll": -1}, "the toll of link ring must be a number at least 0"),
        ({"day": 5, "link": ["ring", "exit"], "toll": [1]}, "toll has 1 values for 2 links"),
        ({"day": 5, "link": {"ring", "exit"}, "toll": [1, 2]}, "a set of links has no order"),
        ({"day": 5, "link": "ring", "closed": "yes"}, "closed must be true or false"),
        ({"day": 5, "link": "ring", "capacity": 9}, "link ring's time does not depend on a capacity"),
        ({"day": 5, "link": "ring", "demand": 2}, "demand is a factor on all trips"),
        ({"day": 5, "demand": 0}, "demand, a factor on all trips, must be a number above 0"),
        (SHUT | {"closed": False}, "event 1 also sets closed on link bridge, for the same days"),
        (
            {"day": 250, "link": "exit", "closed": True},
            "on day 250, with bridge, exit closed, there is no route from 's' to 't'",
        ),
    ],
)
def test_a_bad_event_is_refused_by_its_place(event, message):
    with pytest.raises(arena.InputError, match=f"^event 2: {message}"):
        arena.RouteChoice(ROADS, events=[SHUT, event])


def test_events_that_would_be_ignored_are_refused():
    with pytest.raises(arena.InputError, match="event 1 is on day 100, and the match has only 99"):
        arena.play(arena.RouteChoice(ROADS, events=[SHUT]), "hedge", 99)
    with pytest.raises(arena.InputError, match="events= is for a crowd"):
        arena.RouteChoice(ROADS, traffic="noise", events=[SHUT])
    with pytest.raises(arena.InputError, match="events must be a list of dicts"):
        arena.RouteChoice(ROADS, events=SHUT)
    with pytest.raises(arena.InputError, match="closed in the network itself"):
        arena.RouteChoice(ROADS.with_links("bridge", closed=True), events=[SHUT | {"closed": False}])
    with pytest.raises(arena.InputError, match="depends on the day; give day="):
        arena.wardrop(arena.RouteChoice(ROADS, events=[SHUT]))


def test_the_later_of_two_overlapping_events_holds_whatever_their_order():
    events = [
        SHUT,
        SHUT | {"day": 150, "until": 160, "closed": False},
        {"day": 155, "until": 158, "link": "exit", "closed": True},
    ]
    for order in itertools.permutations(events):
        game = arena.RouteChoice(ROADS, events=order)
        closed = [game.network_on(day).costs.closed.tolist() for day in (99, 100, 150, 155, 159, 161, 301)]
        assert [row[0] for row in closed] == [False, True, False, False, False, True, False]
