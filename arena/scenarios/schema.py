"""What a scenario file may say."""

import dataclasses
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pydantic

from arena.core.checks import choice, records
from arena.core.errors import InputError, unknown
from arena.engine.options import MatchOptions
from arena.formats.files import read_text
from arena.runs.options import OPTION_NAMES
from arena.tournaments.plan import OFFERED_OPTIONS

Described = str | dict[str, Any]  # a text form, or a table
OF_THE_GAME = ("events", "classes")
Count = int | float  # so that 1e6 may be written


class Scenario(pydantic.BaseModel, extra="forbid", strict=True, defer_build=True):
    kind: str = "play"
    title: str | None = None


def _with_options(names: Collection[str]) -> Any:
    """A scenario with those of `MatchOptions`' fields that have a default. Each kind has its own for `rounds`."""
    fields: dict[str, Any] = {
        field.name: (field.type, field.default)
        for field in dataclasses.fields(MatchOptions)
        if field.name in names and field.default is not dataclasses.MISSING
    }
    return pydantic.create_model("WithOptions", __base__=Scenario, **fields)


class Play(_with_options(OPTION_NAMES)):  # type: ignore[misc]
    game: Described | None = None
    agents: Described | list[Described] | None = None
    rounds: Count | None = None
    seed: int | None = None
    log: str | int = "auto"
    start: str | None = None
    log_links: bool | None = None
    target_gap: float | None = None
    quantiles: list[float] | None = None
    sweep: dict[str, list[Any]] = pydantic.Field(default_factory=dict)


class Tournament(_with_options(OFFERED_OPTIONS)):  # type: ignore[misc]
    games: list[Described]
    agents: list[Described]
    field: list[Described] = pydantic.Field(default_factory=list)
    rounds: Count = 1000
    repeats: Count = 5
    seed: int | None = None
    self_play: bool = False
    time_limit: float | None = None


class Solve(Scenario):
    game: Described
    gap: float | None = None
    day: int | None = None


class Flow(Scenario):
    network: Described
    problem: str | None = None
    epsilon: float = 0.05
    max_steps: Count | None = None


class Program(Scenario):
    file: str
    bound: float | None = None
    epsilon: float = 0.05
    max_steps: Count | None = None


KINDS: dict[str, type[Scenario]] = {"play": Play, "tournament": Tournament, "solve": Solve, "flow": Flow, "lp": Program}


def read_scenario(path: Path) -> Scenario:
    try:
        content = _lower_keys(tomllib.loads(read_text(path)))
    except (ValueError, RecursionError) as error:
        raise error if isinstance(error, InputError) else InputError(f"it is not valid TOML: {error}") from None
    kind = content.get("kind", "tournament" if "games" in content else "play")
    return validate(KINDS[choice("kind", kind, KINDS)], content)


def _lower_keys(content: dict[str, Any], only: Collection[str] | None = None) -> dict[str, Any]:
    """Keys may be in any case, and have hyphens. Node names and a sweep's own blanks are the user's, and are kept."""
    lowered = {}
    for key, value in content.items():
        plain = key.lower().replace("-", "_")
        name = plain if only is None or plain in only else key
        if name in lowered:
            raise InputError(f"the key {name!r} is given twice, in different spellings")
        inner = {"positions": (), "sweep": (*Play.model_fields, "seeds")}.get(name)
        if (
            name in OF_THE_GAME and isinstance(value, list) and only is None
        ):  # a table within one is by link, whose names are kept
            value = [{key.lower().replace("-", "_"): cell for key, cell in row.items()} for row in records(name, value)]
        lowered[name] = _lower_keys(value, inner) if isinstance(value, dict) else value
    return lowered


def validate(model: type[Scenario], content: dict[str, Any]) -> Scenario:
    for key in content:
        if key in OF_THE_GAME:
            raise InputError(f"{key} belong to the game; write them as [[game.{key}]], below a [game] table")
        if key not in model.model_fields:
            raise unknown("key", key, model.model_fields)
    try:
        return model.model_validate(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][: 2 if first["loc"][0] == "sweep" else 1]))
        fault = "is missing" if first["type"] == "missing" else f"is {first['input']!r:.60}; {first['msg'].lower()}"
        raise InputError(f"the key {key!r} {fault}") from None
