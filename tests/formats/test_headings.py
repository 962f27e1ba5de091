"""Links and trips under other people's headings, and trips in wide tables."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import arena

RING = arena.Network([{"from": node, "to": node % 4 + 1, "time": 1} for node in range(1, 5)])
TRIPS = {(1, 2): 5, (1, 3): 70, (3, 1): 2.5}
LONG = pd.DataFrame([(*pair, demand) for pair, demand in TRIPS.items()], columns=["origin", "destination", "demand"])


def demands(network):
    pairs = zip(*network.trips[:3], strict=True)
    return {(network.nodes[origin], network.nodes[destination]): demand for origin, destination, demand in pairs}


def test_tntps_headings_in_csv_files(write):
    links = "init_node,term_node,free_flow_time,capacity,b,power\n1,2,10,100,1,1\n1,3,5,100,1,1\n3,2,5,100,1,1\n"
    network = arena.load_network(write("a.csv", links), write("b.csv", "init_node,term_node,demand\n1,2,200\n"))
    assert arena.wardrop(network).total_time == pytest.approx(4000)


@pytest.mark.parametrize(
    "ends", ["start,end", "A,B", "from_node_id,to_node_id", "Node 1,Node 2", "src,dst", "ANODE,BNODE"]
)
def test_common_names_for_the_ends(write, ends):
    text = f"name,{ends},length\nx,1,2,7\ny,2,3,4\n"
    for links in write("links.csv", text), pd.read_csv(io.StringIO(text)):
        assert arena.wardrop(arena.load_network(links, source=1, target=3)).total_time == 11
    trips = f"{ends},count\n1,2,5\n1,3,70\n3,1,2.5\n"
    for table in write("trips.csv", trips), pd.read_csv(io.StringIO(trips)):
        assert demands(arena.load_network(RING, table)) == TRIPS


def test_such_names_mean_ends_only_as_a_last_resort(write):
    network = arena.Network([{"source": 1, "target": 2, "start": "May", "end": "June", "time": 3}])
    assert network.link_names == ["1>2"]
    assert arena.load_game(write("a.csv", "start,end,time\n1,2,3\n")).kind == "route_choice"
    assert arena.load_game(write("b.csv", "a,b,cost\n1,2,3\n4,5,6\n")).kind == "matrix_game"
    assert arena.load_game(write("c.csv", "start,end\n1,2\n4,3\n")).kind == "matrix_game"


GERMAN = "Von,Nach,Dauer (min),time\n1,2,7,99\n2,3,4,99\n"
COLUMNS = {"Von": "from", "nach": "to", "Dauer": "time"}
TRIP_COLUMNS = {"Quelle": "origin", "Ziel": "destination", "Fahrten": "demand"}
JOURNEYS = "Quelle,Ziel,Fahrten\n1,3,2\n"


def test_any_other_heading_is_mapped(write):
    links, trips = write("links.csv", GERMAN), write("trips.csv", JOURNEYS)
    graph = nx.DiGraph([(1, 2, {"Dauer": 7}), (2, 3, {"Dauer": 4})])
    for network in (
        arena.load_network(links, trips, columns=COLUMNS, trip_columns=TRIP_COLUMNS),
        arena.load_network(pd.read_csv(links), pd.read_csv(trips), columns=COLUMNS, trip_columns=TRIP_COLUMNS),
        arena.load_network(graph, {(1, 3): 2}, columns={"Dauer": "time"}),
        arena.load_game(
            f"{links}:columns=[Von=from,Nach=to,Dauer=time]",
            trips=f"{trips}:columns=[Quelle=origin,Ziel=destination,Fahrten=demand]",
        ).network,
    ):
        assert arena.wardrop(network).total_time == 22
    scenario = """kind = "solve"
    [game]
    file = "links.csv"
    trips = "trips.csv"
    columns = { Von = "from", Nach = "to", "Dauer (min)" = "time" }
    trip_columns = { Quelle = "origin", Ziel = "destination", Fahrten = "demand" }
    """
    assert arena.run_scenario(write("a.toml", scenario)).total_time == 22


@pytest.mark.parametrize(
    "options, message",
    [
        ({}, r"links\.csv:columns=\[HEADING=from\]"),
        ({"columns": {"from": "Von"}}, "own headings to a standard name: unknown column 'from'"),
        ({"columns": {"Von": "form"}}, "Did you mean 'from'"),
        ({"columns": ["Von"]}, "must be a mapping"),
        ({"columns": COLUMNS, "trips": JOURNEYS}, r"trips\.csv:columns=\[HEADING=origin\]"),
        ({"columns": COLUMNS, "trip_columns": TRIP_COLUMNS}, "none was given"),
        ({"columns": COLUMNS, "lanes": 2}, "unknown option 'lanes'"),
    ],
)
def test_a_mapping_that_is_lacking_or_wrong(write, options, message):
    if "trips" in options:
        options = options | {"trips": write("trips.csv", options["trips"])}
    with pytest.raises(arena.InputError, match=message):
        arena.load_network(write("links.csv", GERMAN), **options)


WIDE = [
    ",1,2,3\n1,0,5,70\n2,0,0,0\n3,2.5,0,0\n",
    "origin,3,2,1\n1,70,5,\n3,,0,2.5\n",
    "Bezirk,1,2,3\n1,,5,70\n2,0,,0\n3,2.5,0,\n",
    "From \\ To,1,2,3,Total\n1,,5,70,75\n3,2.5,,,2.5\nTotal,2.5,5,70,77.5\n",
    "destination/origin,1,3\n1,,2.5\n2,5,\n3,70,\n",
    "Destination,1,2,3\nOrigin,,,\n1,,5,70\n3,2.5,,\n",
    "Origin,1,3\nDestination,,\n1,,2.5\n2,5,\n3,70,\n",
]
ONLY_FILES = [
    LONG.pivot(index="origin", columns="destination").to_csv(),
    "origin,1.0,2.0,3.0\n1.0,,5,70\n3.0,2.5,,\n",
    "Morning peak;;;\n\nZone;1;2;3\n1;-;5;70\n2;0;-;0\n3;2,5;0;-\n",
    "Sum of trips,Column Labels,,,\nRow Labels,1,2,3,Grand Total\n1,,5,70,75\n3,2.5,,,2.5\nGrand Total,2.5,5,70,77.5\n",
    "Morning peak\norigin,destination,demand\n1,2,5\n1,3,70\n3,1,2.5\n",
]


@pytest.mark.parametrize("text", WIDE + ONLY_FILES)
def test_a_table_of_trips_in_a_file(write, text):
    assert demands(arena.load_network(RING, write("trips.csv", text))) == TRIPS


@pytest.mark.parametrize("index_col", [None, 0])
@pytest.mark.parametrize("text", WIDE)
def test_a_wide_table_as_pandas_reads_it(text, index_col):
    assert demands(RING.with_trips(pd.read_csv(io.StringIO(text), index_col=index_col))) == TRIPS


@pytest.mark.parametrize(
    "table",
    [
        LONG.pivot(index="origin", columns="destination", values="demand"),
        LONG.pivot(index="origin", columns="destination"),
        LONG.pivot(index="destination", columns="origin", values="demand"),
        LONG.pivot_table("demand", "origin", "destination", "sum", margins=True),
        LONG.groupby(["origin", "destination"])["demand"].sum(),
        LONG.set_index(["origin", "destination"]),
        LONG.set_index("origin"),
        pd.Series(TRIPS),
    ],
)
def test_a_table_as_pandas_makes_it(table):
    assert demands(RING.with_trips(table)) == TRIPS


def test_nodes_named_like_headings(write):
    roads = arena.Network([{"from": u, "to": v, "time": 1} for u, v in ("ab", "bd", "do", "oa")])
    trips = write("trips.csv", ",a,b,d,o\na,,1,0,0\no,0,0,2,\n")
    assert demands(arena.load_network(roads, trips)) == {("a", "b"): 1, ("o", "d"): 2}
    assert demands(RING.with_trips(np.array([[np.nan, 3, 0, 0], *np.zeros((3, 4))]))) == {(1, 2): 3}


@pytest.mark.parametrize(
    "text, message",
    [
        (",1,2,Total\n1,,5,50\n2,3,,3\n", "from '1' add up to 5, and their 'Total' is 50"),
        (",1,2\n1,,5\nTotal,30,5\n", "to '1' add up to 0"),
        (",1,2,3\n1,,5,6\n2,,,7\n3,,,\n", "half of the matrix"),
        (",1,2\n1,,x\n2,3,\n", "line 2, column 3: 'x' is not a number"),
        (",1,2\n1,,-5\n2,3,\n", "negative demand"),
        (",1,9\n1,,5\n9,3,\n", "node '9' is not in"),
        (",1,2\n1,,5\n1,3,\n", "at most once"),
        ("o_zone_id,d_zone_id\n1,2\n", "no column 'demand'"),
        ("1,2,5\n2,1,7\n", "must be a header"),
        ("1,2\n0,900\n100,0\n", "its origins in a first column"),
        ("Destination,1,2\n1,0,900\n2,100,0\n", "write origin/destination there"),
        ("To,1,2\n1,0,900\n2,100,0\n", "corner 'To' could label the rows"),
        ("To From,1,2\n1,0,900\n2,100,0\n", "could label the rows"),
        ("origin,destination,demand\n1,2,5\nTotal,,5\n", "row of totals"),
    ],
)
def test_a_bad_table_of_trips(write, text, message):
    with pytest.raises(arena.InputError, match=rf"trips\.csv: .*({message})"):
        arena.load_network(RING, write("trips.csv", text))


def test_dimacs_in_a_dat_file(write):
    path = write("dimacs.dat", "p max 3 2\nn 1 s\nn 3 t\na 1 2 8\na 2 3 5\n")
    assert arena.max_flow(path).upper == pytest.approx(5) and arena.load_game(path).kind == "flow_game"


@pytest.mark.parametrize(
    "links, nodes",
    [
        ("Birmingham_Net.tntp", "Birmingham_Nodes.tntp"),
        ("Goldcoast_network_2016_01.tntp", "Goldcoast_nodes_2016_01.tntp"),
        ("a_net.tntp", "A_node.tntp"),
    ],
)
def test_a_tntp_node_file_is_found(write, links, nodes):
    write("Another_node.tntp", "1 0 0\n2 0 0\n")
    write(nodes, "node x y ;\n1 3 4 ;\n2 5 6 ;\n")
    network = arena.load_network(write(links, "<END OF METADATA>\n1 2 1 1 1 0.15 4 ;\n"))
    assert network.positions.tolist() == [[3, 4], [5, 6]]


def test_an_undirected_edge_has_its_capacity_each_way_whatever_its_weight():
    graph = nx.Graph([("s", "t", {"capacity": 3, "weight": -2})])
    assert arena.max_flow(graph, "s", "t").upper == pytest.approx(nx.maximum_flow_value(graph, "s", "t"))
    both = arena.total_flow(graph, {("s", "t"): 1, ("t", "s"): 1}, epsilon=0.01)
    assert both.flows == pytest.approx([3, 3], rel=0.01)
