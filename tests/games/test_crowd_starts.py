"""`start=`: a crowd that begins at the equilibrium, or where an earlier run ended."""

import numpy as np
import pytest

import arena
from arena_agents import Agent

CITY = arena.load_network("city:size=5,zones=6,seed=2")
STREET = CITY.link_names[np.argmax(arena.wardrop(CITY).flows)]
CLASSES = [{"name": "rich", "share": 0.3, "value_of_time": 5}, {"name": "poor", "share": 0.7, "value_of_time": 0.2}]


def first_day(game, agents, start, **options):
    return arena.play(game, agents, 1, start=start, **options).links


class Habit(Agent):
    def start(self, setting):
        self.p = np.full(setting.actions, 1 / setting.actions)

    def act(self):
        return self.p

    def adopt(self, p):
        self.p = p


@pytest.mark.parametrize("agents", ["hedge", Habit(), ["ada-hedge", Habit()]], ids=str)
def test_day_one_is_the_equilibrium_of_day_ones_conditions(agents):
    events = [{"day": 1, "link": STREET, "closed": True}, {"day": 1, "demand": 1.3}]
    wanted = arena.wardrop(CITY.with_links(STREET, closed=True).scaled(1.3)).flows
    flows = first_day(arena.RouteChoice(CITY, events=events), agents, "equilibrium")["flow"]
    assert flows.tolist() == pytest.approx(wanted, abs=1e-3 * wanted.max())


def test_a_start_at_the_equilibrium_has_no_wild_days_and_claims_no_bound():
    cold, warm = (arena.play(CITY, "hedge", 300, start=start) for start in (None, "equilibrium"))
    assert cold.rounds["last_gap"].max() > 0.1 and warm.rounds["last_gap"].max() < 0.003
    assert arena.play("braess", "hedge", 5, start="equilibrium").rounds["bound"].isna().all()


def test_an_earlier_run_goes_on_from_its_last_day_class_by_class(tmp_path):
    game = arena.RouteChoice(CITY.with_links(STREET, toll=2), classes=CLASSES)
    earlier = arena.play(game, "hedge", 12, out=tmp_path / "earlier")
    columns = ["flow_rich", "flow_poor"]
    for start in earlier, tmp_path / "earlier", arena.load_run(tmp_path / "earlier"):
        assert first_day(game, "hedge", start)[columns].to_numpy() == pytest.approx(earlier.links[columns], abs=0.02)
    assert first_day(game.network, "hedge", earlier)["flow"].tolist() == pytest.approx(earlier.links["flow"], abs=0.02)

    arena.play(game, "hedge", 20, start=earlier, out=tmp_path / "later")
    (tmp_path / "earlier").rename(tmp_path / "gone")
    assert arena.replay(tmp_path / "later")["same"]


def test_a_start_is_matched_by_link_names_and_leaves_links_that_are_now_closed():
    best = arena.wardrop(CITY, objective="system")
    shuffled = arena.Network(CITY.link_table().iloc[::-1], CITY.trip_table())
    assert first_day(shuffled, "hedge", best)["flow"].tolist() == pytest.approx(best.flows[::-1], abs=0.02)
    links = first_day(CITY.with_links(STREET, closed=True), "hedge", best).set_index("link")
    assert links["flow"][STREET] == 0 and np.isfinite(links["time"].drop(STREET)).all()


def test_drivers_draw_from_their_pairs_shares_and_a_fixed_agent_keeps_its_own_route():
    roads = [{"from": "s", "to": "t", "cost": 1, "slope": 1}, {"from": "s", "to": "t", "cost": 1.5, "slope": 1}]
    game = arena.RouteChoice(roads, drivers=4000)
    assert first_day(game, "hedge", "equilibrium", seed=0)["flow"][0] == pytest.approx(0.75, abs=0.02)
    mixed = first_day(game, ["hedge", "fixed:action=1"], "equilibrium", mode="mixed")
    assert mixed["flow"][0] == pytest.approx(0.375)


def test_sweeps_and_scenario_files_take_a_start(write, tmp_path):
    swept = arena.sweep(CITY, "hedge", 5, start=[None, "equilibrium"]).runs
    assert swept["gap"].tolist() == [
        arena.play(CITY, "hedge", 5, start=start).summary["gap"] for start in (None, "equilibrium")
    ]
    earlier = arena.play("braess:drivers=none", "hedge", 3, out=tmp_path / "earlier")
    path = write(
        "s.toml", 'game = "braess:drivers=none"\nagents = "hedge"\nrounds = 1\nstart = "earlier"\nlog_links = true\n'
    )
    assert arena.run_scenario(path).link_days["flow"].tolist() == pytest.approx(earlier.links["flow"])


class Forgetful(Agent):
    def act(self):
        return 0


@pytest.mark.parametrize(
    ("game", "agent", "start", "message"),
    [
        ("rps", "hedge", "equilibrium", "start is for a crowd on a network"),
        ("grid:traffic=noise", "hedge", "equilibrium", "start is for a crowd on a network"),
        (CITY, "hedge", "equilbrium", 'start must be "equilibrium", an earlier run, or the folder of one'),
        (CITY, "hedge:initial=random", "equilibrium", "has a start of its own"),
        (CITY, Forgetful(), "equilibrium", r"give it a method adopt\(self, p\)"),
        (CITY, "fixed", "equilibrium", "start would have no effect"),
        (arena.RouteChoice(CITY, routes=1), "hedge", "equilibrium", "routes=1 lists only .* the start needs another"),
        (CITY, "hedge", lambda: arena.play("rps", "hedge", 1), "this result has no route flows"),
        (CITY, "hedge", lambda: arena.wardrop("pigou"), "flow on link narrow, from s to t, which city does not have"),
        (CITY, "hedge", lambda: arena.wardrop(CITY.with_trips(source=0, target=1)), "it must cover every pair"),
    ],
)
def test_a_start_that_could_not_take_effect_is_refused(game, agent, start, message):
    with pytest.raises(arena.InputError, match=message):
        arena.play(game, agent, 5, start=start() if callable(start) else start)
