"""The expected costs of links, when each driver draws its route independently.

A link's load is a sum of weighted coin flips. Their cumulants add up, one driver's can be taken out again, and the
moments that a whole power needs follow from them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from arena.core.compiled import Floats, Matrix, Struct, helper
from arena.core.compiled.vectors import assign, fill
from arena.core.errors import InputError
from arena.networks.latency import Latency
from arena.networks.network import Network

MAX_POWER = 20


class Moments(Struct):
    cumulants: Matrix  # link, order: of its flow over its reference
    binomial: Matrix
    coin: Floats  # the cumulants of a coin that shows 0 or 1
    load: Floats  # the cumulants in hand
    moments: Floats


def make_moments(network: Network) -> Moments:
    power = network.costs.power
    orders = 1 + int(power[_is_whole(power)].max(initial=1))
    moments = Moments(cumulants=np.zeros((len(power), orders)))
    moments.binomial = np.array([[math.comb(n, k) for k in range(orders)] for n in range(orders)])
    moments.coin, moments.load, moments.moments = np.zeros((3, orders))
    return moments


def _is_whole(power: Floats) -> NDArray[np.bool_]:
    return np.isin(power, np.arange(MAX_POWER + 1))


def require_whole_powers(network: Network) -> None:
    power = network.costs.power
    if not _is_whole(power).all():
        link, term = np.argwhere(~_is_whole(power))[0]
        raise InputError(
            f"in mixed mode drivers pay their expected times, which are known for whole powers up to {MAX_POWER}, and "
            f"link {network.link_names[link]} has the power {power[link, term]:g}; "
            "use sampled mode, or leave drivers out"
        )


@helper
def add_driver(moments: Moments, cumulants: Floats, load: float, chance: float, sign: float) -> None:
    """Add the cumulants of a load that is there with that chance, or with a sign of -1 take them out."""
    coin = moments.coin
    scale = sign
    for n in range(1, len(coin)):
        rest = 1.0
        for k in range(1, n):
            rest -= moments.binomial[n - 1, k - 1] * coin[k]
        coin[n] = chance * rest if chance < 1 or n == 1 else 0.0  # a walk with a loop can count for more than 1
        scale *= load
        cumulants[n] += scale * coin[n]


@helper
def clear_links(moments: Moments) -> None:
    """Take every driver off the links."""
    for link in range(len(moments.cumulants)):
        fill(moments.cumulants[link], 0.0)


@helper
def expected_cost(moments: Moments, latency: Latency, link: int, weight: float, chance: float) -> float:
    """A link's expected cost if a driver of that weight, who had that chance of taking it, surely does."""
    load = moments.load
    raw = moments.moments
    own = weight * latency.per_reference[link]
    assign(load, 1.0, moments.cumulants[link])
    add_driver(moments, load, own, chance, -1.0)
    load[1] = max(load[1] + own, 0.0)
    raw[0] = 1.0
    for n in range(1, len(raw)):
        raw[n] = 0.0
        for k in range(1, n + 1):
            raw[n] += moments.binomial[n - 1, k - 1] * load[k] * raw[n - k]
    cost = latency.constant[link]
    for term in range(latency.power.shape[1]):
        power = latency.power[link, term]
        known = power < len(raw) and power == int(power)
        cost += latency.coefficient[link, term] * (max(raw[int(power)], 0.0) if known else load[1] ** power)
    return float(cost)
