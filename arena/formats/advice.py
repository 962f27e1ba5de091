"""Tables of expert advice: opinions beside their outcomes, or plain losses."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arena.core.errors import InputError, unknown
from arena.formats.files import Source, only_options, reading, split_options
from arena.formats.grids import CORNER, read_grid, without_times
from arena.formats.numbers import is_number, read_numbers, spelt_number
from arena.formats.table import Table
from arena.games.expert_columns import find_experts, named_columns, sampled_rounds
from arena.games.expert_dates import checked_dates, checked_labels_of_rounds, may_hold_dates
from arena.games.experts import ExpertAdvice
from arena.games.opinions import TRUTHS
from arena.networks.headings import TOTALS, plain_name

EXPERT_OPTIONS = ("outcome", "score", "experts", "scale")
BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
DASHES = {"-", "\u2013", "\u2014"}  # a blank to some, zero to a spreadsheet, and a class beside "+"


def load_experts(
    source: Source | pd.DataFrame,
    outcome: str | None = None,
    *,
    score: str | None = None,
    experts: Sequence[str] | None = None,
    scale: float | None = None,
) -> ExpertAdvice:
    """A file or a DataFrame, a row a round and a column an expert: opinions beside the `outcome`, or else losses.

    A column called "outcome" is taken for it, and dates, identifiers and remarks are left out. `experts` names the
    columns to use. The `score`, the `scale` and what a blank cell means, are as in `ExpertAdvice`.
    """
    if isinstance(source, str | PathLike):
        return read_experts(source, {"outcome": outcome, "score": score, "experts": experts, "scale": scale})
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"load_experts takes a file or a DataFrame, not {source!r:.40}; for arrays, use ExpertAdvice")
    if outcome is None and "outcome" not in (plain_name(str(name)) for name in source.columns):
        return ExpertAdvice(losses=source, score=score, experts=experts, scale=scale)
    column = "outcome" if outcome is None else str(outcome)
    return ExpertAdvice(opinions=source, outcomes=column, score=score, experts=experts, scale=scale)


def read_experts(source: Source, given: dict[str, Any]) -> ExpertAdvice:
    """`given` holds options beyond those that follow the file's name."""
    path, options = split_options(source)
    with reading(path):
        for key, value in given.items():
            if value is not None and not np.array_equal(options.setdefault(key, value), value):
                raise InputError(f"{key} is given twice, as {options[key]!r} and as {value!r}; leave one out")
        only_options(options, *EXPERT_OPTIONS, "header", "labels", "decimal")
        outcome, score, experts, scale = (options.pop(key, None) for key in EXPERT_OPTIONS)
        table = Table(path, options)
        truth = _outcome_column(table, outcome)
        if truth is None:
            return _loss_game(table, path, score, experts, scale)
        return _opinion_game(table, path, truth, score, experts, scale)


def _spare_columns(table: Table, others: Sequence[Any]) -> list[pd.Series]:
    """Those that may name the rounds, apart from the `others`."""
    return [pd.Series(table.rows[1:, at], name=table.rows[0, at]) for at in may_hold_dates(table.rows[0], others)]


def _line(table: Table, row: int) -> str:
    return f"line {table.lines[row + 1]}"


def _dates(table: Table, experts: Any, *others: str) -> pd.Series | None:
    named = [] if experts is None else np.atleast_1d(experts).tolist()
    return checked_dates(_spare_columns(table, [*named, *others]), partial(_line, table))


def _labels(table: Table, dates: pd.Series | None, used: list[int]) -> pd.Series | None:
    return checked_labels_of_rounds(dates, _spare_columns(table, table.rows[0, used].tolist()), partial(_line, table))


