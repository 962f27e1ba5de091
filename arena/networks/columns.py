"""The columns of a table of links or trips. Each is used, or cannot change the answer, or is refused by name."""

import datetime
import difflib
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arena.core.compiled import Floats
from arena.core.errors import InputError
from arena.networks.headings import Heading, is_named, meanings

TRUE = {"1", "true", "t", "yes", "y"}
FALSE = {"0", "false", "f", "no", "n"}
QUANTITY = re.compile(
    r"[-+(\[$€£¥' ]*(inf|[.,]?\d[\d.,' ]*(e[-+]?\d+|/\d+)?)[)\]%$€£¥]?( ?(s|min|h|m|km)| [a-z/]{1,7})?"
    r"|(\d+ days?,? )?\d+:\d\d[:.\d]*"
    r"|true|false|yes|no"
)
SAMPLE = 1000  # cells enough to tell a column of quantities from one of words


class FileNotes(NamedTuple):
    """What a file's reader leaves in its table's `attrs`, so that a refusal can say what to write."""

    name: str = ""
    ignore: Sequence[str] = ()
    time_fault: str = ""
    read: Collection[str] = ()  # columns that the reader has already taken into account
    is_road_map: bool = False  # its capacities are in vehicles, so no trip of 1 is assumed
    mapping_option: str = "columns"  # what renames a column, after `name`

    def attach(self, table: pd.DataFrame) -> None:
        table.attrs["arena"] = self


class Column(NamedTuple):
    heading: Heading
    values: pd.Series

    def __str__(self) -> str:
        return repr(self.heading.text)

    def holds_only(self, spellings: Collection[str]) -> bool:
        """Whether each cell is blank or one of these, where 1.0 is 1 and case is nothing."""
        filled = self.values.dropna()
        cells = (filled.astype(str) if filled.dtype == object else filled).unique()
        return all(re.sub(r"[.,]0+$", "", str(cell).strip().lower()) in spellings for cell in cells)

    def is_zero(self) -> bool:
        return self.holds_only(FALSE)

    def varies(self) -> bool:
        cells = self.values.astype(str).unique()
        return len({unicodedata.normalize("NFKC", str(cell)).casefold() for cell in cells}) > 1

    def holds_quantities(self) -> bool:
        """Numbers, durations or truth values, even if they are written as text."""
        cells = [str(cell).strip().lower() for cell in self.values.dropna().iloc[:SAMPLE]]
        return 2 * sum(QUANTITY.fullmatch(cell) is not None for cell in cells) >= max(len(cells), 1)

    def cell_types(self) -> set[type]:
        filled = self.values.dropna()
        is_uniform = filled.dtype.kind in "biufmM"
        return set(map(type, filled.iloc[:1] if is_uniform else filled.to_numpy(object)))

    def holds_durations(self) -> bool:
        return any(map(_is_duration, self.cell_types()))


class Doubt(NamedTuple):
    """Why a column that is not used could change the answer."""

    column: Column
    reason: str
    only_times: bool = False


