import json
import sys

import networkx as nx
import numpy as np
import pytest

import arena
from tests.support import ROOT, command, needs

LINKS = [
    {"from": "s", "to": "a", "name": "Rue d'été", "free_flow_time": 1, "capacity": 2},
    {"from": "a", "to": "t", "free_flow_time": 2, "capacity": np.inf},
    {"from": "s", "to": "t", "polynomial": [3, 0, 1]},
    {"from": "t", "to": "s", "cost": 1, "closed": True},
]
DEGREES = {"s": [-87.0, 0.0], "a": [-86.5, 0.1 + 0.2], "t": [-86.0, 1.0]}
BEND = [DEGREES["s"], [-87.1, 0.7], DEGREES["t"]]
LINES = [[DEGREES["s"], DEGREES["a"]], [DEGREES["a"], DEGREES["t"]], BEND, [DEGREES["t"], DEGREES["s"]]]
# In UTM zone 16 north, the first is where the meridian of 87 degrees west meets the equator.
METRES = {"s": [500_000, 0], "a": [510_000, 2000], "t": [520_000, 9000]}


def town(positions=DEGREES, **options):
    return arena.Network(LINKS, demand=3, positions=positions, **options)


def bent(**options):
    return town(shapes=[None, None, BEND, None], **options)


def lines(collection):
    return [feature["geometry"]["coordinates"] for feature in collection["features"]]


def column(collection, name):
    return [feature["properties"][name] for feature in collection["features"]]


def test_geojson_in_degrees_is_strict_and_needs_no_extra(tmp_path, monkeypatch):
    for package in "geopandas", "shapely", "pyproj":
        monkeypatch.setitem(sys.modules, package, None)
    network = bent(crs="epsg:4326").with_links("a>t", toll=1)
    path = network.to_geojson(tmp_path / "town.geojson")
    collection = json.loads(path.read_bytes(), parse_constant=pytest.fail)
    assert collection == network.to_geojson()
    assert lines(collection) == LINES
    assert column(collection, "capacity") == [2, None, None, None]
    assert column(collection, "polynomial")[2] == [3, 0, 1]
    for export in network.to_geodataframe, town(METRES, crs=32616).to_geojson:
        with pytest.raises(arena.InputError, match=r"regret-arena\[geo\]"):
            export()


def test_a_file_is_never_overwritten(write):
    path = write("town.geojson", "mine")
    with pytest.raises(arena.InputError, match="never overwritten"):
        town().to_geojson(path)
    assert path.read_text() == "mine"


def test_results_keep_shapes_and_crs_when_saved(tmp_path):
    network = bent(crs="EPSG:4326")
    run = arena.play(arena.RouteChoice(network), "hedge", rounds=5)
    saved = arena.load_run(run.save(tmp_path / "run"))
    pipes = network.with_links(["a>t", "s>t", "t>s"], free_flow_time=1, capacity=1)
    for result in run, saved, arena.wardrop(network), arena.max_flow(pipes):
        collection = result.to_geojson()
        assert lines(collection) == LINES
        assert column(collection, "flow") == result.links["flow"].tolist()
    assert saved.game.network.to_geojson() == network.to_geojson()
    assert saved.game.network.crs == "EPSG:4326"


def test_a_run_of_the_first_format_goes_on_a_map():
    run = arena.load_run(ROOT / "tests" / "fixtures" / "format1_route_run")
    assert lines(run.to_geojson())[0] == [[0, 0], [1, 1]]


