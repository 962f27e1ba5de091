"""The options with which a match is played."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.agent.setting import FEEDBACK
from arena.core.checks import choice, flag, number, whole
from arena.core.errors import InputError

MODES = ("sampled", "mixed")
AVERAGING = ("uniform", "linear", "quadratic")


@dataclass(frozen=True)
class MatchOptions:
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
        vars(self).update(
            rounds=whole("rounds", self.rounds),
            feedback=tuple(self.feedback) if isinstance(self.feedback, list) else self.feedback,
            noise=number("noise", self.noise, 0, 1),
            switches=None if self.switches is None else whole("switches", self.switches, 0),
            **{name: flag(name, getattr(self, name)) for name in ("alternate", "swap", "by_seat")},
        )
        choice("mode", self.mode, MODES)
        choice("averaging", self.averaging, AVERAGING)
        for feedback in self.feedbacks() or [""]:
            choice("feedback", feedback, FEEDBACK)
        if self.noise and self.mode == "mixed":
            raise InputError("noise changes drawn actions, and mixed play draws none; use sampled mode")

    def feedbacks(self) -> list[str]:
        return list(self.feedback) if isinstance(self.feedback, tuple) else [self.feedback]  # type: ignore[list-item]
