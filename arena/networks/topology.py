"""A network's nodes and links, and how each is named and found."""

import functools
from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.checks import within_limit
from arena.core.compiled import Ints
from arena.core.errors import InputError, unknown
from arena.core.frozen import Frozen, Labels
from arena.core.text import distinct
from arena.networks.columns import Columns
from arena.networks.flags import take_flag
from arena.networks.links import link_names
from arena.networks.search import Graph, make_graph

MAX_NODES = 5_000_000
ZONE_COLUMNS = ("from_is_zone", "to_is_zone")


class Topology(Frozen):
    """The part of a `Network` that has no costs, trips or places. The `listed` nodes come first."""

    def __init__(self, links: Columns, listed: list[Hashable], zones: Iterable[Hashable], name: str) -> None:
        self.name = name
        self.nodes, self.tail, self.head = _number_nodes(links, listed)
        self._given_names = link_names(links)
        self.through: Ints = np.ones(len(self.nodes), np.int64)
        self.through[self.locate(list(zones))] = 0
        self.through[self._marked_zones(links)] = 0

    def _marked_zones(self, links: Columns) -> Ints:
        marks = np.concatenate([take_flag(links, column) for column in ZONE_COLUMNS])
        ends = np.concatenate([self.tail, self.head])
        zones: Ints = ends[marks == 1]
        if len(disputed := np.intersect1d(zones, ends[marks == 0])):
            raise InputError(
                f"node {self.nodes[disputed[0]]!r} is a zone in one row and not in another; "
                f"make {' and '.join(ZONE_COLUMNS)} agree"
            )
        return zones

    @property
    def zones(self) -> list[Any]:
        """The nodes that a path may not pass through."""
        return [self.nodes[zone] for zone in np.flatnonzero(self.through == 0)]

    @functools.cached_property
    def _numbers(self) -> dict[Hashable, int]:
        """A node is found by its name, or by that name as text, which is all that a command line can give."""
        numbers = {node: index for index, node in enumerate(self.nodes)}
        return {str(node): index for node, index in numbers.items()} | numbers

    def locate(self, nodes: Iterable[Hashable]) -> Ints:
        """The nodes' positions in `self.nodes`."""
        codes, names = pd.factorize(nodes if isinstance(nodes, pd.Series) else np.fromiter(nodes, object))
        numbers = [self._numbers.get(name, self._numbers.get(str(name), -1)) for name in names.tolist()]
        if -1 in numbers or (codes < 0).any():
            missing = names.tolist()[numbers.index(-1)] if -1 in numbers else None
            raise InputError(f"node {missing!r} is not in {self.name}")
        return np.array(numbers, np.int64)[codes]  # type: ignore[no-any-return]

    @functools.cached_property
    def link_names(self) -> list[str]:
        names = zip(self._given_names, self._by_ends(self.nodes), strict=True)
        return Labels(distinct([by_ends if own == "" else str(own) for own, by_ends in names]))

    def _by_ends(self, nodes: list[Any]) -> list[str]:
        return [f"{nodes[u]}>{nodes[v]}" for u, v in zip(self.tail.tolist(), self.head.tolist(), strict=True)]

    def link_place(self, link: int) -> str:
        """A link as a refusal names it."""
        return f"link {link + 1} ({self.link_names[link]})"

    @functools.cached_property
    def _links_by_ends(self) -> dict[str, list[int]]:
        by_ends: dict[str, list[int]] = {}
        for link, ends in enumerate(self._by_ends(self.nodes)):
            by_ends.setdefault(ends, []).append(link)
        return by_ends

    @functools.cached_property
    def _link_numbers(self) -> dict[str, int]:
        return {name: link for link, name in enumerate(self.link_names)}

    def find_link(self, link: Hashable) -> int:
        """A link's position, from its name, or from its ends as "from>to" or (from, to)."""
        name = ">".join(map(_spelling, link)) if isinstance(link, tuple) else _spelling(link)
        if name in self._link_numbers and not isinstance(link, tuple):
            return self._link_numbers[name]
        if name not in self._links_by_ends:
            hint = " A tuple is one link's two ends; give several links as a list." if isinstance(link, tuple) else ""
            raise InputError(f"{unknown('link', name, self.link_names)}{hint}")
        first, *parallel = self._links_by_ends[name]
        if parallel:
            names = ", ".join(repr(self.link_names[each]) for each in (first, *parallel))
            raise InputError(f"several links run {name}; name one of {names}")
        return first

    def _with_names(self, names: list[str]) -> Self:
        other = self._replace(_given_names=names, link_names=names)
        vars(other).pop("_link_numbers", None)
        return other

    def graph(self, links: Ints | None = None, reverse: bool = False) -> Graph:
        tail, head = (self.head, self.tail) if reverse else (self.tail, self.head)
        return make_graph(len(self.nodes), tail, head, self.through, links)

    def node_column(self) -> NDArray[np.int64 | np.object_]:
        """Node names as a column that Parquet can store: integers if they all are, else text."""
        if all(isinstance(node, int) and abs(node) < 2**63 for node in self.nodes):
            return np.array(self.nodes, np.int64)
        return np.array(distinct(list(map(str, self.nodes))), object)

    def end_columns(self) -> dict[str, Any]:
        """The first columns of every table of links."""
        nodes = self.node_column()
        return {"link": self.link_names, "from": nodes[self.tail], "to": nodes[self.head]}

    def _name_column(self) -> dict[str, Any]:
        """Nothing, where the ends alone give the same names."""
        has_own = self.link_names != distinct(self._by_ends(self.node_column().tolist()))
        return {"name": self.link_names} if has_own else {}

    def zone_columns(self) -> dict[str, Any]:
        """Whether each link's ends are zones, if any node is one."""
        is_zone = self.through == 0
        return dict(zip(ZONE_COLUMNS, (is_zone[self.tail], is_zone[self.head]), strict=True)) if is_zone.any() else {}


def _number_nodes(links: Columns, listed: list[Hashable]) -> tuple[list[Any], Ints, Ints]:
    """The nodes, those that were listed first, and the numbers of each link's tail and head."""
    ends = np.column_stack([end.to_numpy(object) for end in links.ends("from", "to")]).ravel()
    known = np.fromiter(listed, object)
    codes, names = pd.factorize(np.concatenate([known, ends]))
    if (codes < 0).any():
        raise InputError(f"link {(np.argmax(codes < 0) - len(known)) // 2 + 1} lacks its 'from' or 'to' node")
    within_limit("nodes", len(names), MAX_NODES)
    tail = codes[len(known) :: 2].astype(np.int64)
    head = codes[len(known) + 1 :: 2].astype(np.int64)
    return names.tolist(), tail, head


def _spelling(name: Hashable) -> str:
    """pandas turns whole numbers into floats in a column that has blanks."""
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)