def _opinion_game(
    table: Table, path: Path, truth: int, score: str | None, experts: Any, scale: float | None
) -> ExpertAdvice:
    dates = _dates(table, experts, table.rows[0, truth])
    rounds = _scored_rounds(table, truth)
    columns = _expert_columns(table, truth, experts, rounds)
    labels = _labels(table, dates, [*columns, truth])
    cells = _opinions(table, [*columns, truth], score, rounds)
    _require_somebody_awake(table, pd.isna(cells[:rounds, :-1]))
    spellings = pd.unique(table.rows[1 : 1 + rounds, truth])
    yes_or_no = cells.dtype != object and all(cell.casefold() in TRUTHS for cell in spellings)
    outcomes = cells[:, -1]
    if yes_or_no:
        outcomes = np.where(np.isnan(outcomes), None, outcomes == 1) if rounds < len(cells) else outcomes == 1
    names = table.rows[0, columns]
    game = ExpertAdvice(
        opinions=cells[:, :-1], outcomes=outcomes, score=score, experts=names, scale=scale, name=path.name
    )
    game = game.with_labels(labels)
    if yes_or_no and game.stated and game.stated.classes:
        words = {0.0: "no", 1.0: "yes"} | {TRUTHS[cell.casefold()]: cell for cell in spellings[::-1]}
        return game.with_classes([words.get(value, str(value)) for value in game.stated.classes])
    return game


def _scored_rounds(table: Table, truth: int) -> int:
    codes, spellings = pd.factorize(table.rows[1:, truth])
    blank = np.array([spelling.casefold() in BLANKS for spelling in spellings], bool)[codes]
    rounds = int((~blank).sum())
    if blank[: max(rounds, 1)].any():
        raise InputError(
            f"{table.place(blank.argmax() + 1, truth)}: the outcome is missing; fill it in, or delete the line, "
            "since only the last rounds may await theirs. If the newest is at the top, sort the table oldest first"
        )
    return rounds


def _require_somebody_awake(table: Table, blank: Any) -> None:
    if (silent := blank.all(axis=1)).any():
        raise InputError(f"line {table.lines[silent.argmax() + 1]}: every expert is blank; fill one in, or delete it")


def _outcome_column(table: Table, outcome: str | None) -> int | None:
    names = [plain_name(name) for name in table.rows[0]]
    wanted = plain_name("outcome" if outcome is None else outcome)
    if wanted not in names:
        if outcome is not None:
            raise unknown("outcome column", outcome, table.rows[0].tolist())
        return None
    if names.count(wanted) > 1:
        raise InputError(f"line {table.lines[0]} has two columns called {wanted!r}")
    if table.header is False or (table.labels and names[0] == wanted):
        option = "header=false" if table.header is False else "labels=true"
        raise InputError(f"{option} would hide the outcome's column, {wanted!r}; leave it out")
    return names.index(wanted)


def _loss_game(table: Table, path: Path, score: str | None, experts: Any, scale: float | None) -> ExpertAdvice:
    names = table.rows[0, 1:]
    headed = table.header or (table.header is None and any(names) and not any(map(is_number, names)))
    if experts is not None and not headed:
        raise InputError("experts names columns, so the table needs a header; add one, or :header=true if it has one")
    if headed:
        _dates(table, experts)
    try:
        if headed:
            columns = _expert_columns(table, None, experts, len(table.rows) - 1)
            _labels(table, None, columns)  # refuses a footer
            losses = _losses(table, columns)
            _require_somebody_awake(table, np.isnan(losses))
            labels = table.rows[0, columns]
        else:
            losses = read_grid(without_times(table), blanks=True)
            labels = losses.columns
        return ExpertAdvice(losses=np.asarray(losses), score=score, experts=labels, scale=scale, name=path.name)
    except InputError as error:
        raise InputError(f"{error}. If the table holds opinions, name the outcome's column with --outcome") from None


def _losses(table: Table, columns: list[int]) -> Any:
    try:
        return table.numbers(1, columns)
    except InputError:  # only now is it worth looking at every cell
        blank = np.isin(np.frompyfunc(str.casefold, 1, 1)(table.rows[1:]), list(BLANKS))
        table.rows[1:][blank] = "0"
        return np.where(blank[:, columns], np.nan, table.numbers(1, columns))


