from typing import Annotated

from arena.core.checks import number
from arena.core.compiled import Ints
from arena.games.normal_form.game import NormalForm


class PublicGoods(NormalForm):
    """Each player keeps a coin or gives it. The pot is multiplied, and shared among all."""

    players: int = 3
    multiplier: Annotated[float, number] = 1.6
    actions = ("keep", "give")  # type: ignore[assignment]

    def payoff(self, player: int, actions: Ints) -> float:
        return float(self.multiplier * actions.sum() / self.players - actions[player])

    def payoff_range(self) -> tuple[float, float]:
        return -1, self.multiplier
