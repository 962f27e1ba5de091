"""GMNS folders, against times and capacities worked out by hand or straight from the CSV files."""

import sys

import numpy as np
import pandas as pd
import pytest

import arena
from tests.support import command_json

HEADER = "link_id,from_node_id,to_node_id,directed,facility_type,length,free_speed,lanes,capacity"
LINKS = f"{HEADER}\n7,10,15,true,arterial,2,30,2,900\n8,15,20,false,local,1,20,1,500\n9,10,20,,freeway,9,60,3,2000\n"
TOWN = {
    "link": LINKS,
    "node": "node_id,x_coord,y_coord,zone_id\n10,0,0,1.0\n15,8000,6000,\n20,12000,9000,2.0\n",
    "config": "short_length,long_length,speed,crs,currency\nfoot,mile,mph,3735,US cents\n",
    "demand": "o_zone_id,d_zone_id,volume\n1,2,300\n2,2,4\n2,99,0\n",
}
MINUTES = [4, 3, 9, 3]
IN_FEET = f"{HEADER}\n7,10,15,,a,10560,30,2,900\n8,15,20,0,a,5280,20,1,500\n9,10,20,,a,47520,60,3,2000\n"


@pytest.fixture
def town(tmp_path):
    """Writes the town's folder, with other tables in place of its own, or None to leave one out."""

    def write(**tables):
        folder = tmp_path / "town"
        folder.mkdir(exist_ok=True)
        for name, text in (TOWN | tables).items():
            (folder / f"{name}.csv").unlink(missing_ok=True)
            if text is not None:
                (folder / f"{name}.csv").write_text(text)
        return folder

    return write


def with_column(name, *cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(LINKS.splitlines(), (name, *cells), strict=True))


def demands(network):
    pairs = zip(*network.trips[:3], strict=True)
    return {(network.nodes[origin], network.nodes[destination]): demand for origin, destination, demand in pairs}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inside", ["", "link.csv"])
def test_a_folder(town, inside):
    network = arena.load_network(town() / inside)
    assert (network.name, network.crs, network.nodes) == ("town", "EPSG:3735", [10, 15, 20])
    assert network.link_names == ["7", "8", "9", "8 back"]
    assert [network.find_link(link) for link in ("10>15", "20>15", 9)] == [0, 3, 2]
    assert network.costs.free == pytest.approx(MINUTES) and network.costs.capacity.tolist() == [1800, 500, 6000, 500]
    assert network.time([1800, 0, 0, 1000]) == pytest.approx([4 * 1.15, 3, 9, 3 * 3.4])
    assert demands(network) == {(10, 20): 300} and network.trips.internal == 4
    assert network.positions.tolist() == [[0, 0], [8000, 6000], [12000, 9000]]


def test_a_folder_is_a_game_by_name_and_in_a_scenario(town, write):
    folder = town(link=LINKS.replace(",500", ","))
    game = arena.load_game(f"{folder}:lane_capacity=[local=450],drivers=3")
    assert len(game.seats) == 3 and game.network.costs.capacity[1] == 450
    for described in 'game = "town:lane_capacity=300"', '[game]\nfile = "town"\nlane_capacity = { local = 300 }':
        assert arena.run_scenario(write("a.toml", f'kind = "solve"\n{described}')).total_time == pytest.approx(
            300 * (4 * (1 + 0.15 / 6**4) + 3 * 1.15)
        )


def test_a_table_of_links_alone(write):
    network = arena.load_network(write("roads.csv", LINKS), length_unit="km", source=10, target=20)
    assert network.costs.free == pytest.approx(MINUTES) and network.costs.capacity[0] == 1800
    with pytest.raises(arena.InputError, match=r"roads\.csv:length_unit=ft"):
        arena.load_network(write("roads.csv", LINKS))
    plain = arena.load_network(write("link.csv", "from_node_id,to_node_id,cost,slope\n1,2,3,1\n"))
    assert plain.time([2]).tolist() == [5]


@pytest.mark.parametrize(
    "config, options, factor",
    [
        ("long_length,speed\nkilometer,mph\n", {}, 1 / 1.609344),
        ("long_length,speed\nMile,km/h\n", {}, 1.609344),
        ("long_length,crs\nkm,\n", {}, 1),
        ("long_length,speed\nmile,mph\n", {"length_unit": "m", "speed_unit": "m/s"}, 1 / 3600),
    ],
)
def test_units(town, config, options, factor):
    assert arena.load_network(town(config=config), **options).costs.free == pytest.approx(factor * np.array(MINUTES))


