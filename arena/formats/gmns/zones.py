"""Trips between zones, as trips between nodes."""

import warnings
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from arena.core.errors import InputError
from arena.formats.gmns.sheet import Mask, Sheet, as_ids
from arena.networks.columns import TRUE
from arena.networks.headings import Heading, meanings
from arena.networks.trips import STANDARD, is_matrix
from arena.networks.wide import is_unlabelled


def is_centroid(nodes: Sheet) -> Mask:
    is_typed = pd.Series(nodes.words("node_type"), dtype=object).isin(["centroid", "zone centroid", "zone_centroid"])
    marked: Mask = (is_typed | pd.Series(nodes.words("is_centroid"), dtype=object).isin(TRUE)).to_numpy()
    return marked


def between_nodes(trips: pd.DataFrame, nodes: Sheet, file: str) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The trips with a node for each zone; and the centroids that must be added, each with the nodes that it joins."""
    if is_matrix(trips):
        if is_unlabelled(trips.index):
            raise InputError("a matrix of trips between zones needs the zones as its index and its columns")
        origins, destinations = as_ids(trips.index), as_ids(trips.columns)
        ends, added = _ends_of_zones([*origins, *destinations], nodes, file)
        rows = pd.Index([ends[zone] for zone in origins])
        return trips.set_axis(rows).set_axis([ends[zone] for zone in destinations], axis=1), added
    headings = [Heading(str(label)) for label in trips.columns]
    kinds = meanings(headings, STANDARD)
    at_ends = [at for at, kind in enumerate(kinds) if kind in ("origin", "destination")]
    if len(at_ends) < 2 or any(headings[at].mentions("node") for at in at_ends):
        return trips, {}
    trips = trips[trips.iloc[:, kinds.index("demand")] != 0].copy() if "demand" in kinds else trips.copy()
    zones = {at: as_ids(trips.iloc[:, at]) for at in at_ends}
    ends, added = _ends_of_zones(pd.unique(np.concatenate(list(zones.values()))), nodes, file)
    for at, column in zones.items():
        trips.isetitem(at, pd.Series(column, trips.index, object).map(ends))
    return trips, added


def _ends_of_zones(zones: Collection[str], nodes: Sheet, file: str) -> tuple[dict[str, str], dict[str, list[str]]]:
    """A zone's trips end at its one centroid, or its one node, or the node with its number; or else at any of them."""
    ids = nodes.ids("node_id")
    zone_ids = nodes.ids("zone_id")
    centroids = is_centroid(nodes)
    members = _grouped(zone_ids, ids, zones) | _grouped(zone_ids[centroids], ids[centroids], zones)
    if set(zones) <= set(ids) and _are_numbered_as_nodes(zones, members, file):
        return {zone: zone for zone in zones}, {}
    for zone in zones:
        if zone not in members:
            raise InputError(
                f"the trips have a zone {zone!r}, which is no node's zone_id; "
                "if they are between nodes, head their columns o_node_id and d_node_id"
            )
    ends = {zone: own[0] if len(own) == 1 else f"zone {zone}" for zone, own in members.items()}
    return ends, {ends[zone]: own for zone, own in members.items() if len(own) > 1}


def _grouped(zone_ids: Collection[str], nodes: Collection[str], wanted: Collection[str]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {zone: [] for zone in wanted}
    for zone, node in zip(zone_ids, nodes, strict=True):
        if zone in members:
            members[zone].append(node)
    return {zone: own for zone, own in members.items() if own}


def _are_numbered_as_nodes(zones: Collection[str], members: Mapping[str, list[str]], file: str) -> bool:
    """Many models give a zone's centroid the zone's number, and use zone_id only to say where a node lies."""
    strays = [zone for zone, own in members.items() if zone not in own]
    if not strays:
        return True
    unlisted = [zone for zone in zones if zone not in members]
    if not unlisted or 10 * len(strays) > len(members):
        return False
    warnings.warn(
        f"{file}: {len(unlisted):,} of the trips' zones, such as {unlisted[0]}, are no node's zone_id, and all are "
        "node_ids, so each zone's trips start and end at the node with its number; "
        "trip_columns can say that without this warning, by mapping their ends to o_node_id and d_node_id",
        stacklevel=2,
    )
    return True
