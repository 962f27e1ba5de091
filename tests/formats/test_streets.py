"""Graphs as OSMnx makes and saves them, and plain GraphML."""

import math

import networkx as nx
import pytest

import arena

HIGH_STREET = {"osmid": [1, 2], "highway": "primary", "name": ["High St", "A1"], "oneway": False, "length": 1000.0}
HIGH_STREET |= {"maxspeed": ["30", "50"], "lanes": ["4", "6"], "bridge": "yes", "width": "7.5"}
EDGES = [
    (1, 2, HIGH_STREET | {"reversed": False, "geometry": "LINESTRING (5 50, 5.01 50.5, 6 50)"}),
    (1, 2, {"osmid": 3, "highway": "footway", "oneway": False, "reversed": False, "length": 10.0}),
    (2, 1, HIGH_STREET | {"reversed": True, "geometry": "LINESTRING (5 50, 5.01 50.5, 6 50)"}),
    (2, 3, {"osmid": 4, "highway": "trunk", "oneway": True, "length": 1609.344, "maxspeed": "30 mph", "lanes": "3"}),
    (3, 1, {"osmid": 5, "highway": "residential", "oneway": True, "length": 500.0, "maxspeed": "DE:urban"}),
    (3, 2, {"osmid": 6, "highway": "road", "access": "no", "oneway": True, "length": 5.0}),
]
SUPPLIED = {"speed": {"residential": 10, "primary": 99}, "lanes": 1, "lane_capacity": {"trunk": 2000, "default": 800}}


def streets(**everywhere):
    graph = nx.MultiDiGraph(crs="epsg:4326")
    graph.add_nodes_from((node, {"x": 4.0 + node, "y": 50.0, "street_count": 2}) for node in (1, 2, 3))
    graph.add_edges_from((tail, head, attributes | everywhere) for tail, head, attributes in EDGES)
    return graph


@pytest.fixture(params=["graph", "file"])
def given(request, tmp_path):
    """A graph as it is, or saved as OSMnx does, with every value as text."""

    def save(graph):
        for *_, attributes in (*graph.nodes(data=True), *graph.edges(data=True)):
            attributes.update({key: str(value) for key, value in attributes.items()})
        nx.write_graphml(graph, tmp_path / "streets.graphml")
        return tmp_path / "streets.graphml"

    return save if request.param == "file" else lambda graph: graph


def test_tags_give_times_and_capacities(given):
    network = arena.load_network(given(streets()), source=1, target=3, **SUPPLIED)
    assert network.nodes == [1, 2, 3] and network.link_names == ["1>2", "2>1", "2>3", "3>1"]
    assert network.costs.free == pytest.approx([1.5, 1.5, 2, 3])
    assert network.costs.capacity.tolist() == [1600, 1600, 6000, 800]
    assert network.crs == "epsg:4326" and network.positions.tolist() == [[5, 50], [6, 50], [7, 50]]
    assert network.shapes[1].tolist() == [[6, 50], [5.01, 50.5], [5, 50]] and network.shapes[2] is None
    assert len(arena.load_game(given(streets()), source=1, target=3, drivers=4, **SUPPLIED).seats) == 4


def test_what_the_map_lacks_is_asked_for(given):
    lacks = r"of the 4 links, 1 has no speed \(highway residential\), and 1 has no count of lanes .* 4 have no capacity"
    with pytest.raises(arena.InputError, match=lacks + r".*speed=N, ?lanes=N, ?lane_capacity=N.*inf says"):
        arena.load_network(given(streets()))
    free = arena.load_network(given(streets()), speed=10, speed_unit="mph", lane_capacity=math.inf)
    assert free.time([1e9] * 4) == pytest.approx([1.5, 1.5, 2, 3 / 1.609344])


@pytest.mark.parametrize(
    "tags, minutes",
    [
        ({"speed_kph": 20.0}, 3),
        ({"speed_mph": 10.0}, 6 / 1.609344),
        ({"maxspeed:forward": "20"}, 3),
        ({"speed_kph": 20.0, "travel_time": 30.0}, 0.5),
        ({"travel_time": 30.0, "free_flow_time": 7}, 7),
        ({"maxspeed": "40;80"}, 1),
        ({"maxspeed": ["walk", "20"]}, 3),
        ({"maxspeed": "none"}, 6),
        ({"maxspeed": float("nan")}, 6),
    ],
)
def test_where_a_time_comes_from(given, tags, minutes):
    network = arena.load_network(given(streets(**tags)), speed=10, lane_capacity=math.inf)
    assert network.costs.free[0] == pytest.approx(minutes)


def high_street(**tags):
    """The map with other tags on its one two-way street."""
    graph = streets()
    for edge in (1, 2, 0), (2, 1, 0):
        graph.edges[edge].update(tags)
    return graph


@pytest.mark.parametrize(
    "tags, lanes",
    [({"lanes": "1"}, [1, 1]), ({"lanes": 3}, [1.5, 1.5]), ({"lanes": "3", "lanes:backward": "2"}, [1, 2])],
)
def test_lanes_of_a_two_way_street(given, tags, lanes):
    network = arena.load_network(given(high_street(**tags)), speed=10, lanes=1, lane_capacity=1)
    assert network.costs.capacity[:2].tolist() == lanes


