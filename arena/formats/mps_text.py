"""What the text of an MPS or LP file says, and HiGHS's reader passes over in silence."""

import re

from arena.core.errors import InputError
from arena.formats.files import line_of

_FLAGS = re.IGNORECASE | re.MULTILINE
_SENSE = re.compile(r"^[ \t]*OBJSEN[SC]E?\b[ \t:]*(?:\n(?:\*.*)?[ \t]*)*(\S*)[ \t]*$", _FLAGS)
_SENSE_COMMENT = re.compile(r"^\*[ \t]*(?:OBJ)?SENSE[ \t:=]+(M(?:AX|IN)\w*)[ \t]*$", _FLAGS)  # as PuLP writes it
_OBJECTIVE_NAME = re.compile(r"^[ \t]*OBJNAME\s+(\S.*?)[ \t]*$", _FLAGS)


def take_header(text: str) -> tuple[str, bool]:
    """An MPS file with its sense, its objective's name and its `$` comments blanked, and whether it maximises."""
    senses = set()
    for found in [*_SENSE.finditer(text), *_SENSE_COMMENT.finditer(text)]:
        if not re.fullmatch(r"m(ax|in)(imi[sz]e|imum)?", found[1].lower()):
            raise InputError(f"line {line_of(text, found.start())}: the sense must be MAX or MIN, not {found[1]!r:.40}")
        senses.add(found[1][:3].upper())
    if len(senses) > 1:
        raise InputError("it says both to maximise and to minimise; keep one OBJSENSE or *SENSE line")
    if named := _OBJECTIVE_NAME.search(text):
        first = re.search(r"^[ \t]*N[ \t]+(\S.*?)[ \t]*$", text, _FLAGS)
        if not first or first[1] != named[1]:
            raise InputError(f"OBJNAME is {named[1]!r:.40}, but the objective is the first N row; list that row first")
    for pattern in _SENSE, _OBJECTIVE_NAME:
        text = pattern.sub(lambda found: "\n" * found[0].count("\n"), text)
    if rows := re.search(r"^[ \t]*ROWS[ \t]*$", text, _FLAGS):
        stray = re.search(r"^[ \t]*(?!NAME|\*)(\S.*)", text[: rows.start()], _FLAGS)
        if stray:
            raise InputError(
                f"line {line_of(text, stray.start())}: {stray[1]!r:.40} stands before ROWS, where only NAME, "
                "OBJSENSE, OBJNAME and comments that begin with * belong"
            )
    return re.sub(r" \$( .*|$)", "", text, flags=re.MULTILINE), "MAX" in senses


def require_single_sets(text: str) -> None:
    """An MPS file may hold alternative sets of limits, of which some solvers take the first, and HiGHS takes all."""
    parts = re.split(r"\n(RHS|RANGES|BOUNDS|ENDATA)[ \t]*(?=\n|$)", text, flags=re.IGNORECASE)
    for section, body in zip(map(str.upper, parts[1::2]), parts[2::2], strict=True):
        lines = [line.split() for line in body.split("\n") if line.strip() and line[0] != "*"]
        if section == "BOUNDS":
            names = {words[1] for words in lines if len(words) == (3 if words[0] in ("FR", "MI", "PL") else 4)}
        else:
            names = {words[0] for words in lines if len(words) in (3, 5)}
        if len(names) > 1 and section != "ENDATA":
            raise InputError(
                f"{section} has several sets, {', '.join(sorted(names)):.60}; keep one, or give them the same name"
            )


def require_used(text: str, variable: str) -> None:
    """HiGHS makes a new variable of a name that it first meets among the bounds, so the one meant gets no bound."""
    bounds = re.search(r"^[ \t]*BOUNDS?[ \t]*$", text, _FLAGS)
    name = rf"(?:^|[\s+\-*:])[\d.]*(?:[eE][+-]?\d+)?{re.escape(variable)}(?![^\s+\-<>=\\])"
    if bounds and not re.search(name, text[: bounds.start()]):
        raise InputError(f"{variable!r} has a bound, but is in no row and not in the objective; respell or remove it")


def require_no_arithmetic(variables: list[str]) -> None:
    """In an LP file, brackets and slashes are letters, so `2(x + y)` and `y/2` would name new variables."""
    for name in variables:
        if name.count("(") != name.count(")") or re.search(r"^[(/]|/[\d.]*$", name):
            raise InputError(
                f"{name!r:.40} would be read as a variable's name; multiply brackets out, and write y/2 as 0.5 y"
            )