class Columns:
    """A table's columns by their standard names, less those to `ignore`."""

    def __init__(self, table: pd.DataFrame, standard: Mapping[str, str], ignore: Sequence[str]) -> None:
        self.size = len(table)
        self.standard = standard
        self.place: Callable[[int], str] = lambda row: f"row {row + 1}"
        self.known: dict[str, list[Column]] = {}
        self.others: list[Column] = []
        self.file: FileNotes = table.attrs.get("arena", FileNotes())
        self._ignore = list(dict.fromkeys([*self.file.ignore, *ignore]))
        self._headings = [Heading(str(label)) for label in table.columns]
        kept = {
            at: heading
            for at, heading in enumerate(self._headings)
            if not is_named(heading, ignore) and heading.text not in self.file.read
        }
        for (at, heading), name in zip(kept.items(), meanings(list(kept.values()), standard), strict=True):
            column = Column(heading, table.iloc[:, at].reset_index(drop=True))
            if name:
                self.known.setdefault(name, []).append(column)
            else:
                self.others.append(column)
        for name, columns in self.known.items():
            columns.sort(key=lambda column: column.heading.name != name)

    def named(self, *names: str) -> list[Column]:
        """The columns that give any of these attributes. A standard name comes before its aliases."""
        return [column for name in names for column in self.known.get(name, ())]

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.known:
                listing = ", ".join(repr(heading.text) for heading in self._headings)
                fix = how_to_map(name, self.file, is_trips="demand" in self.standard)
                raise InputError(f"there is no column {name!r}; the columns are {listing:.400}. {fix}")

    def refusal(self, fault: str, columns: Iterable[Column]) -> InputError:
        """The fault, and the option that leaves these columns out."""
        headings = [column.heading for column in columns]
        if self.file.name:
            names = [*self._ignore, *(heading.as_option() for heading in headings)]
            option = f"{self.file.name}:ignore=[{','.join(names)}]"
        else:
            names = [*self._ignore, *(heading.text for heading in headings)]
            taker = f"Network(...) or {'with_trips' if 'demand' in self.standard else 'load_network'}(...)"
            option = f"ignore={json.dumps(names, ensure_ascii=False)} in {taker}"
        return InputError(f"{fault}. To leave out {' and '.join(repr(each.text) for each in headings)}, write {option}")

    def refuse_doubts(self, doubts: Sequence[Doubt]) -> None:
        if doubts:
            faults = ". Also, ".join(f"column {doubt.column} {doubt.reason}" for doubt in doubts)
            raise self.refusal(faults, [doubt.column for doubt in doubts])

    def refuse_rows(self, bad: Any, fault: str, columns: Sequence[Column] = ()) -> None:
        if bad.any():
            fault = f"{self.place(int(np.argmax(bad)))} {fault}"
            raise self.refusal(fault, columns) if columns else InputError(fault)

    def doubt_unknown(self, column: Column) -> str | None:
        """Why a column that no rule knows cannot be left out, if it cannot."""
        if column.heading.describes() or not column.holds_quantities():
            return None
        if column.is_zero() and column.values.notna().all():
            return None
        near = difflib.get_close_matches(column.heading.name, self.standard, 1, 0.75)
        if near and near[0] != column.heading.name:
            return f"is unknown. Did you mean {near[0]!r}? If so, rename it"
        return "is unknown, and its values could change the answer; if they should, give it a standard name"

    def ends(self, start: str, end: str) -> tuple[pd.Series, pd.Series]:
        """The two columns of nodes. Beside `from`, an alias that holds no node, as a `source` of data, is not one."""
        self.require(start, end)
        leading = [self.known[start][0].values, self.known[end][0].values]
        found = []
        for name, nodes in zip((start, end), leading, strict=True):
            first, *aliases = self.known[name]
            for alias in aliases:
                is_settled = first.heading.name == name and nodes.notna().all()
                if is_settled and not alias.values.isin(pd.concat(leading)).any():
                    self.others.append(alias)
                    continue
                both = nodes.notna() & alias.values.notna()
                differs = nodes[both].astype(object) != alias.values[both].astype(object)
                clash = differs.reindex(nodes.index, fill_value=False)
                self.refuse_rows(clash, f"has one node in {first} and another in {alias}", [alias])
                nodes = nodes.astype(object).where(nodes.notna(), alias.values)
            found.append(nodes)
        return found[0], found[1]

    def numbers(self, columns: Sequence[Column], *, infinite: bool = False, durations: bool = False) -> Floats:
        """The one value that these columns give each row, or NaN. Durations become minutes."""
        read = [(column, self._numbers(column, infinite, durations)) for column in columns]
        for (first, ours), (second, theirs) in itertools.combinations(read, 2):
            clash = disagree(ours, theirs)
            if clash.any():
                row = np.argmax(clash)
                fault = f"has {ours[row]:g} in {first} and {theirs[row]:g} in {second}, and only one can be used"
                self.refuse_rows(clash, fault, [second])
        return first_given(*(values for _, values in read)) if read else np.full(self.size, np.nan)

    def _numbers(self, column: Column, infinite: bool, durations: bool) -> Floats:
        name = column.heading.text
        filled = column.values.notna().to_numpy()
        types = column.cell_types()
        if durations and any(map(_is_duration, types)):
            if not all(map(_is_duration, types)):
                raise InputError(f"column {column} mixes durations with plain numbers; give all in one form")
            parsed = pd.to_timedelta(column.values.where(filled, None)) / pd.Timedelta(minutes=1)
        else:
            # pandas would turn each of these into a number, such as a count of nanoseconds.
            for what, kinds in NOT_NUMBERS.items():
                if any(issubclass(kind, kinds) for kind in types):
                    raise self.refusal(f"column {column} holds {what}, where numbers are needed", [column])
            parsed = pd.to_numeric(column.values, errors="coerce")
        values: Floats = parsed.to_numpy(np.float64, copy=True, na_value=np.nan)  # never a view of the user's table
        faults = {
            f"a {name} that is not a number": np.isnan(values) & filled,
            f"a negative {name}": values < 0,
            f"a {name} above 1e100": (values > 1e100) & ~(infinite & np.isinf(values)),
        }
        for fault, bad in faults.items():
            if bad.any():
                self.refuse_rows(bad, f"has {fault}: {column.values[bad].tolist()[0]!r:.60}")
        return values


DURATIONS = (datetime.timedelta, np.timedelta64)
NOT_NUMBERS: dict[str, tuple[type, ...]] = {
    "dates or times of day": (datetime.date, datetime.time, np.datetime64, pd.Period),
    "durations": DURATIONS,
    "true or false": (bool, np.bool_),
}


def how_to_map(name: str, file: FileNotes, is_trips: bool) -> str:
    """The option that gives a column this standard name."""
    keyword = "trip_columns" if is_trips else "columns"
    option = f'{keyword}={{"HEADING": "{name}"}} in load_network(...)'
    if file.name:
        option = f"{file.name}:{file.mapping_option}=[HEADING={name}]"
    return f"If another heading means {name!r}, write {option}"


def _is_duration(kind: type) -> bool:
    return issubclass(kind, DURATIONS)


def disagree(ours: Floats, theirs: Floats) -> Any:
    """Where both are given, and differ by more than single precision's rounding."""
    return ~np.isclose(ours, theirs, rtol=1e-6, atol=0) & ~np.isnan(ours) & ~np.isnan(theirs)


def first_given(first: Floats, *others: Floats | float) -> Floats:
    for other in others:
        first = np.where(np.isnan(first), other, first)
    return first
