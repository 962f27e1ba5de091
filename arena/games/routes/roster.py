"""Who sits where in a crowd: each seat's class, pair and weight."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arena.core.compiled import Floats, IntMatrix, Ints
from arena.core.errors import InputError
from arena.networks.classes import ClassTrips, DriverClass, spread_evenly
from arena.networks.network import Network

EVERYBODY = DriverClass("everybody", 1.0)


class Roster(NamedTuple):
    """The seats are in order of class, and then of pair."""

    classes: Sequence[ClassTrips]  # one, for a crowd without classes
    counts: IntMatrix  # class, pair: its seats
    pair_of: Ints  # by seat
    weights: Floats  # by seat, the demand that it carries

    def seat_ranges(self) -> list[range]:
        """By class."""
        stops = np.cumsum(self.counts.sum(axis=1)).tolist()
        return [range(*ends) for ends in itertools.pairwise([0, *stops])]

    def by_seat(self, by_class: Sequence[Floats]) -> Floats:
        """From each class's values for the pairs in which it travels."""
        return np.repeat(np.concatenate(by_class), self.counts[self.counts > 0])


def make_roster(network: Network, classes: Sequence[DriverClass], drivers: int | None) -> Roster:
    """Populations split exactly by the classes' shares, and drivers as nearly as whole drivers can."""
    demand = network.trips.demand
    classes = classes or [EVERYBODY]
    if drivers is None:
        trips = spread_evenly(network, classes)
        counts = np.ones((len(classes), len(demand)), np.int64)
        weights = np.concatenate([demand * each.shares for each in trips])
    else:
        in_pair = _share_out(demand, drivers)
        counts = _assign_classes(demand, in_pair, classes)
        shares = zip(classes, counts / in_pair, strict=True)
        trips = [ClassTrips(each.name, each.value_of_time, own) for each, own in shares]
        weights = np.repeat(np.tile(demand / in_pair, len(classes)), counts.ravel())
    pair_of = np.repeat(np.tile(np.arange(len(demand)), len(classes)), counts.ravel())
    return Roster(tuple(trips), counts, pair_of, weights)


def _share_out(demand: Floats, drivers: int) -> Ints:
    """Drivers for each pair: one at least, and the rest by demand."""
    if drivers < len(demand):
        raise InputError(f"{drivers:,} drivers cannot serve {len(demand):,} pairs; give more, or leave drivers out")
    wanted = np.maximum(demand * (drivers / (demand.sum() or 1)) - 1, 1e-12)
    further = np.round(np.cumsum(wanted) * (drivers - len(demand)) / wanted.sum())
    counts: Ints = 1 + np.diff(further, prepend=0).astype(np.int64)
    return counts


def _assign_classes(demand: Floats, in_pair: Ints, classes: Sequence[DriverClass]) -> IntMatrix:
    """Each class gets its share of a pair's drivers, rounded up for those that are furthest behind in all demand."""
    if len(classes) == 1:
        return in_pair[None]
    shares = np.array([each.share for each in classes]) / math.fsum(each.share for each in classes)
    exact = np.outer(in_pair, shares)
    counts = np.floor(exact + 1e-9).astype(np.int64)
    weights = demand / in_pair
    behind = np.zeros(len(classes))
    for pair, left_over in enumerate((in_pair - counts.sum(axis=1)).tolist()):
        behind += (exact[pair] - counts[pair]) * weights[pair]
        rounded_up = np.argsort(-behind, kind="stable")[:left_over]
        counts[pair, rounded_up] += 1
        behind[rounded_up] -= weights[pair]
    for each, own in zip(classes, counts.T, strict=True):
        if not own.any():
            raise InputError(
                f"class {each.name}'s share of {each.share:g} is less than one of {in_pair.sum():,} drivers; "
                "give more, or leave drivers out"
            )
    return np.ascontiguousarray(counts.T)
