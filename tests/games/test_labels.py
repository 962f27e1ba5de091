import pandas as pd
import pytest

import arena
from tests.support import NOT_SQUARE

PAYOFF = pd.DataFrame(NOT_SQUARE, ["up", "down"], list("abc"))


def test_two_frames_of_payoffs_are_matched_by_label():
    for first, second in (PAYOFF, 5 - PAYOFF.loc[["down", "up"], list("cab")]), (NOT_SQUARE, 5 - PAYOFF):
        game = arena.MatrixGame.from_payoffs(first, second)
        assert (game.payoff.tolist(), game.constant) == (NOT_SQUARE, 5)
        assert (game.rows, game.columns) == (["up", "down"], list("abc"))
    with pytest.raises(arena.InputError, match="label 'left'"):
        arena.MatrixGame.from_payoffs(PAYOFF, -PAYOFF.rename(index={"up": "left"}))


def test_a_frames_own_labels_in_another_order_take_their_cells_with_them():
    game = arena.MatrixGame(payoff=PAYOFF, rows=["down", "up"], columns="xyz")
    assert (game.payoff.tolist(), game.rows, game.columns) == (NOT_SQUARE[::-1], ["down", "up"], list("xyz"))
