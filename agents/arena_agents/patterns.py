"""Experts that look for patterns in the play so far, after Egnor's Iocaine Powder (ICGA Journal, 2000)."""

from typing import Any

import numpy as np

from arena.agent.rule import Rule
from arena.agent.setting import Setting
from arena.core.compiled import Floats, IntMatrix, Ints, Matrix, ReadOnly
from arena.core.compiled.draws import derive
from arena.core.compiled.vectors import add, fill, largest, position, scale
from arena.core.errors import InputError

LENGTHS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20)  # of the contexts in which a longest match is sought
ORDERS = 3  # contexts this short are also counted in
DECAYS = (1.0, 0.98, 0.9, 0.5)
DEPTH = 3  # a prediction's best response, and the responses to those who expect it
STREAMS = 3  # own actions, the opponent's, and both
PREDICTORS = STREAMS + len(DECAYS) * (1 + STREAMS * ORDERS)
EXPERTS = 2 * DEPTH * PREDICTORS


class PatternExperts(Rule):
    """`remember` each round's two actions, and `consult` fills `advice`."""

    payoff: ReadOnly[Matrix]  # own action, opponent's action
    transposed: ReadOnly[Matrix]
    answer: ReadOnly[Ints]  # to each of the opponent's actions
    counter: ReadOnly[Ints]  # the opponent's answer to each own action
    recent: IntMatrix  # player, age
    seen: IntMatrix  # by a context's hash: its key, and the two actions that last followed it
    counts: Matrix  # by a context's hash and decay: how often each own action, then each opposing one, followed it
    keys: Ints  # the current contexts, by stream and length; the last is the empty context
    values: Floats
    advice: Ints  # each expert's action, or -1

    def prepare(self, setting: Setting) -> dict[str, Any]:
        payoff = setting.payoff
        if payoff is None or setting.mode != "sampled":
            raise InputError("it learns from both players' drawn actions, so it needs a matrix game in sampled mode")
        n, m = payoff.shape
        slots = min(64 * setting.horizon, 2**17) + 1
        return {
            "payoff": payoff,
            "transposed": payoff.T,
            "answer": payoff.argmax(axis=0),
            "counter": payoff.argmin(axis=1),
            "recent": np.zeros((2, LENGTHS[-1]), np.int64),
            "seen": np.zeros((slots, 3), np.int64),
            "counts": np.zeros((len(DECAYS) * min(slots // 4, 10**6 // (n + m) + 1), n + m)),
            "keys": np.zeros(STREAMS * len(LENGTHS) + 1, np.int64),
            "values": np.zeros(max(n, m)),
            "advice": np.zeros(EXPERTS, np.int64),
        }

    def counted(self, predictor: int) -> int:
        """The row of `counts` that a counting predictor uses now."""
        context, decay = divmod(predictor, len(DECAYS))
        stream, order = divmod(context, ORDERS)
        return int(self.keys[stream * len(LENGTHS) + order] % (len(self.counts) // len(DECAYS)) * len(DECAYS) + decay)

    def remember(self, mine: int, theirs: int) -> None:
        """Note what followed the current contexts, and move on to the next ones."""
        keys = self.keys
        recent = self.recent
        for i in range(STREAMS * len(LENGTHS)):
            slot = self.seen[keys[i] % len(self.seen)]
            slot[0], slot[1], slot[2] = keys[i], mine, theirs
        for predictor in range(PREDICTORS - STREAMS):
            counts = self.counts[self.counted(predictor)]
            scale(counts, DECAYS[predictor % len(DECAYS)])
            for i in range(len(counts)):
                counts[i] = counts[i] if counts[i] > 1e-9 else 0.0
            counts[mine] += 1
            counts[self.n + theirs] += 1
        for age in range(LENGTHS[-1] - 1, 0, -1):
            recent[0, age] = recent[0, age - 1]
            recent[1, age] = recent[1, age - 1]
        recent[0, 0] = mine + 1
        recent[1, 0] = theirs + 1
        for stream in range(STREAMS):
            key = stream
            at = 0
            for age in range(LENGTHS[-1]):
                key = derive(key, recent[stream, age] if stream < 2 else recent[0, age] << 32 | recent[1, age])
                if age + 1 == LENGTHS[at]:
                    keys[stream * len(LENGTHS) + at] = key
                    at += 1

    def respond(self, counts: Floats, payoff: Matrix, sign: float) -> int:
        """The best response to counted actions, which index the payoffs' rows; -1 if none was counted."""
        values = self.values[: payoff.shape[1]]
        mass = 0.0
        fill(values, 0.0)
        for i in range(len(counts)):
            if counts[i]:
                mass += counts[i]
                add(values, sign * counts[i], payoff[i])
        return position(values, largest(values)) if mass else -1

    def consult(self) -> None:
        """Write every expert's advice."""
        for predictor in range(PREDICTORS):
            direct = feared = -1  # the answer to the opponent's predicted action, and the opponent's answer to our own
            if predictor < STREAMS:
                for i in range(predictor * len(LENGTHS), (predictor + 1) * len(LENGTHS)):
                    slot = self.seen[self.keys[i] % len(self.seen)]
                    if self.keys[i] and slot[0] == self.keys[i]:
                        direct = self.answer[slot[2]]
                        feared = self.counter[slot[1]]
            else:
                counts = self.counts[self.counted(predictor - STREAMS)]
                direct = self.respond(counts[self.n :], self.transposed, 1.0)
                feared = self.respond(counts[: self.n], self.payoff, -1.0)
            for side in range(2):
                action = direct if side == 0 or direct < 0 else self.answer[feared]
                for depth in range(DEPTH):
                    self.advice[(2 * predictor + side) * DEPTH + depth] = action
                    action = self.answer[self.counter[action]] if action >= 0 else -1