@pytest.mark.parametrize("has_pyproj", [True, False])
def test_coordinates_correct_a_unit(town, monkeypatch, has_pyproj):
    if not has_pyproj:
        monkeypatch.setitem(sys.modules, "pyproj", None)
    with pytest.warns(UserWarning, match="gives lengths in miles.*they are in feet"):
        assert arena.load_network(town(link=IN_FEET)).costs.free == pytest.approx(MINUTES)


def test_miles_that_are_said_to_be_feet(town):
    links = LINKS.replace(",2,30", ",20,30").replace(",1,20", ",10,20").replace(",9,60", ",90,60")
    nodes = "node_id,x_coord,y_coord,zone_id\n10,0,0,1\n15,80000,60000,\n20,120000,90000,2\n"
    with pytest.warns(UserWarning, match="they are in miles"):
        folder = town(link=links, node=nodes, config=TOWN["config"].replace("foot,mile", "mile,foot"))
        assert arena.load_network(folder).costs.free == pytest.approx(10 * np.array(MINUTES))


def test_degrees_show_metres_whatever_the_short_length(town):
    nodes = "node_id,x_coord,y_coord,zone_id\n10,5,60,1\n15,5.18,60,\n20,5.18,60.045,2\n"
    with pytest.warns(UserWarning, match="they are in metres"):
        network = arena.load_network(town(link=IN_FEET, node=nodes, config=TOWN["config"].replace("3735", "4326")))
    assert network.costs.free == pytest.approx(np.array(MINUTES) / 0.3048)


@pytest.mark.parametrize(
    "tables",
    [
        {"node": "node_id,zone_id\n10,1\n15,\n20,2\n"},
        {"node": "node_id,x_coord,y_coord,zone_id\n10,0,0,1\n15,1000,0,\n20,1000,700,2\n"},
        {"config": "long_length,speed\nmile,mph\n"},
        {"config": None},
    ],
)
def test_a_unit_that_nothing_settles_is_asked_for(town, tables):
    folder = town(link=IN_FEET, **tables)
    with pytest.raises(arena.InputError, match="town:length_unit=ft"):
        arena.load_network(folder)
    assert arena.load_network(f"{folder}:length_unit=ft,speed_unit=mph").costs.free == pytest.approx(MINUTES)


def test_what_osm2gmns_writes(town):
    links = (
        "link_id,name,osm_way_id,from_node_id,to_node_id,dir_flag,length,lanes,free_speed,capacity,link_type_name,"
        "link_type,allowed_uses,from_biway,is_link\n"
        "1,High St,55,10,20,1,500,2,30,1800,primary,3,auto;bike;walk,1,0\n"
        "2,High St,55,20,10,1,750,,30,,residential,6,auto;walk,1,0\n"
        "3,,56,10,15,1,100,,,,footway,9,bike;walk,1,0\n"
    )
    folder = town(link=links, config=None)
    with pytest.raises(arena.InputError, match=r"of the 2 links, 1 has no count of lanes \(link_type_name residential"):
        arena.load_network(folder)
    network = arena.load_network(folder, lanes=1, lane_capacity={"Residential": 600, "primary": 1})
    assert network.costs.free == pytest.approx([1, 1.5]) and network.costs.capacity.tolist() == [3600, 600]


def test_speeds_and_capacities_are_asked_for(town):
    folder = town(link=LINKS.replace("30,2,900", ",2,").replace("20,1,500", "0,1,500"))
    message = r"2 have no speed \(facility_type arterial, local\), and 1 has no capacity.*town:speed=N,lane_capacity=N"
    with pytest.raises(arena.InputError, match=message + ".*lane_capacity=inf"):
        arena.load_network(folder)
    network = arena.load_network(f"{folder}:speed=[local=10,default=40],lane_capacity=inf")
    assert network.time([1e6, 0, 0, 0]) == pytest.approx([3, 6, 9, 6]) and network.costs.capacity[2] == 6000


def test_vdf_columns_come_first(town):
    links = with_column("VDF_fftt1,VDF_cap1,VDF_alpha1,VDF_beta1,VDF_mu1", "5,100,1,2,9", ",,,,", ",,0.5,1,")
    assert arena.load_network(town(link=links)).time([200, 500, 3000, 0]) == pytest.approx([25, 3.45, 11.25, 3])
    with pytest.raises(arena.InputError, match=r"town:ignore=\[VDF_cap2\]"):
        arena.load_network(town(link=with_column("VDF_cap2", 1, 2, 3)))


