"""Games of any number of players, with any sums."""

from arena.games.normal_form.game import NormalForm

__all__ = ["NormalForm"]
