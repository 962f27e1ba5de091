"""A user's subclass of `Game`, with a kernel of its own."""

import pytest

import arena
from arena.agent.setting import Setting
from arena.core.compiled import Struct, kernel
from arena.core.compiled.vectors import fill, smallest
from arena.engine.game import LossRange
from arena.engine.stage import Layout
from arena.engine.state import MEASURE, PLAY, MatchState


@kernel
def rising_price(call: int, state: MatchState, rules: Struct) -> None:
    seat = state.seats[0]
    if call == PLAY:
        fill(seat.outcome.cost, 1.0)
        seat.outcome.cost[0] = state.round
    elif call == MEASURE:
        seat.outcome.best = smallest(seat.ledger.total)
        state.measures[0] = state.round


class Unscaled(arena.Game):
    seats = ("buyer_0",)
    measures = {"gap": "The price"}  # noqa: RUF012

    def lay_out(self, agents, rounds):
        return Layout([Setting(2, rounds, ["rising", "steady"])], [0])

    def install(self, stage):
        return rising_price, Struct()

    def store(self):
        return {}, {}

    @classmethod
    def restore(cls, options, tables):
        return cls()


class RisingPrice(Unscaled):
    kind = "rising_price"

    def loss_range(self, stage):
        return LossRange(0, 20)


def test_it_is_known_by_name_and_saves_replays_and_reports_its_own_measure(tmp_path):
    run = arena.play("rising-price", "hedge", 21, out=tmp_path / "run")
    assert run.summary["gap"] == 20 and (run.rounds["regret"] <= run.rounds["bound"]).all()
    assert arena.replay(tmp_path / "run")["same"]
    (line,) = arena.load_run(tmp_path / "run").figures()["measures"].axes[0].lines
    assert line.get_label() == "The price" and list(line.get_ydata()) == list(range(21))


def test_its_loss_range_cannot_be_forgotten_or_left():
    with pytest.raises(TypeError, match="loss_range"):
        Unscaled()
    with pytest.raises(arena.InputError, match="in round 22, outside its range from -20 to 0"):
        arena.play(RisingPrice(), "hedge", 1000, log=1000)
