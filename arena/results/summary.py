"""The base of the models of what a result says in brief."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from arena.core.text import strict


def optional() -> Any:
    """A field that is left out of the dict while it is None."""
    return dataclasses.field(default=None, metadata={"optional": True})


def spliced() -> Any:
    """A field that holds a mapping or another summary, whose entries stand in its place in the dict."""
    return dataclasses.field(default_factory=dict, metadata={"spliced": True})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Summary:
    """Each kind of result has one subclass, made in one place. The order of its fields is that of the dict."""

    def as_dict(self) -> dict[str, Any]:
        """In plain JSON types."""
        entries: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.metadata.get("spliced"):
                entries |= value if isinstance(value, Mapping) else value.as_dict()
            elif value is not None or not field.metadata.get("optional"):
                entries[field.name] = value
        return dict(strict(entries))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Titled(Summary):
    """Any other summary, under a title that takes the place of its own name."""

    name: str
    rest: Mapping[str, Any] = spliced()
