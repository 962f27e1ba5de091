"""Scoring experts' opinions against the outcomes."""

import contextlib
import math
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arena.core.arrays import checked_matrix
from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError

SCORES = ("zero-one", "absolute", "squared")
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
ROUNDING = 8 * np.finfo(float).eps  # of a forecast and an outcome that have each been through a change of unit


class Scored(NamedTuple):
    score: str
    opinions: Floats  # scaled to [0, 1]
    losses: Floats
    worst: float | None  # the most that any opinion could lose, if the score sets a limit


class Cells(NamedTuple):
    """A table of numbers and words, in which yes is 1 and no is 0."""

    codes: Ints  # cells that mean the same share one; -1 where a cell is empty
    numbers: Floats  # NaN where a cell is a word, or empty

    @property
    def words(self) -> NDArray[np.bool_]:
        return np.isnan(self.numbers) & (self.codes >= 0)


def read_cells(table: NDArray[Any]) -> Cells:
    try:
        codes, spellings = pd.factorize(table.ravel(), sort=table.dtype != object)
    except TypeError:
        raise InputError("each opinion and outcome must be one number or word") from None
    meanings = np.fromiter([*map(_meaning, spellings.tolist()), None], object)  # the last is for the code -1
    numbers = np.array([meaning if isinstance(meaning, float) else math.nan for meaning in meanings])
    return Cells(pd.factorize(meanings)[0][codes].reshape(table.shape), numbers[codes].reshape(table.shape))


def _meaning(cell: Any) -> Any:
    if _is_truth(cell):
        return TRUTHS[_folded(cell)]
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return cell if _folded(cell) else None


def _folded(cell: Any) -> str:
    return str(cell).strip().casefold()


def _is_truth(cell: Any) -> bool:
    return isinstance(cell, str | bool | np.bool_) and _folded(cell) in TRUTHS


def score_opinions(opinions: NDArray[Any], outcomes: NDArray[Any], experts: Sequence[str], score: str | None) -> Scored:
    """Without a `score`, the one that the table calls for; a table that could mean either is refused."""
    alike = opinions.dtype.kind == outcomes.dtype.kind or {opinions.dtype.kind, outcomes.dtype.kind} <= set("biuf")
    table = np.column_stack([opinions, outcomes if alike else outcomes.astype(object)])
    columns = [*(f"opinion of expert {name!r}" for name in experts), "outcome"]
    numbers = _plain_numbers(table)
    if numbers is None:
        cells = read_cells(table)
        _require_filled(cells.codes < 0, columns)
        if cells.words.any():
            if score != "zero-one":
                _require_classes(table, cells, columns, score)
            return _mistakes(cells.codes)
        numbers = cells.numbers
    _require_filled(np.isnan(numbers), columns)
    yes_or_no = outcomes.dtype == bool or all(map(_is_truth, outcomes))
    return _score_numbers(checked_matrix("the opinions", numbers), yes_or_no, score)


def _plain_numbers(table: NDArray[Any]) -> Floats | None:
    if table.dtype.kind in "cmM":
        raise InputError(f"opinions and outcomes must be real numbers or text, not {table.dtype}")
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        return table.astype(np.float64, copy=False)
    return None


def _require_filled(empty: NDArray[np.bool_], columns: Sequence[str]) -> None:
    if empty.any():
        row, column = np.argwhere(empty)[0]
        raise InputError(f"round {row + 1} lacks its {columns[column]}")


def _require_classes(table: NDArray[Any], cells: Cells, columns: Sequence[str], score: str | None) -> None:
    """Refuse words that may be slips among numbers, or two spellings of one class."""
    words = cells.words
    foretold = np.isin(cells.codes[:, -1][words[:, -1]], cells.codes[:, :-1]).any()
    if score or not (foretold or all(map(_is_truth, pd.unique(table[~words])))):
        row, column = np.argwhere(words)[0]
        raise InputError(
            f"in round {row + 1} the {columns[column]} is {str(table[row, column])!r:.60}, which is not a number, yes "
            "or no; correct it, or give score=zero-one if every value is a class"
        )
    firsts = pd.Series(cells.codes.ravel()).drop_duplicates().index
    spellings: dict[str, str] = {}
    for word in map(str, table.ravel()[firsts]):
        bare = unicodedata.normalize("NFKC", _folded(word)).rstrip(".")
        if spellings.setdefault(bare, word) != word:
            raise InputError(
                f"{spellings[bare]!r} and {word!r} look like one class; spell them alike, "
                "or give score=zero-one if they are two"
            )


def _mistakes(codes: Ints) -> Scored:
    table = checked_matrix("the opinions", codes)
    wrong = table[:, :-1] != table[:, -1:]
    return Scored("zero-one", table[:, :-1] / max(table.max(), 1), wrong.astype(float), 1.0)


def _score_numbers(table: Floats, yes_or_no: bool, score: str | None) -> Scored:
    opinions, outcomes = table[:, :-1], table[:, -1:]
    least, most = table.min(), table.max()
    ends = np.array([0.0, 1.0]) if yes_or_no else np.unique(outcomes)
    low, high = ends if yes_or_no else (least, most)
    two_valued = ((table == low) | (table == high)).all()
    probabilities = len(ends) == 2 and ends[0] <= least and most <= ends[1]
    if yes_or_no and not probabilities:
        raise InputError(
            f"the outcomes are yes or no, so opinions must be from 0 to 1, not {least if least < 0 else most:g}; "
            "write 70 per cent as 0.7"
        )
    if score == "zero-one" and probabilities and not np.isin(opinions, ends).any():
        raise InputError(
            "score=zero-one would count every probability as a mistake; round them, or give score=absolute or squared"
        )
    if score is None and not two_valued and (table == np.round(table)).all():
        raise InputError(
            "the opinions are whole numbers, which could be classes or amounts; give score=zero-one to count "
            "mistakes, or score=absolute or score=squared to measure errors"
        )
    if score == "zero-one" or (score is None and two_valued):
        return _mistakes(pd.factorize(table.ravel(), sort=True)[0].reshape(table.shape))
    power = 2 if score == "squared" else 1
    errors = np.abs(opinions - outcomes)
    worst = None
    if probabilities:
        least, most = ends
        worst = float(most - least) ** power
    else:
        errors = _with_exact_ties(errors, np.abs(table).max(axis=1, keepdims=True))
    losses = checked_matrix("the table of errors", errors**power)
    return Scored(score or "absolute", (opinions - least) / (most - least or 1.0), losses, worst)


def _with_exact_ties(errors: Floats, sizes: Floats) -> Floats:
    """20.3 and 19.9 miss 20.1 equally, but for rounding that depends on the unit and that AdaHedge would act on."""
    least = errors.min(axis=1, keepdims=True)
    return np.where(errors - least <= ROUNDING * sizes, least, errors)
