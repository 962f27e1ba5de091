import contextlib

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import arena
from tests.support import NOT_SQUARE, tntp

FLAT = 'NFG 1 R "A game" { "Row" "Column" } { 2 3 }\n3 -3 -2 2 -1 1 4 -4 0 0 1 -1\n'
OUTCOMES = """NFG 1 D "two
lines, a \\"quote\\" and a {brace}"{"1" "2"}{{"up" "up"}{"a""b" "c"}} "comment"
{ { "win" 3, -3 } {"" -2e0 2} { "" -2/2, 1.0 } { "" 4, -4 } { "" .1e1 -1 } }
1 2 3 4 0 5
"""
NET = """<NUMBER OF NODES> 4
<FIRST THRU NODE> 3
<NUMBER OF LINKS> 4
<END OF METADATA> ~ words
~ init term capacity length time b power speed toll type ;
\t1\t3\t100\t2\t10\t0.15\t4\t0\t50\t1\t;
3 4 100 2 10 0 0 0 0 1;
1 2 1 1 1 0 0 0 0 1
2 4 1 1 1 0 0 0 0 1 ;
"""
TRIPS = "<TOTAL OD FLOW> 205.0\n<END OF METADATA>\nOrigin 1\n 1 : 5; 4 : 2e2;\n~ note\nOrigin 2\n\nOrigin\t4\n 1:0.0"
GMNS = {
    "link.csv": "link_id,from_node_id,to_node_id,directed,length,free_speed,lanes,capacity,allowed_uses,toll,geometry\n"
    '1,1,2,0,900,30,2,800,"auto,bike",0,"LINESTRING (0 0, 900 0)"\n2,2,3,1,500,25,1,600,,,\n',
    "node.csv": "node_id,x_coord,y_coord,zone_id,node_type\n1,0,0,7,centroid\n2,900,0,8,\n3,900,500,8,\n",
    "config.csv": "short_length,long_length,speed,crs\nfoot,mile,mph,3735\n",
    "demand.csv": "o_zone_id,d_zone_id,volume\n7,8,5\n8,7,0\n",
    "movement.csv": "mvmt_id,node_id,ib_link_id,ob_link_id,penalty\n1,2,1,2,\n",
}
GRAPHML = (
    '<graphml><key id="a" for="edge" attr.name="length" attr.type="double"/><key id="b" attr.name="maxspeed"/>'
    '<graph><edge source="1" target="2"><data key="a">5</data><data key="b">30 mph</data></edge></graph></graphml>'
)
DIMACS = "c a comment\np max 4 3\nn 3 s\nn 1 t\na 3 2 5\na 2 1 4\n  a 3   1 0.5\n"


def saved_forms(text):
    return text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", " \n\n"), text.upper(), text.lower()


@pytest.mark.parametrize("text", [*saved_forms(FLAT), *saved_forms(OUTCOMES)])
def test_nfg_layouts(write, text):
    assert arena.load_game(write("game.nfg", text)).payoff.tolist() == NOT_SQUARE


def test_nfg_labels_and_number_spellings(write):
    game = arena.load_game(write("game.nfg", OUTCOMES))
    assert (game.rows, game.columns) == (["up", "up #2"], ["a", "b", "c"])
    assert arena.load_game(write("n.nfg", 'NFG 1 R "" {"" ""} {2 1} 1e3 -1e3 1/3 -1/3')).payoff.tolist() == [
        [1000],
        [1 / 3],
    ]


@pytest.mark.parametrize("net, trips", list(zip(saved_forms(NET), saved_forms(TRIPS), strict=True)))
def test_tntp_layouts(write, net, trips):
    network = arena.load_network(
        write("a_net.tntp", net), write("a_trips.tntp", trips), toll_weight=0.02, distance_weight=0.5
    )
    found = arena.wardrop(network)  # the short way passes through zone 2, and so is barred
    assert found.flows.tolist() == [200, 200, 0, 0] and found.total_time == pytest.approx(200 * 44)
    assert network.costs.toll.tolist() == [2, 1, 0.5, 0.5] and network.trips.internal == 5


