"""Route choice: one traveller, a crowd of drivers, or populations."""

from arena.games.routes.base import RouteChoice
from arena.games.routes.crowd import CongestionGame
from arena.games.routes.traffic import Traffic
from arena.games.routes.traveller import Traveller

__all__ = ["CongestionGame", "RouteChoice", "Traffic", "Traveller"]
