"""Link costs: a constant, plus terms coefficient * (flow / reference) ** power."""

from arena.core.compiled import Floats, Matrix, Struct, helper


class Latency(Struct):
    constant: Floats
    per_reference: Floats  # 1 / reference
    coefficient: Matrix  # link, term
    power: Matrix


@helper
def cost_and_slope(latency: Latency, link: int, flow: float) -> tuple[float, float]:
    """A link's cost at that flow, and its derivative. The usual powers, 4 and 1, need no call to pow."""
    load = flow * latency.per_reference[link] if flow > 0 else 0.0  # -1e-16 to a fractional power is NaN
    cost = latency.constant[link]
    slope = 0.0
    for term in range(latency.power.shape[1]):
        coefficient = latency.coefficient[link, term]
        power = latency.power[link, term]
        if power == 4:
            lower = load * load * load
        elif power == 1:
            lower = 1.0
        else:
            lower = (load if load > 1e-30 else 1e-30) ** (power - 1)
        cost += coefficient * lower * load
        slope += coefficient * lower * power
    return cost, slope * latency.per_reference[link]


@helper
def price_links(latency: Latency, cost: Floats, flow: Floats, factor: float, extra: float) -> None:
    """Each link's cost at factor * flow + extra."""
    for link in range(len(cost)):
        cost[link] = cost_and_slope(latency, link, factor * flow[link] + extra)[0]