def test_a_tntp_toll_needs_a_weight(write):
    path = write("a_net.tntp", NET)
    trip = {"source": 1, "target": 4}
    with pytest.raises(arena.InputError, match=r"line 6 has a toll.*:toll_weight=0"):
        arena.wardrop(arena.load_network(path, **trip))
    assert arena.max_flow(path, 1, 4).upper == pytest.approx(100)
    assert arena.load_network(f"{path}:toll_weight=0").time([0] * 4).tolist() == [10, 10, 1, 1]
    stated = arena.load_network(write("b_net.tntp", "<TOLL FACTOR> 0.1\n" + NET))
    assert stated.latency().constant.tolist() == [15, 10, 1, 1]


def test_zero_capacity_has_no_time_but_has_a_flow(write):
    path = write("net.tntp", NET.replace("\t100", "\t0"))
    with pytest.raises(arena.InputError, match=r"\(1>3\) has zero capacity"):
        arena.wardrop(arena.load_network(path, source=1, target=4, toll_weight=0))
    assert arena.max_flow(path, 1, 4).upper == 0


@pytest.mark.parametrize("text", saved_forms(DIMACS))
def test_dimacs_layouts(write, text):
    assert arena.max_flow(write("a.max", text), epsilon=0.01).upper == pytest.approx(4.5)


def read(write, name, text):
    path = write(name, text)
    if name in ("trips.tntp", "wide.csv"):
        return arena.load_network(write("net.tntp", NET), path)
    if name in GMNS:
        for other in GMNS.keys() - {name}:
            write(other, GMNS[other])
        return arena.load_network(path.parent)
    if name == "a.graphml":
        return arena.load_network(path, lanes=1, lane_capacity=900)
    readers = {
        "advice.csv": arena.load_experts,
        "roads.csv": arena.load_network,
        "net.tntp": arena.load_network,
        "a.max": arena.load_network,
        "a.toml": arena.run_scenario,
    }
    return readers.get(name, arena.load_game)(path)


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.nfg", FLAT[:-4], "needs 12 numbers and has 11"),
        ("a.nfg", FLAT.replace("4 -4", "4 x"), "line 2: 'x' is not a number"),
        ("a.nfg", FLAT.replace("2 3", "1000000 1000000"), "past the limit"),
        ("a.nfg", OUTCOMES.replace("0 5", "0 6"), "line 4: there is no outcome 6"),
        ("a.nfg", 'EFG 2 R "tree"', "line 1: expected NFG"),
        ("net.tntp", NET.replace("NODES> 4", "NODES> 1e12"), "past the limit"),
        ("net.tntp", NET.replace("LINKS> 4", "LINKS> 5"), "cut short"),
        ("net.tntp", NET.replace("\t2\t10", "\t\t10"), "line 6: field 4 is empty"),
        ("net.tntp", NET.replace("3 4 100", "3.5 4 100"), "line 7: a node must be a whole number"),
        ("net.tntp", "1 2 3", "END OF METADATA"),
        ("trips.tntp", TRIPS.replace("4 : 2e2;", ""), "add up to 5"),
        ("trips.tntp", TRIPS.replace("4 : 2e2", "4 2e2"), "line 4: expected 'destination : amount;'"),
        ("trips.tntp", TRIPS.replace("4 : 2e2", "9 : 2e2"), "node 9 is not in"),
        ("a.max", DIMACS.replace("max 4", "max 1000000000000"), "past the limit"),
        ("a.max", DIMACS.replace("a 2 1 4\n", ""), "cut short"),
        ("a.max", DIMACS.replace("a 2 1 4", "a 2 7 4"), "line 6: nodes run from 1 to 4"),
        ("a.max", DIMACS.replace("a 2 1 4", "a 2 1 nan"), "line 6: 'nan' is not a finite"),
        ("a.max", DIMACS.replace("n 1 t", "n 3 t"), "different ones"),
    ],
)
def test_a_bad_file_is_refused_by_place(write, name, text, message):
    with pytest.raises(arena.InputError, match=f"{name}: .*{message}"):
        read(write, name, text)