def test_tolls_need_a_weight(town):
    folder = town(link=with_column("toll", "", 50, 0))
    with pytest.raises(arena.InputError, match=r"line 3 .* toll in US cents.*toll_weight=W"):
        arena.RouteChoice(arena.load_network(folder))
    assert "toll" not in arena.load_network(folder).link_table()
    assert arena.load_network(folder, toll_weight=0.04).costs.toll.tolist() == [0, 2, 0, 2]


def test_links_that_cars_may_not_use(town):
    def names(*cells, groups=None, **options):
        return arena.load_network(
            town(link=with_column("allowed_uses", *cells), use_group=groups), **options
        ).link_names

    assert names("ALL", '"WALK, BIKE"', "") == ["7", "9"]
    assert names("motors", "slow", "hov2", groups='use_group,uses\nmotors,"light,bus"\nlight,sov\nslow,walk\n') == ["7"]
    assert names("pkw", "rad", "auto", uses=["PKW"]) == ["7"]
    with pytest.raises(arena.InputError, match=r"line 2, column 10: the allowed_uses 'pkw'.*uses="):
        names("pkw", "rad", "auto")
    assert arena.load_network(town(link=LINKS.replace("20,1,500", "20,0,500"))).link_names == ["7", "9"]


def test_shapes_run_from_tail_to_head(town):
    links = with_column(
        "dir_flag,geometry_id,geometry", "-1,g,", '0,,"LINESTRING Z (12000 9000 1,1 2 1,8000 6000 1)"', "1,,"
    )
    shared = 'geometry_id,geometry\nf,\ng,"LINESTRING(8000 6000, 5 -6.5, 0 0)"\n'
    network = arena.load_network(town(link=links, geometry=shared))
    bend = [[8000, 6000], [1, 2], [12000, 9000]]
    shapes = [None if shape is None else shape.tolist() for shape in network.shapes]
    assert shapes == [[[0, 0], [5, -6.5], [8000, 6000]], bend, None, bend[::-1]]
    assert network.find_link("10>15") == 0


@pytest.mark.parametrize(
    "trips",
    [
        "orig_taz,dest_taz,total\n1,2,300\n",
        "origin,destination,demand\n1,2,300\n",
        "o_node_id,d_node_id,volume\n10,20,300\n",
        "zone,1,2\n1,,300\n2,0,\n",
    ],
)
def test_forms_of_demand(town, trips):
    assert demands(arena.load_network(town(demand=trips))) == {(10, 20): 300}


def test_other_trips_take_the_place_of_the_folders(town):
    zones = pd.DataFrame({"a": [2], "b": [1], "n": [6]})
    assert demands(arena.load_network(town(), zones, trip_columns={"n": "demand"})) == {(20, 10): 6}
    assert demands(arena.load_network(town(), {(15, 20): 5})) == {(15, 20): 5}
    assert demands(arena.load_network(town(), source=15, target=20, demand=2)) == {(15, 20): 2}


def test_zones_that_are_numbered_as_their_centroids(town):
    ring = range(1, 14)
    links = HEADER + "".join(f"\n{node},{node},{node % 13 + 1},1,,1,60,1,9" for node in ring)
    nodes = "node_id,zone_id\n" + "".join(f"{node},{node}\n" for node in range(1, 11)) + "11,1\n12,0\n13,11\n"
    trips = "orig_taz,dest_taz,total\n" + "".join(f"{zone},12,1\n" for zone in range(1, 12))
    folder = town(link=links, node=nodes, demand=trips)
    with pytest.warns(UserWarning, match="such as 12, are no node's zone_id"):
        guessed = arena.load_network(folder)
    told = arena.load_network(folder, trip_columns={"orig_taz": "o_node_id", "dest_taz": "d_node_id"})
    assert demands(guessed) == demands(told) == {(node, 12): 1 for node in range(1, 12)}


def test_routes_do_not_pass_through_a_centroid(town):
    nodes = "node_id,zone_id,node_type\n10,1,\n15,3,Centroid\n20,2,\n21,3,\n"
    network = arena.load_network(town(node=nodes, demand="o_zone_id,d_zone_id,volume\n1,2,30\n3,2,5\n"))
    assert arena.wardrop(network).flows.tolist() == [0, 5, 30, 0]