def _expert_columns(table: Table, truth: int | None, experts: Any, rounds: int) -> list[int]:
    """The experts among the columns of a table with a header, of which that many rounds are scored."""
    columns = [at for at in range(1 if table.labels else 0, len(table.columns)) if at != truth]
    if not columns or len(table.rows) < 2:
        raise InputError("the table needs a column for an expert, and a row for a round")
    names = table.rows[0, columns].tolist()
    if experts is not None:
        return [columns[at] for at in named_columns(names, np.atleast_1d(experts).tolist())]
    if len(names) > 1 and names[-1].lower() in TOTALS:
        raise InputError(f"column {table.columns[columns[-1]]} holds totals, not data; delete it, or rename it")
    if truth is None and table.labels is None and CORNER.fullmatch(names[0]):
        names[0] = "id"
    rows = table.rows[1 : 1 + min(rounds, sampled_rounds(len(names)))]
    codes, spellings = pd.factorize(rows.ravel())
    sample = np.fromiter(map(_rough_value, spellings), object)[codes].reshape(rows.shape)
    outcomes = None if truth is None else sample[:, truth]
    try:
        found = find_experts(names, sample[:, columns], outcomes, keep_first=table.labels is False and truth != 0)
    except InputError as error:
        hint = (
            "Give --experts a,b, or an option after the file's name, as in :experts=[a,b]; "
            ":labels=true leaves out the first column"
        )
        raise InputError(f"{error}. {hint}") from None
    return [columns[at] for at in found]


def _rough_value(cell: str) -> float | str | None:
    """Near enough to tell what a column is, before the file's decimal mark is known."""
    try:
        return float(cell)
    except ValueError:
        values = (spelt_number(cell, mark) for mark in ",.")
        word = None if cell.casefold() in BLANKS | DASHES else cell.casefold()
        return next((value for value in values if value is not None), word)


def _opinions(table: Table, columns: list[int], score: str | None, rounds: int) -> Any:
    """Numbers, with yes as 1 and no as 0; or else text, each word as it is first spelt. A blank is NaN or None."""
    codes, spellings = pd.factorize(table.rows[1:].take(columns, axis=1).ravel())
    codes = codes.reshape(-1, len(columns))
    words = ["" if word in BLANKS else word for word in map(str.casefold, spellings)]
    if dashes := [code for code, word in enumerate(words) if word in DASHES]:
        raise InputError(
            f"{_first_place(table, columns, codes == dashes[0])}: a dash could be a blank, a zero or a class; empty "
            "the cell or spell it out, or name the columns to use with :experts=[a,b]"
        )
    if set(words) <= {*TRUTHS, "0", "1", ""}:
        return np.array([TRUTHS.get(word, word or "nan") for word in words], float)[codes]
    numerals = [
        f"{TRUTHS[word]:g}" if word in TRUTHS else text if word else "0"
        for word, text in zip(words, spellings, strict=True)
    ]
    try:
        numbers = read_numbers(
            numerals,
            lambda code: _first_place(table, columns, codes == code),
            decimal=table.decimal,
            dots_may_group=table.separator == ";" and not table.decimal,
        )
        return np.where([bool(word) for word in words], numbers, np.nan)[codes]
    except InputError:
        outcomes_are_numbers = all(is_number(numerals[code]) for code in np.unique(codes[:rounds, -1]))
        amounts = outcomes_are_numbers and score != "zero-one" and any(map(is_number, words))
        if amounts or all(map(is_number, numerals)):
            raise
    first_spelt = dict(zip(words[::-1], spellings[::-1], strict=True)) | {"": None}
    return np.array([first_spelt[word] for word in words], object)[codes]


def _first_place(table: Table, columns: list[int], cells: Any) -> str:
    row, column = np.argwhere(cells)[0]
    return table.place(row + 1, columns[column])
