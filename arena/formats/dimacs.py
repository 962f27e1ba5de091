"""The DIMACS format for max flow."""

import numpy as np
import pandas as pd

from arena.core.checks import within_limit
from arena.core.errors import InputError
from arena.formats.numbers import read_numbers
from arena.formats.tntp import node_ids
from arena.networks.network import MAX_LINKS, MAX_NODES, Network


def read_dimacs(text: str, name: str) -> Network:
    sizes = None
    ends = {}
    lines = []
    cells = []
    for line, row in enumerate(text.lower().split("\n"), 1):
        match row.split():
            case ["a", *arc] if len(arc) == 3:
                lines.append(line)
                cells += arc
            case []:
                pass
            case [comment, *_] if comment[0] == "c":
                pass
            case ["p", "max", *counts] if len(counts) == 2 and sizes is None:
                sizes = read_numbers(counts, lambda _, line=line: f"line {line}")  # type: ignore[misc]
                within_limit("nodes", sizes[0], MAX_NODES)
                within_limit("links", sizes[1], MAX_LINKS)
            case ["n", node, "s" | "t" as role] if role not in ends and node.isdecimal() and len(node) < 16:
                ends[role] = int(node)
            case _:
                raise InputError(
                    f"line {line}: {row.strip()[:40]!r} is not 'a FROM TO CAPACITY', or the one "
                    "'p max NODES ARCS', 'n ID s' or 'n ID t'"
                )
    if sizes is None or len(ends) < 2:
        raise InputError("the lines 'p max NODES ARCS', 'n ID s' and 'n ID t' must all be there")
    if len(lines) != sizes[1]:
        raise InputError(f"the 'p' line says {sizes[1]:g} arcs, and there are {len(lines)}; is the file cut short?")
    values = read_numbers(cells, lambda at: f"line {lines[at // 3]}").reshape(-1, 3)
    arcs = node_ids(values[:, :2].ravel(), lambda at: f"line {lines[at // 2]}").reshape(-1, 2)
    if (bad := ((arcs < 1) | (arcs > sizes[0])).any(axis=1) | (values[:, 2] < 0)).any():
        raise InputError(f"line {lines[np.argmax(bad)]}: nodes run from 1 to {sizes[0]:g}, and capacities from 0")
    if not all(1 <= node <= sizes[0] for node in ends.values()):
        raise InputError(f"the source and the sink must be nodes from 1 to {sizes[0]:g}")
    links = pd.DataFrame({"from": arcs[:, 0], "to": arcs[:, 1], "capacity": values[:, 2]})
    return Network(links, source=ends["s"], target=ends["t"], nodes=ends.values(), name=name)
