"""The 43 bots of the RoShamBo programming competitions (Billings, 2000), from the open-spiel package."""

import ctypes
from typing import Any

import numpy as np

from arena.agent.base import Agent
from arena.agent.setting import Feedback, Setting
from arena.core.checks import choice
from arena.core.errors import InputError

ROCK_PAPER_SCISSORS = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
THROWS = 1000  # the bots' tables have this size


def _pyspiel() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise InputError('the RoShamBo bots need open-spiel: install arena with its "roshambo" extra') from None
    return pyspiel


class RoShamBo(Agent):
    """A competition bot, for up to 1,000 throws of rock-paper-scissors. Needs the `roshambo` extra.

    Rule: that of the named `bot`; `RoShamBo.bots()` lists them.
    Default: greenberg.
    Bound: none.
    """

    name = "roshambo"

    def __init__(self, bot: str = "greenberg") -> None:
        self.bot = choice("RoShamBo bot", bot, self.bots())

    @staticmethod
    def bots() -> list[str]:
        return sorted(_pyspiel().roshambo_bot_names())

    def __str__(self) -> str:
        return f"roshambo:bot={self.bot}"

    def start(self, setting: Setting) -> None:
        fits = setting.payoff is not None and np.array_equal(setting.payoff, ROCK_PAPER_SCISSORS)
        if not fits or setting.mode != "sampled" or setting.horizon > THROWS:
            raise InputError(f"{self} plays only rps, in sampled mode, for at most {THROWS:,} rounds")
        ctypes.CDLL(None).srandom(ctypes.c_uint(setting.seed))  # the bots draw from the C library's generator
        game = _pyspiel().load_game(f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})")
        self._state = game.new_initial_state()
        self._player = _pyspiel().make_roshambo_bot(0, self.bot)

    def act(self) -> int:
        return int(self._player.step(self._state))

    def learn(self, feedback: Feedback) -> None:
        self._state.apply_actions([feedback.action, feedback.opponent_action])
