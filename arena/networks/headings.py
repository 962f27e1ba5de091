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
TOTALS = {"total", "totals", "grand total", "sum", "subtotal"}
# These two match a heading's last word.
REMARK = re.compile(
    r"(link|edge|node|object|osm|way|row|trip|zone|f|g|uu)?ids?|key|index|idx|unnamed|ref"
    r"|(name|label|note|comment|remark)s?|description|source|geometry|geom|wkt"
)
CATEGORY = re.compile(
    r"no|nr|number|code|node|link|edge|arc|row|type|class|category|street|road|highway|district|zip|postcode"
    r"|x|y|lat|latitude|lon|lng|longitude|pos|coords|coordinates|colou?r|date|created|updated"
)

# Headings that are taken for a row's two ends only as a pair, and only where no standard name gives them.
STARTS_AND_ENDS = (
    "from to, init term, origin destination, origin dest, orig dest, source target, source destination, src dst, "
    "src dest, start end, o d, a b, i j, u v, 1 2"
)
END_FORMS = ("{}nodeid", "{}node", "node{}", "{}zoneid", "{}zone", "{}taz", "{}id", "{}")
OTHER_ENDS = [
    (form.format(start), form.format(end))
    for form in END_FORMS
    for start, end in map(str.split, STARTS_AND_ENDS.split(","))
    if not form.format(start).isdecimal()
]
OTHER_DEMANDS = ("total", "count", "value", "vehicles", "odflow", "numtrips", "ntrips")  # likewise a last resort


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
        self.joined = self.name.replace("_", "")
        self.words = [word.lower() for word in WORD.findall(stem)]
        self.unit = units[0]
        self.per = next((unit for unit in units[1:] if unit in UNITS), "")

    def meaning(self, standard: Mapping[str, str]) -> str | None:
        return next((name for alias, name in standard.items() if alias.replace("_", "") == self.joined), None)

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


def meanings(headings: Sequence[Heading], standard: Mapping[str, str]) -> list[str | None]:
    """Each heading's standard name, or None. `a` and `b` are a row's ends if nothing else is."""
    found = [heading.meaning(standard) for heading in headings]
    position = {heading.joined: at for at, heading in enumerate(headings)}
    ends = (standard["from"], standard["to"])
    if not set(ends) <= set(found):
        pair = next((pair for pair in OTHER_ENDS if set(pair) <= position.keys()), ())
        for name, end in zip(pair, ends, strict=False):
            found[position[name]] = end
    if "demand" in standard and "demand" not in found:
        candidates = [position[name] for name in OTHER_DEMANDS if name in position]
        if len(candidates) == 1:
            found[candidates[0]] = "demand"
    return found


def is_named(heading: Heading, names: Iterable[str]) -> bool:
    """Whether one of the names is this heading, with its unit or without."""
    spellings = (heading.name, plain_name(heading.text), plain_name(heading.as_option()))
    return any(plain_name(name) in spellings for name in names)


def read_names(option: str, names: Any) -> list[str]:
    """An option that is one name or a list of them."""
    if not isinstance(names, Iterable):
        raise InputError(f"{option} must be a list of names, not {names!r}")
    return [names] if isinstance(names, str) else list(map(str, names))


def read_pairs(option: str, pairs: Any) -> dict[str, Any]:
    """An option that is a mapping. After a file's name, one is written [key=value,key=value]."""
    if isinstance(pairs, Mapping):
        return {str(key): value for key, value in pairs.items()}
    items = [pairs] if isinstance(pairs, str) else pairs
    if not isinstance(items, list | tuple) or not all("=" in str(item) for item in items):
        raise InputError(f"{option} must be a mapping, or after a file's name [key=value,key=value], not {pairs!r:.60}")
    return {key.strip(): value.strip() for key, _, value in (str(item).rpartition("=") for item in items)}


def choose_columns(
    labels: Sequence[Any], standard: Mapping[str, str], columns: Any, ignore: Sequence[str]
) -> dict[int, Heading]:
    """The headings to read, by position. A column that `columns` renames takes the place of any with that meaning."""
    headings = {at: Heading(str(label)) for at, label in enumerate(labels)}
    headings = {at: heading for at, heading in headings.items() if not is_named(heading, ignore)}
    # Beside a GMNS network, these two say that trips are between nodes, and not between zones.
    standard = {**standard, "o_node_id": standard["from"], "d_node_id": standard["to"]}
    renamed = {}
    for old, new in read_pairs("columns", columns).items():
        found = [at for at, heading in headings.items() if is_named(heading, [old])]
        if not found:
            order = "columns maps each of the table's own headings to a standard name"
            raise InputError(f"{order}: {unknown('column', old, [heading.text for heading in headings.values()])}")
        if not Heading(str(new)).meaning(standard):
            raise unknown("standard name", new, dict.fromkeys(standard.values()))
        for at in found:
            unit = WITH_UNIT.fullmatch(headings[at].text.strip())
            renamed[at] = Heading(f"{new} ({unit[2]})" if unit and not Heading(str(new)).unit else str(new))
    taken = {heading.meaning(standard) for heading in renamed.values()}
    return {
        at: renamed.get(at, heading)
        for at, heading in headings.items()
        if at in renamed or not taken or heading.meaning(standard) not in taken
    }


def read_ignore(ignore: Any, labels: Iterable[Any]) -> list[str]:
    """The names in an `ignore` option, each of which must be among these columns."""
    names = read_names("ignore", ignore)
    headings = [Heading(str(label)) for label in labels] if names else []
    for name in names:
        if not any(is_named(heading, [name]) for heading in headings):
            raise unknown("column to ignore", name, [heading.text for heading in headings])
    return names
