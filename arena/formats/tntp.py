"""The TNTP formats of the Transportation Networks collection: links, trips and node positions."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena.core.checks import number, within_limit
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.formats.files import line_of
from arena.formats.numbers import read_numbers, spelt_number
from arena.networks.columns import FileNotes
from arena.networks.network import MAX_LINKS, MAX_NODES

FIELDS = ("from", "to", "capacity", "length", "free_flow_time", "b", "power", "speed", "toll")
TOLL = FIELDS.index("toll")
TRIP = r"\s*+[^\s:;]++\s*+:\s*+[^\s:;]++\s*+;?+"


def _metadata(text: str) -> tuple[dict[str, float], int]:
    """The numeric tags, and the offset at which the body begins."""
    end = re.search(r"(?i)<END OF METADATA>.*", text)
    if not end:
        raise InputError("there is no <END OF METADATA> line, so this is not a TNTP file")
    tags = {}
    wanted = r"(?im)^\s*<(NUMBER OF (?:NODES|LINKS)|FIRST THRU NODE|TOTAL OD FLOW|(?:TOLL|DISTANCE) FACTOR)>[ \t]*(\S+)"
    for found in re.finditer(wanted, text[: end.start()]):
        place = f"line {line_of(text, found.end())}"
        tags[found[1].upper()] = read_numbers([found[2]], lambda _: place).item()  # noqa: B023
    within_limit("nodes", tags.get("NUMBER OF NODES", 0), MAX_NODES)
    within_limit("links", tags.get("NUMBER OF LINKS", 0), MAX_LINKS)
    return tags, end.end()


def node_ids(values: Floats, place: Callable[[int], str]) -> Ints:
    if (bad := ~((np.abs(values) < 2**53) & (np.floor(values) == values))).any():
        raise InputError(f"{place(int(np.argmax(bad)))}: a node must be a whole number, not {values[np.argmax(bad)]:g}")
    return values.astype(np.int64)


class _LinkLines(NamedTuple):
    lines: list[int]
    cells: list[str]  # the first fields of each line, end to end
    heading: str  # the comment that names the columns
    tolled: int | None  # the first line with a toll


def _scan_links(text: str, start: int, width: int) -> _LinkLines:
    lines = []
    cells = []
    heading = "toll"  # a file without a heading has the usual columns
    tolled = None
    for line, row in enumerate(text[start:].split("\n"), line_of(text, start)):
        row = row.strip()
        heading = row.lower() if row.startswith("~") and "power" in row.lower() else heading
        if row.startswith("~") or not (fields := row.partition(";")[0].split()):
            continue
        if len(fields) < 10:
            _refuse_empty_field(row, line)
        if len(fields) < width:
            raise InputError(f"line {line} has {len(fields)} fields; a link needs {', '.join(FIELDS[:width])}")
        toll = fields[TOLL] if len(fields) > TOLL else "0"
        if not tolled and toll != "0" and spelt_number(toll, ".") != 0:
            tolled = line
        lines.append(line)
        cells += fields[:width]
    return _LinkLines(lines, cells, heading, tolled)


def _refuse_empty_field(row: str, line: int) -> None:
    """Two tabs in a row, on a line that parts other fields by one, would shift the fields that follow."""
    gap = re.search(r"\S *\t *\t *[^\s;]", row)
    if gap and re.search(r"\S *\t *[^\s;]", row):
        field = len(row[: gap.start() + 1].split()) + 1
        raise InputError(f"line {line}: field {field} is empty; fill it or remove the link")


def read_links(text: str, toll_weight: float | None, distance_weight: float | None) -> tuple[pd.DataFrame, list[int]]:
    """The links, with the weighted toll and length as their `toll`, and the nodes that carry no through traffic."""
    tags, start = _metadata(text)
    is_weighed = toll_weight is not None or "TOLL FACTOR" in tags
    toll_weight = number("toll_weight", tags.get("TOLL FACTOR", 0) if toll_weight is None else toll_weight)
    distance_weight = number(
        "distance_weight", tags.get("DISTANCE FACTOR", 0) if distance_weight is None else distance_weight
    )
    width = len(FIELDS) if toll_weight else FIELDS.index("speed")
    lines, cells, heading, tolled = _scan_links(text, start, width)
    if len(lines) != tags.get("NUMBER OF LINKS", len(lines)):
        raise InputError(
            f"<NUMBER OF LINKS> says {tags['NUMBER OF LINKS']:g}, and there are {len(lines)}; is the file cut short?"
        )
    if toll_weight and "toll" not in heading:
        raise InputError("toll_weight was given, but the links' heading names no toll column")
    values = read_numbers(cells, lambda at: f"line {lines[at // width]}, {FIELDS[at % width]}", lenient=True)
    links = pd.DataFrame(values.reshape(-1, width), columns=FIELDS[:width])
    for end in "from", "to":
        links[end] = node_ids(links[end].to_numpy(), lambda at: f"line {lines[at]}")
    length = links.pop("length")
    links["toll"] = (toll_weight * links["toll"] if toll_weight else 0.0) + (
        distance_weight * length if distance_weight else 0.0
    )
    if tolled and not is_weighed and "toll" in heading:
        fault = (
            f"line {tolled} has a toll, and nothing says what time it is worth; "
            "add :toll_weight=W to the file's name for W units of time, or :toll_weight=0 to leave tolls out"
        )
        FileNotes(time_fault=fault).attach(links)
    nodes = np.unique(links[["from", "to"]])
    return links, nodes[nodes < tags.get("FIRST THRU NODE", -np.inf)].tolist()


def read_trips(text: str) -> pd.DataFrame:
    tags, start = _metadata(text)
    body = re.sub(r"~.*", "", text[start:]) if "~" in text[start:] else text[start:]

    def fault(offset: int, what: str) -> InputError:
        offset += len(body[offset:]) - len(body[offset:].lstrip())
        line = line_of(text, start) + body.count("\n", 0, offset)
        return InputError(f"line {line}: expected {what}, but found {body[offset : offset + 30].splitlines()[0]!r}")

    heads = list(re.finditer(r"origin[ \t]*(\d{1,15})(?!\S)", body.translate(str.maketrans("ORIGN", "orign"))))
    if body[: heads[0].start() if heads else None].strip():
        raise fault(0, "'Origin' and a node")
    origins = []
    cells = []
    ends = []
    for head, stop in zip(heads, [*(head.start() for head in heads[1:]), len(body)], strict=False):
        block = body[head.end() : stop]
        good = re.match(f"(?:{TRIP})*+", block)
        if good and block[good.end() :].strip():
            raise fault(head.end() + good.end(), "'destination : amount;'")
        cells += block.replace(":", " ").replace(";", " ").split()
        origins.append(int(head[1]))
        ends.append(len(cells) // 2)

    def place(at: int) -> str:
        return f"origin {origins[np.searchsorted(ends, at // 2, 'right')]}, destination {cells[at - at % 2]}"

    values = read_numbers(cells, place)
    demand = values[1::2]
    declared = tags.get("TOTAL OD FLOW")
    if declared is not None and abs(demand.sum() - declared) > 1e-4 * abs(declared) + 1e-9:
        raise InputError(
            f"<TOTAL OD FLOW> says {declared:g}, and the trips add up to {demand.sum():g}; "
            "restore the missing trips, or correct that line"
        )
    origin = np.repeat(np.array(origins, np.int64), np.diff(np.array([0, *ends])))
    return pd.DataFrame(
        {"origin": origin, "destination": node_ids(values[::2], lambda at: place(2 * at)), "demand": demand}
    )


def node_file(links: Path) -> Path | None:
    """The positions beside a file of links: NAME_node or NAME_nodes for NAME_net or NAME_network, in any case."""
    parts = re.fullmatch(r"(.*_)net(?:work)?([._].*)", links.name.lower())
    names = {f"{parts[1]}{word}{parts[2]}" for word in ("node", "nodes")} if parts else ()
    return next(
        (path for path in sorted(links.parent.glob("*")) if path.name.lower() in names and path.is_file()), None
    )


def read_positions(text: str) -> dict[Any, list[float]]:
    """They serve only for drawing, so a line that is not a node and two finite numbers is passed over."""
    rows = ([spelt_number(cell, ".") for cell in line.replace(";", " ").split()[:3]] for line in text.split("\n"))
    return {
        row[0]: row[1:]
        for row in np.array([row for row in rows if len(row) == 3], float).tolist()
        if np.isfinite(row).all()
    }