def test_a_speed_limit_for_one_direction(given):
    network = arena.load_network(given(high_street(**{"maxspeed:backward": "20"})), **SUPPLIED)
    assert network.costs.free[:2] == pytest.approx([1.5, 3])


@pytest.mark.parametrize(
    "tags, message",
    [
        ({"lanes:forward": "2", "reversed": [False, True]}, "lanes by direction.*ignore=.*lanes:forward"),
        ({"maxspeed:backward": "20", "oneway": True}, "maxspeed by direction.*ignore=.*maxspeed:backward"),
        ({"speed_kph": 50, "speed_mph": 10}, "another in 'speed_mph'"),
        ({"free_speed": 10}, "'free_speed', which is not used"),
    ],
)
def test_lanes_and_speeds_that_cannot_be_used(given, tags, message):
    with pytest.raises(arena.InputError, match=message):
        arena.load_network(given(high_street(**tags)), **SUPPLIED)


@pytest.mark.parametrize(
    "tags",
    [{"access": "private"}, {"service": "emergency_access"}, {"motor_vehicle": "no"}, {"highway": "track"}],
)
def test_streets_that_are_not_for_through_traffic(given, tags):
    assert arena.load_network(given(high_street(**tags)), **SUPPLIED).link_names == ["2>3", "3>1"]


def test_network_itself_ignores_a_tag():
    graph = streets(travel_time=60.0, capacity=100, access="private")
    assert arena.Network(graph, ignore=["access"]).link_names == ["1>2", "2>1", "2>3", "3>1", "3>2"]


def test_tags_that_change_nothing(given):
    graph = streets(u_original=5, v_original=6, toll="no", motorcar="yes")
    assert arena.load_network(given(graph), **SUPPLIED).time([0] * 4) == pytest.approx([1.5, 1.5, 2, 3])


def test_a_table_of_edges_asks_for_its_graph(tmp_path):
    edges = nx.to_pandas_edgelist(streets(), "u", "v", edge_key="key")
    edges.to_csv(tmp_path / "edges.csv", index=False)
    for table in edges, edges.set_index(["u", "v", "key"]), tmp_path / "edges.csv":
        for options in {}, SUPPLIED:
            with pytest.raises(arena.InputError, match="give load_network that graph"):
                arena.load_network(table, **options)


def test_a_graph_goes_straight_into_a_game_once_it_has_capacities():
    with pytest.raises(arena.InputError, match=r"load_network\(graph, lanes=N, lane_capacity=N\)"):
        arena.RouteChoice(streets(travel_time=90.0), source=1, target=3)
    graph = streets(travel_time=90.0, capacity=100)
    assert arena.RouteChoice(graph, source=1, target=3).network.time([100] * 4) == pytest.approx([1.5 * 1.15] * 4)
    network = arena.Network(graph, ignore=["lanes", "oneway"])
    assert len(network.tail) == 4 and network.crs == "epsg:4326" and network.positions[2].tolist() == [7, 50]


def test_what_could_change_the_answer_is_still_refused(given):
    with pytest.raises(arena.InputError, match=r"toll=yes does not say how much.*ignore=.*toll"):
        arena.wardrop(arena.load_network(given(streets(toll="yes")), source=1, target=3, **SUPPLIED))
    network = arena.load_network(given(streets(toll="yes")), ignore=["toll", "access"], **SUPPLIED | {"speed": 9})
    assert len(network.open_links()) == 5
    with pytest.raises(arena.InputError, match="'oneway' gives directions"):
        arena.load_network(given(streets().to_undirected()), **SUPPLIED | {"speed": 9})
    with pytest.raises(arena.InputError, match="lanes must be a number above 0"):
        arena.load_network(given(streets()), **SUPPLIED | {"lanes": 0})


def test_a_plain_graph_has_its_lengths_as_times(given):
    def plain():
        return given(nx.Graph([(1, 2, {"length": 7.5}), (2, 3, {"length": 2})]))

    assert arena.wardrop(arena.load_network(plain(), source=3, target=1)).total_time == 9.5
    with pytest.raises(arena.InputError, match=r"speed is for street maps.*length_unit"):
        arena.load_network(plain(), speed=30)
    network = arena.load_network(plain(), length_unit="km", speed=30, lane_capacity=math.inf)
    assert network.costs.free == pytest.approx([15, 15, 4, 4])


def graphml(graphs):
    key = '<key id="c" for="edge" attr.name="cost" attr.type="double"><default>4</default></key>'
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{key}{graphs}</graphml>'


def test_graphml_defaults_and_parallel_edges(write):
    edges = '<edge source="s" target="t"/><edge source="s" target="t"><data key="c">3</data></edge>'
    text = graphml(f'<graph edgedefault="directed">{edges}</graph>')
    assert arena.load_game(write("a.graphml", text)).network.costs.free.tolist() == [4, 3]


@pytest.mark.parametrize(
    "text, message",
    [
        (graphml("<graph>"), "not GraphML"),
        (graphml("<graph></graph><graph></graph>"), "several graphs"),
        (graphml('<graph><edge source="s"/></graph>'), "no source or no target"),
        (graphml("<graph></graph>"), "no links"),
    ],
)
def test_bad_graphml(write, text, message):
    with pytest.raises(arena.InputError, match=rf"a\.graphml: .*{message}"):
        arena.load_network(write("a.graphml", text))
