"""The GMNS tables that are not used, and so are refused where they would change the answer."""

from collections.abc import Callable, Collection

import pandas as pd

from arena.formats.gmns.links import lets_in, split_uses
from arena.formats.gmns.sheet import Sheet

BY_TIME_OF_DAY = ("link_tod", "lane_tod", "segment_tod", "segment_lane_tod", "movement_tod")
SIGNALS = ("signal_timing_plan", "signal_timing_phase")
UNUSED = (*BY_TIME_OF_DAY, *SIGNALS, "segment", "lane", "movement")
NOT_COUNTED = {"walk", "bike", "parking", "shoulder", "none"}  # uses of lanes that a link's `lanes` leaves out
SEGMENT_CHANGES = ("capacity", "free_speed", "lanes", "l_lanes_added", "r_lanes_added", "toll", "allowed_uses")


def doubts(sheet_of: Callable[[str], Sheet | None], links: pd.DataFrame, uses: Collection[str]) -> dict[str, str]:
    """What each such table does that would be lost. `links` has each link's `id`, `from`, `to` and `lanes`."""
    found = {}
    for name in UNUSED:
        if not (sheet := sheet_of(name)):
            continue
        if name in BY_TIME_OF_DAY:
            found[name] = "changes the network by time of day"
        elif name in SIGNALS:
            found[name] = "times signals"
        elif name == "segment":
            if changed := [column for column in SEGMENT_CHANGES if _says_something(sheet, column)]:
                found[name] = f"changes {changed[0]} along a link"
        elif name == "lane":
            if link := _link_with_reserved_lane(sheet, links, uses):
                found[name] = f"keeps cars out of a lane that link {link} counts among its lanes"
        elif any(_says_something(sheet, column) for column in ("penalty", "capacity")):
            found[name] = "gives turns a penalty or a capacity"
        elif turn := _banned_turn(sheet, links, uses):
            found[name] = f"bans the turn from link {turn[0]} to link {turn[1]}"
    return found


def _says_something(sheet: Sheet, column: str) -> bool:
    return not set(sheet.words(column)) <= {"", "0", "all"}


def _link_with_reserved_lane(lanes: Sheet, links: pd.DataFrame, uses: Collection[str]) -> str | None:
    """A bus lane, say, changes nothing if the link's count is just that of the lanes that are listed for cars."""
    ids = pd.Series(lanes.ids("link_id"), dtype=object)
    is_open = lets_in(lanes, uses)
    is_counted = [not split_uses(cell) <= NOT_COUNTED for cell in lanes.text("allowed_uses")]
    reserved = links[links["id"].isin(ids[~is_open & is_counted])]
    for_cars = ids[is_open].value_counts().reindex(reserved["id"], fill_value=0).to_numpy()
    return next(iter(reserved["id"][~(reserved["lanes"] <= for_cars)]), None)


def _banned_turn(movements: Sheet, links: pd.DataFrame, uses: Collection[str]) -> tuple[str, str] | None:
    """At a node that has movements, a turn that is not among them is banned. No shortest route turns straight back."""
    listed = pd.MultiIndex.from_arrays([movements.ids("ib_link_id"), movements.ids("ob_link_id")])
    entering = links[links["to"].isin(movements.ids("node_id", required=True))]
    turns = entering.merge(links, left_on="to", right_on="from", suffixes=("_in", "_out"))
    turns = pd.MultiIndex.from_frame(turns.loc[turns["from_in"] != turns["to_out"], ["id_in", "id_out"]])
    return next(iter(turns[~turns.isin(listed[lets_in(movements, uses)])]), None)
