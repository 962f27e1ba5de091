"""Asking a game's `payoff` method: in Python for a small table, and otherwise compiled."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arena.core.compiled import Floats, Ints, Kernel, Matrix, ReadOnly, Struct, invoke, kernel
from arena.core.compiled.faults import FAULTS, python_fault
from arena.core.compiled.methods import CompileError, method_kernel
from arena.core.errors import InputError

DEVIATIONS = 0  # write each player's payoff for each of its actions, while the others keep to `actions`
TABULATE = 1  # write every player's payoff for every profile
ASKED_TWICE = 200  # profiles, to see that the formula is not random


class Formula(Struct):
    """A compiled `payoff` method, with a question and its answer."""

    kernel: Kernel
    fields: Struct
    sizes: Ints
    actions: Ints
    shown: ReadOnly[Ints]  # the same memory, which the method cannot change
    payoffs: Floats
    failed: bool


def answer(self: Any, call: int, formula: Formula) -> None:
    actions = formula.actions
    players = len(actions)
    if call == DEVIATIONS:
        at = 0
        for player in range(players):
            taken = actions[player]
            for action in range(formula.sizes[player]):
                actions[player] = action
                formula.payoffs[at] = self.payoff(player, formula.shown)
                at += 1
            actions[player] = taken
        return
    profiles = len(formula.payoffs) // players
    for profile in range(profiles):
        rest = profile
        for player in range(players - 1, -1, -1):
            rest, actions[player] = divmod(rest, formula.sizes[player])
        for player in range(players):
            formula.payoffs[player * profiles + profile] = self.payoff(player, formula.shown)


def compile_formula(game: Any, sizes: Sequence[int], answers: int) -> Formula:
    values = {name: getattr(game, name) for name in game._declared}
    constants = {name: values.pop(name) for name, field in game._declared.items() if not field.is_numeric}
    constants |= {} if "players" in values else {"players": len(sizes)}
    method = method_kernel(type(game), answer, Formula, Struct, constants)
    formula = Formula(
        fields=method.fields(**values), sizes=sizes, actions=np.zeros(len(sizes)), payoffs=np.zeros(answers)
    )
    formula.bind("shown", formula.actions)
    try:
        formula.bind("kernel", method)
    except CompileError as error:
        way_out = "A game of this size needs that; rewrite the line, or give NormalForm the payoffs as arrays."
        raise CompileError(f"{game.name} cannot be compiled: {error}. {way_out}") from None
    return formula


def raise_fault(name: str, formula: Formula) -> None:
    if fault := FAULTS.pop(formula.address, None):
        raise InputError(f"{name} failed on the actions {formula.actions.tolist()}: {fault}") from fault.error


@kernel
def _tabulate(formula: Formula) -> None:
    """Fill `payoffs` for every profile."""
    invoke(formula.kernel, TABULATE, formula, formula.fields)


def compiled_table(game: Any, sizes: Sequence[int]) -> Matrix:
    """A row for each player, and a column for each profile."""
    formula = compile_formula(game, sizes, len(sizes) * math.prod(sizes))
    _tabulate(formula)
    raise_fault(game.name, formula)
    return formula.payoffs.reshape(len(sizes), -1)


def python_table(name: str, payoff: Callable[[int, Ints], float], sizes: Sequence[int]) -> Matrix:
    """The same without compiling, which for a small game would take longer than the asking."""

    def payoffs(profile: tuple[int, ...]) -> list[float]:
        actions = np.array(profile)
        actions.flags.writeable = False
        try:
            answers = [payoff(player, actions) for player in range(len(sizes))]
            if any(answer is None for answer in answers):
                raise TypeError("payoff returned nothing; some branch lacks a return")
            return list(map(float, answers))
        except Exception as error:
            raise InputError(f"{name} failed on the actions {list(profile)}: {python_fault(error)}") from error

    profiles = list(itertools.product(*map(range, sizes)))
    table = np.array(list(map(payoffs, profiles)))
    if not np.array_equal(table[:ASKED_TWICE], list(map(payoffs, profiles[:ASKED_TWICE])), equal_nan=True):
        raise InputError(f"{name} gave two payoffs for the same actions; they must depend on nothing else")
    return np.ascontiguousarray(table.T)
