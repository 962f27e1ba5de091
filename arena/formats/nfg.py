"""Gambit's .nfg format for games in strategic form."""

import math
import re
from typing import Any

import numpy as np

from arena.core.arrays import MAX_CELLS
from arena.core.checks import within_limit
from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.formats.files import line_of
from arena.formats.numbers import read_numbers
from arena.games.matrix import MatrixGame, is_constant_sum
from arena.games.normal_form import NormalForm
from arena.games.normal_form.payoffs import MAX_ARRAY_PLAYERS

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s,{}"]+', re.DOTALL)


class _Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        self.items = [*TOKEN.findall(text), ""]
        self.at = 0

    def place(self, index: int) -> str:
        offsets = (found.start() for number, found in enumerate(TOKEN.finditer(self.text)) if number == index)
        return f"line {line_of(self.text, next(offsets, len(self.text.rstrip())))}"

    def peek(self) -> str:
        return self.items[self.at]

    def take(self, pattern: str, what: str) -> str:
        token = self.peek()
        if not re.fullmatch(pattern, token, re.IGNORECASE | re.DOTALL):
            found = repr(token[:40]) if token else "the end of the file"
            raise InputError(f"{self.place(self.at)}: expected {what}, but found {found}")
        self.at += 1
        return token

    def string(self) -> str:
        return re.sub(r"\\(.)", r"\1", self.take('".*"', "text in quotation marks")[1:-1])

    def braced(self, item: Any) -> list[Any]:
        self.take("{", "'{'")
        items = []
        while self.peek() != "}":
            items.append(item())
        self.at += 1
        return items

    def numbers(self, indices: Any) -> Floats:
        return read_numbers([self.items[at] for at in indices], lambda at: self.place(indices[at]), decimal=".")


def read_nfg(text: str, name: str) -> MatrixGame | NormalForm:
    """A matrix game if it has two players and a constant sum."""
    tokens = _Tokens(text)
    for pattern, what in ("NFG", "NFG"), ("1", "version 1"), ("[RD]", "R or D"):
        tokens.take(pattern, what)
    tokens.string()
    players = len(tokens.braced(tokens.string))

    def strategies() -> list[str] | int:
        return tokens.braced(tokens.string) if tokens.peek() == "{" else int(tokens.take("[0-9]{1,30}", "strategies"))

    sides = tokens.braced(strategies)
    shape = [side if isinstance(side, int) else len(side) for side in sides]
    if len(shape) != players or not players or 0 in shape:
        raise InputError(f"{tokens.place(tokens.at - 1)}: each of the {players} players needs at least one strategy")
    within_limit("cells", min(math.prod(shape), 10**19), MAX_CELLS)
    if tokens.peek().startswith('"'):
        tokens.string()
    payoffs = _read_payoffs(tokens, math.prod(shape), players)
    within_limit("players", players, MAX_ARRAY_PLAYERS)
    arrays = payoffs.reshape(*shape[::-1], players).T  # the first player's strategy varies fastest
    labels = [None if isinstance(side, int) or not any(side) else side for side in sides]
    if players == 2 and is_constant_sum(*arrays):
        return MatrixGame.from_payoffs(*arrays, rows=labels[0], columns=labels[1], name=name)
    return NormalForm(arrays, actions=labels, name=name)


def _read_payoffs(tokens: _Tokens, profiles: int, players: int) -> Floats:
    """A row for each profile, from a flat list or from outcomes and indices into them."""

    def outcome() -> range:
        tokens.take("{", "an outcome")
        tokens.string()
        for _ in range(players):
            tokens.take("[^{}]+", f"{players} payoffs")
        tokens.take("}", f"'}}' after {players} payoffs")
        return range(tokens.at - 1 - players, tokens.at - 1)

    outcomes = tokens.braced(outcome) if tokens.peek() == "{" else None
    rest = range(tokens.at, len(tokens.items) - 1)
    wanted = profiles * players if outcomes is None else profiles
    values = tokens.numbers(rest)
    if len(values) != wanted:
        raise InputError(
            f"from {tokens.place(tokens.at)} on, the game needs {wanted:,} numbers and has {len(values):,}"
        )
    if outcomes is None:
        return values.reshape(profiles, players)
    table = np.concatenate([np.zeros(players), tokens.numbers([at for payoffs in outcomes for at in payoffs])])
    if (bad := (values % 1 != 0) | (values < 0) | (values > len(outcomes))).any():
        raise InputError(f"{tokens.place(rest[np.argmax(bad)])}: there is no outcome {values[np.argmax(bad)]:g}")
    return table.reshape(-1, players)[values.astype(np.int64)]