SAMPLES = [
    ("a.nfg", FLAT),
    ("a.nfg", OUTCOMES),
    ("net.tntp", NET),
    ("trips.tntp", TRIPS),
    ("a.max", DIMACS),
    ("a.csv", "title\n,a,b\nx,1.5,2\ny,3,1/4\n"),
    ("a.csv", "1;2,5\n3;4\n"),
    ("advice.csv", "day,a,b,outcome\n1,1,0,1\n2,up,0,1\n"),
    ("advice.csv", "a b\n0.5 1\n0 2\n"),
    ("roads.csv", "from,to,name,cost,capacity,b,polynomial\ns,t,x,1,2,0.1,\n1,t,,,,,1 2\n"),
    ("roads.csv", "id,from,to,source,time (min),lanes,note,x1\n1,s,t,a,0 days 00:05:00,1,b,0\n2,t,u,c,,1,,0\n"),
    ("a.graphml", GRAPHML),
    ("a.toml", 'agents = ["mwu"]\nrounds = 3\n[game]\npayoff = [[1, 2]]\nrows = ["a"]\n[sweep]\nseed = [1]\n'),
    ("a.toml", 'kind = "solve"\n[game]\nlinks = [{from = "s", to = "t", cost = 1}]\ntrips = [["s", "t", 1]]\n'),
]
SCRAPS = st.sampled_from(
    [
        *"\n\r\t ,;:\"'{}[]<>~/\\.-=%#01\0é²٣",
        "",
        "nan",
        "inf",
        "1e999",
        "9" * 25,
        "-1",
        "sep=",
        "Origin",
        "total",
        "true",
    ]
)


EDITS = st.lists(
    st.tuples(st.integers(0, 300), st.sampled_from([0, 0, 1, 1, 2, 5, 20, 300]), SCRAPS), min_size=1, max_size=4
)
FUZZING = settings(
    derandomize=True,
    deadline=None,
    max_examples=250,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
SLOWER_SAMPLES = GMNS | {"wide.csv": "Peak hour\nfrom/to,1,3,4,Total\n1,-,2,3.5,5.5\n3,,,1,1\nTotal,0,2,4.5,6.5\n"}


def read_or_refuse(write, name, sample, edits):
    for start, length, scrap in edits:
        start %= len(sample) + 1
        sample = sample[:start] + scrap + sample[start + length :]
    with contextlib.suppress(arena.InputError):
        assert read(write, name, sample) is not None


@pytest.mark.parametrize("name, sample", SAMPLES, ids=[name for name, _ in SAMPLES])
@FUZZING
@given(edits=EDITS)
def test_only_input_errors_leave_a_reader(write, name, sample, edits):
    read_or_refuse(write, name, sample, edits)


@pytest.mark.filterwarnings("ignore:.*coordinates show")
@settings(FUZZING, max_examples=150)
@given(name=st.sampled_from(list(SLOWER_SAMPLES)), edits=EDITS)
def test_only_input_errors_leave_a_folder_or_a_wide_table(write, name, edits):
    read_or_refuse(write, name, SLOWER_SAMPLES[name], edits)


def test_gambits_own_files_are_read_for_what_they_are(data):
    constant_sum = set(pd.read_csv(data / "games" / "values.csv")["file"])
    others = [path for path in (data / "games" / "gambit").glob("*.nfg") if f"gambit/{path.name}" not in constant_sum]
    assert len(others) > 30
    for path in others:
        assert isinstance(arena.load_game(path), arena.NormalForm)


def test_awkward_real_networks(data):
    terrassa = tntp(data, "Terrassa-Asymmetric")
    assert len(terrassa.tail) == 3264 and (terrassa.through == 0).sum() == 55
    with pytest.raises(arena.InputError, match="line 1418: field 5 is empty"):
        tntp(data, "Munich")
    chicago = tntp(data, "Chicago-Sketch")
    assert len(chicago.trips.demand) == 93_135 and chicago.trips.demand.sum() + chicago.trips.internal == pytest.approx(
        1260907.44
    )


def test_options_after_a_file_name_take_effect_or_are_refused(write):
    roads = write("roads.csv", "from,to,time,lanes\ns,t,3,2\n")
    assert arena.load_game(f"{roads}:ignore=[lanes]").network.time([1]).tolist() == [3]
    with pytest.raises(arena.InputError, match="unknown option 'ignore'"):
        arena.load_network(write("net.tntp", NET), f"{write('trips.tntp', TRIPS)}:ignore=[vot]")
