"""What a column's heading says: its name however it is spelt, its unit, and whether it only describes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from arena.core.errors import InputError, unknown

WITH_UNIT = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
UNITS = {
    "s": ("sec", "secs", "second", "seconds"),
    "min": ("mins", "minute", "minutes"),
    "h": ("hr", "hrs", "hour", "hours"),
    "day": ("d", "days"),
}
# These two match a heading's last word.
REMARK = re.compile(
    r"(link|edge|node|object|osm|way|row|trip|zone|f|g|uu)?ids?|key|index|idx|unnamed|ref"
    r"|(name|label|note|comment|remark)s?|description|source|geometry|geom|wkt"
)
CATEGORY = re.compile(
    r"no|nr|number|code|node|link|edge|arc|row|type|class|category|street|road|highway|district|zip|postcode"
    r"|x|y|lat|latitude|lon|lng|longitude|pos|coords|coordinates|colou?r|date|created|updated"
)


def plain_name(name: object) -> str:
    return "_".join(str(name).lower().replace("-", " ").split())


def with_aliases(attributes: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Each spelling's standard name."""
    return {alias: name for name, aliases in attributes.items() for alias in (name, *aliases)}


class Heading:
    """`Free-flow time (min)` has the name `free_flow_time` and the unit `min`; in `veh/h`, `per` is `h`."""

    def __init__(self, text: str) -> None:
        found = WITH_UNIT.fullmatch(unicodedata.normalize("NFKC", text).strip())
        stem, bracketed = found.groups() if found else (text, "")
        units = [part.strip(" .") for part in re.split(r"/|\bper\b", bracketed.lower())]
        units = [with_aliases(UNITS).get(unit, unit) for unit in units]
        self.text = text
        self.name = plain_name(stem)
        self.words = [word.lower() for word in WORD.findall(stem)]
        self.unit = units[0]
        self.per = next((unit for unit in units[1:] if unit in UNITS), "")

    def meaning(self, standard: Mapping[str, str]) -> str | None:
        joined = self.name.replace("_", "")
        return next((name for alias, name in standard.items() if alias.replace("_", "") == joined), None)

    def mentions(self, pattern: str) -> bool:
        """Whether any run of whole words matches, with `_` between them."""
        return re.search(rf"(^|_)({pattern})(_|$)", "_".join(self.words)) is not None

    def is_remark(self) -> bool:
        """An id, a name or a note, which says nothing of its subject: `toll_id` is no toll."""
        return self.text.strip() in ("", "#") or self._ends_in(REMARK)

    def describes(self) -> bool:
        return self.is_remark() or self._ends_in(CATEGORY)

    def _ends_in(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.words and pattern.fullmatch(self.words[-1]))

    def as_option(self) -> str:
        """As it can be written in a list after a file's name, where commas and square brackets have a meaning."""
        return self.text.replace("[", "(").replace("]", ")").replace(",", " ")


def is_named(heading: Heading, names: Iterable[str]) -> bool:
    """Whether one of the names is this heading, with its unit or without."""
    spellings = (heading.name, plain_name(heading.text), plain_name(heading.as_option()))
    return any(plain_name(name) in spellings for name in names)


def read_ignore(ignore: Any, labels: Iterable[Any]) -> list[str]:
    """The names in an `ignore` option, each of which must be among these columns."""
    if isinstance(ignore, str):
        ignore = [ignore]
    if not isinstance(ignore, Iterable):
        raise InputError(f"ignore must be a list of column names, not {ignore!r}")
    names = list(map(str, ignore))
    headings = [Heading(str(label)) for label in labels] if names else []
    for name in names:
        if not any(is_named(heading, [name]) for heading in headings):
            raise unknown("column to ignore", name, [heading.text for heading in headings])
    return names