def test_a_zones_trips_use_any_of_its_nodes_and_nobody_cuts_through_it(town):
    links = f"{HEADER}\n1,1,2,1,,1,60,1,inf\n2,3,4,1,,1,60,1,inf\n3,1,4,1,,9,60,1,inf\n"
    trips = "o_zone_id,d_zone_id,volume\n4,1,2\n1,3,7\n4,3,10\n"
    network = arena.load_network(town(link=links, node="node_id,zone_id\n1,4\n2,1\n3,1\n4,3\n", demand=trips))
    assert demands(network) == {(1, "zone 1"): 2, ("zone 1", 4): 7, (1, 4): 10}
    assert arena.wardrop(network).flows[:3].tolist() == [2, 7, 10]


MOVEMENT = "mvmt_id,node_id,ib_link_id,ob_link_id,penalty,allowed_uses\n"


@pytest.mark.parametrize(
    "table, text, fault",
    [
        ("link_tod", "link_tod_id,link_id,lanes\n1,7,1\n", "time of day"),
        ("segment", "segment_id,link_id,lanes\n1,7,1\n", "changes lanes"),
        ("lane", "lane_id,link_id,allowed_uses\n1,7,bus\n2,7,auto\n", "out of a lane that link 7 counts"),
        ("signal_timing_plan", "timing_plan_id,cycle_length\n1,90\n", "signals"),
        ("movement", MOVEMENT + "1,15,7,8,12,\n", "penalty"),
        ("movement", MOVEMENT + "1,15,8,8,,\n", "bans the turn from link 7 to link 8"),
        ("movement", MOVEMENT + "1,15,7,8,,bus\n", "bans the turn from link 7 to link 8"),
    ],
)
def test_a_table_that_would_change_the_answer(town, table, text, fault):
    folder = town(**{table: text})
    with pytest.raises(arena.InputError, match=rf"{table}\.csv .*{fault}.*town:ignore=\[{table}\]"):
        arena.load_network(folder)
    assert arena.load_network(f"{folder}:ignore=[{table}]").costs.free == pytest.approx(MINUTES)


def test_tables_that_would_not(town):
    tables = {"link_tod": "link_tod_id,link_id\n", "segment": "segment_id,parking\n1,angle\n", "lane_tod": ""}
    tables["lane"] = "lane_id,link_id,allowed_uses\n1,7,bus\n2,7,auto\n3,7,all\n4,9,bike\n"
    assert len(arena.load_network(town(movement=MOVEMENT + "1,15,7,8,0,\n", **tables)).tail) == 4


@pytest.mark.parametrize(
    "tables, message",
    [
        ({"link": None}, "needs a link.csv"),
        ({"link": LINKS.replace("8,15,20", "8,15,21")}, "link.csv: line 3, column 3: the to_node_id '21' is not in"),
        ({"link": LINKS.replace("8,15,20", "7,15,20")}, "line 3, column 1: the link_id '7' is there twice"),
        ({"link": LINKS.replace("false", "both")}, "must be true, false or blank"),
        ({"link": LINKS.replace(",9,60", ",-9,60")}, "line 4, column 6: the length '-9' is negative"),
        ({"link": LINKS.replace(",9,60", ",,60")}, "line 4, column 6: the length '' is missing"),
        ({"node": ""}, "node.csv: the file is empty"),
        ({"link": with_column("dir_flag,geometry", ",", ",", '0,"LINESTRING (0 0, 1 1)"')}, "runs both ways"),
        ({"node": TOWN["node"] + "10,1,1,\n"}, "node.csv: line 5, column 1: the node_id '10' is there twice"),
        ({"config": "long_length,speed\nfurlong,mph\n"}, "length_unit overrides"),
        ({"demand": "o_zone_id,d_zone_id,volume\n1,3,5\n"}, "zone '3', which is no node's zone_id"),
        ({"demand": "o_zone_id,d_zone_id,volume,mode\n1,2,5,car\n1,2,5,bus\n"}, r"town:ignore=\[mode\]"),
        ({"demand": "Quelle,d_zone_id,volume\n1,2,5\n"}, r"town:trip_columns=\[HEADING=origin\]"),
        ({"link": with_column("dir_flag", 1, 0, 0)}, r"line 4.*both ways.*'directed'.*town:ignore=\[dir_flag\]"),
        ({"link": with_column("toll", "no", "yes", "")}, r"line 3.*how much.*town:ignore=\[toll\]"),
        ({"link": LINKS.replace("length", "laenge")}, r"no 'length'.*columns=\[HEADING=length\]"),
        ({"link": LINKS.replace(",500", ",0")}, "1 has no capacity.*lane_capacity=N"),
    ],
)
def test_a_bad_folder_is_refused_by_place(town, tables, message):
    with pytest.raises(arena.InputError, match=message):
        arena.load_network(town(**tables))


