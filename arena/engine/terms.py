"""The terms on which a match is played."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_agents.core.agent import FEEDBACK
from arena_agents.core.errors import InputError, choice, flag, number, whole

MODES = ("sampled", "mixed")
AVERAGING = ("uniform", "linear", "quadratic")


@dataclass
class Terms:
    """Checked when made. `arena.play` documents each."""

    rounds: int
    mode: str = "sampled"
    feedback: str | Sequence[str] = "full"
    noise: float = 0.0
    alternate: bool = False
    averaging: str = "uniform"
    swap: bool = False
    switches: int | None = None
    by_seat: bool = False

    def __post_init__(self) -> None:
        self.rounds = whole("rounds", self.rounds)
        self.noise = number("noise", self.noise, 0, 1)
        self.switches = None if self.switches is None else whole("switches", self.switches, 0)
        for name in ("alternate", "swap", "by_seat"):
            setattr(self, name, flag(name, getattr(self, name)))
        choice("mode", self.mode, MODES)
        choice("averaging", self.averaging, AVERAGING)
        for feedback in self.feedbacks() or [""]:
            choice("feedback", feedback, FEEDBACK)
        if self.noise and self.mode == "mixed":
            raise InputError("noise changes drawn actions, and mixed play draws none; use sampled mode")

    def feedbacks(self) -> list[str]:
        return list(self.feedback) if isinstance(self.feedback, list | tuple) else [self.feedback]  # type: ignore[list-item]