def test_other_systems_are_reprojected(tmp_path):
    geopandas = needs("geopandas")
    arena.wardrop(town(METRES)).save(tmp_path / "found")
    command("report", "found", "--geojson", "flows.geojson", "--crs", "EPSG:32616", cwd=tmp_path)
    frame = geopandas.read_file(tmp_path / "flows.geojson")
    assert frame.geometry[0].coords[0] == pytest.approx((-87, 0))
    np.testing.assert_allclose(frame.to_crs(32616).geometry[1].coords, [METRES["a"], METRES["t"]])
    known = arena.wardrop(town(METRES, crs="EPSG:32616"))
    assert frame["flow"].tolist() == pytest.approx(known.flows)
    assert frame["link"][0] == "Rue d'été"
    assert known.to_geojson() == json.loads((tmp_path / "flows.geojson").read_bytes())
    with pytest.raises(arena.InputError, match="known to be in EPSG:32616"):
        known.to_geojson(crs=4326)
    with pytest.raises(arena.InputError, match="unknown crs 'metres'"):
        town(METRES).to_geojson(crs="metres")


@pytest.mark.parametrize(
    "make, words",
    [
        (lambda: town(METRES), "cannot be; say what the coordinates are in"),
        (
            lambda: town({node: place[::-1] for node, place in (DEGREES | {"a": [-96, 43]}).items()}, crs=4326),
            "x before y",
        ),
        (lambda: town(None), "positions="),
        (lambda: arena.load_run(ROOT / "tests" / "fixtures" / "format1_run"), "nothing to put on a map"),
        (lambda: town(shapes=[BEND]), "each of the 4 links"),
        (lambda: town(shapes=[None, [1, 2], None, None]), r"shape of link 2 \(a>t\)"),
    ],
)
def test_what_cannot_be_mapped_is_refused(make, words):
    with pytest.raises(arena.InputError, match=words):
        make().to_geojson()


def test_only_nodes_on_links_need_a_position():
    assert lines(bent(nodes=["spare"]).to_geojson()) == LINES
    with pytest.raises(arena.InputError, match="position of node 'a'"):
        town({"s": [0, 0], "t": [1, 1]}).to_geojson()


def test_degrees_under_a_projected_crs_are_asked_about():
    needs("geopandas")
    network = bent(crs=3735)
    for export in network.to_geojson, network.to_geodataframe:
        with pytest.raises(arena.InputError, match=r"look like longitude and latitude.*crs="):
            export()
    assert lines(network.to_geojson(crs=4326)) == LINES
    assert network.to_geodataframe(crs=3735).crs == "EPSG:3735"


@pytest.mark.parametrize("road", [{"free_flow_time": 10, "capacity": 500}, {"cost": 10, "slope": 1}])
def test_a_result_is_not_taken_for_its_network(road):
    found = arena.wardrop(arena.Network([{"from": "s", "to": "t", **road}], demand=1000))
    with pytest.raises(arena.InputError, match=r"are a result.*link_table\(\)") as refusal:
        arena.wardrop(arena.Network(found.links, demand=1000))
    assert "ignore" not in str(refusal.value)


def test_a_geodataframe_builds_the_same_network():
    needs("geopandas")
    network = bent(crs="EPSG:4269", zones=["a"])
    frame = network.to_geodataframe()
    assert frame.crs == "EPSG:4269"
    assert [np.array(line.coords).tolist() for line in frame.geometry] == LINES
    again = arena.Network(frame, network.trip_table())
    assert again.link_table().equals(network.link_table())
    assert again.node_table().equals(network.node_table())
    with pytest.raises(arena.InputError, match="geometry is in EPSG:4269"):
        arena.Network(frame, crs="EPSG:32616")


def test_shapes_go_through_csv_and_through_a_table_of_changes(tmp_path):
    network = town(None, shapes=LINES)
    assert network.positions.tolist() == list(DEGREES.values())
    network.link_table().to_csv(tmp_path / "links.csv", index=False)
    assert lines(arena.load_network(tmp_path / "links.csv").to_geojson()) == LINES
    assert lines(bent().with_links(bent().link_table()).to_geojson()) == LINES


def test_one_drawing_serves_both_directions():
    street = nx.Graph([("s", "t", {"cost": 1, "geometry": "MULTILINESTRING Z ((0 0 9, 1 2 9, 3 0 9))"})])
    drawn = [[0, 0], [1, 2], [3, 0]]
    assert lines(arena.Network(street).to_geojson()) == [drawn, drawn[::-1]]