def test_a_further_colon_parts_options(town, write):
    folder = town(link=LINKS.replace(",500", ","), demand=None)
    network = arena.load_network(f"{folder}:lane_capacity=[local=450,default=9]:source=10,target=20:demand=2000")
    assert demands(network) == {(10, 20): 2000} and network.costs.capacity[1] == 450
    with pytest.raises(arena.InputError, match="unknown option 'nonsense'"):
        arena.load_network(f"{folder}:lanes=1:nonsense=2")
    links = write("a.csv", "from,to,t:a,x:y\n1,2,3,4\n")
    trips = write("b.csv", 'origin,destination,n,vot\n1,2,"1,500",3\n')
    options = f"columns=[t:a=time]:ignore=[x:y]:trips={trips}:decimal=comma:columns=[n=demand]:ignore=[vot]"
    assert arena.wardrop(arena.load_network(f"{links}:{options}")).total_time == 4.5


@pytest.mark.parametrize(
    "kinds, key",
    [(("arterial", "local", "freeway"), "locl"), (("arterial", "locals", "freeway"), "local"), ("123", "local")],
)
def test_a_kind_of_road_that_would_fall_to_the_default_by_a_slip(town, kinds, key):
    folder = town(link=with_column("facility_type", *kinds).replace("facility_type", "note", 1).replace(",500", ","))
    with pytest.raises(arena.InputError, match=f"lane_capacity: unknown kind of road '{key}'"):
        arena.load_network(folder, lane_capacity={key: 450, "default": 2000})
    table = {kinds[1]: 450, "collector": 1, "motorway_link": 1, "default": 2000}
    assert arena.load_network(folder, lane_capacity=table).costs.capacity[1] == 450


def test_a_dir_flag_of_zero_is_settled_by_directed_or_by_ignoring_it(town):
    links = "from_node_id,to_node_id,dir_flag,length,free_speed,lanes,capacity\n10,20,0,2,30,1,900\n"
    with pytest.raises(arena.InputError, match="both ways"):
        arena.load_network(town(link=links))
    assert arena.load_network(town(link=links), ignore=["dir_flag"]).link_names == ["10>20"]
    assert len(arena.load_network(town(link=with_column("dir_flag", 0, 0, 1))).tail) == 4


def test_no_trip_is_made_up(town, tmp_path):
    folder = town(link=f"{HEADER}\n7,10,20,true,arterial,2,30,2,900\n", demand=None)
    with pytest.raises(arena.InputError, match=r"has no trips.*demand"):
        arena.wardrop(folder)
    assert demands(arena.load_network(folder, demand=1)) == {(10, 20): 1}
    solved = command_json("solve", folder, "--source", 10, "--target", 20, "--demand", 1800, cwd=tmp_path)
    assert solved["total_time"] == pytest.approx(1800 * 4 * 1.15)


@pytest.mark.parametrize(
    "headings, cells, minutes",
    [
        ("time", "3", 3),
        ("length,Travel time (min)", "9,3", 3),
        ("length_km,free_speed", "1.609344,30", 2),
        ("length (km),free_speed (km/h)", "5,50", 6),
    ],
)
def test_other_headings_for_times_lengths_and_speeds(town, headings, cells, minutes):
    network = arena.load_network(town(link=f"from_node_id,to_node_id,lanes,capacity,{headings}\n10,20,2,50,{cells}\n"))
    assert network.time([100]) == pytest.approx([1.15 * minutes])


def test_the_folders_ignore_reaches_its_demand(town):
    trips = "o_zone_id,d_zone_id,volume,time_period\n1,2,400,am\n1,2,3,pm\n"
    folder = town(link=with_column("grip", 1, 2, 3), demand=trips)
    with pytest.raises(arena.InputError, match=r"town:ignore=\[grip,time_period\]"):
        arena.load_network(folder, ignore=["grip"])
    assert demands(arena.load_network(f"{folder}:ignore=[grip,time_period]")) == {(10, 20): 403}


def test_a_capacity_of_zero_is_supplied(town):
    network = arena.load_network(town(link=LINKS.replace(",900", ",0")), lane_capacity=700)
    assert network.costs.capacity.tolist() == [1400, 500, 6000, 500]
