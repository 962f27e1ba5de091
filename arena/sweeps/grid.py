"""From a sweep's lists to its cases, and to the order of its matches."""

import itertools
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from arena.agent.base import Agent
from arena.core.checks import within_limit
from arena.core.compiled import Ints
from arena.core.errors import ArgumentError, InputError, unknown
from arena.core.text import distinct
from arena.engine.game import Game
from arena.engine.options import MatchOptions
from arena.formats.load import load_game
from arena.runs.options import OPTION_NAMES, in_class_order, options_in
from arena.runs.starting import with_start
from arena.sweeps.filling import fill, make_lineup, members, recipe_of, texts_in
from arena.sweeps.plan import Case, Series
from arena.sweeps.values import (
    MAX_MATCHES,
    DescribedGame,
    is_list,
    labels_of,
    names_of,
    sameness,
    spelling,
    unique_seeds,
    unique_values,
)

OWN_KEYS = ("game", "agents", *OPTION_NAMES, "start", "seed", "log")
WITHIN_A_CASE = ("rounds", "seed")
OTHER_KEYWORDS = ("over", "quantiles", "target_gap", "title", "jobs", "scheduler", "out", "under", "progress")


class Grid:
    """Every combination of the `swept` lists, with the last key changing fastest. `fixed` has the other keys."""

    def __init__(self, fixed: Mapping[str, Any], swept: Mapping[str, Any]) -> None:
        for key in "game", "agents":
            if key not in fixed and key not in swept:
                raise InputError(f"the key {key!r} is missing")
        if any(map(is_list, members(fixed.get("agents")))):
            raise InputError('agents is one line-up; to sweep several, give over={"agents": [...]}')
        self.fixed = fixed
        self._swept = swept
        self.lists = {key: unique_values(key, values) for key, values in swept.items() if key != "seed"}
        self.seeds = unique_seeds(swept["seed"]) if "seed" in swept else None
        sizes = {key: len(values) for key, values in self.lists.items()}
        sizes["seed"] = 1 if self.seeds is None else len(self.seeds)
        within_limit("matches in a sweep", min(math.prod(sizes.values()), 10**19), MAX_MATCHES)
        self.sizes = {key: sizes[key] for key in swept if sizes[key] > 1}
        texts = set(texts_in([fixed, self.lists]))
        further = [key for key in self.lists if key not in OWN_KEYS]
        self.blanks = [key for key in further if any(f"{{{key}}}" in text for text in texts)]
        self.parameters = [key for key in further if key not in self.blanks]
        self._games: dict[Hashable, Game] = {}
        self._lineups: dict[Hashable, list[Agent]] = {}

    def series(self) -> list[Series]:
        """By case, and then by horizon. Where the seed is not swept, the seeds are still to be set."""
        seeds = np.zeros(1, np.int64) if self.seeds is None else self.seeds
        try:
            self._require_takers()
            made = list(self._cases())
        except InputError as error:
            self._explain_own_blank(error)
            raise
        names = distinct([case.name for case, _ in made])
        places = iter(self._places().reshape(-1, len(seeds)))
        series = []
        for name, (case, horizons) in zip(names, made, strict=True):
            named = case._replace(name=name)
            series += [Series(named, options, seeds, next(places)) for options in horizons]
        return series

    def require_seats(self, series: Sequence[Series]) -> None:
        """More agents than seats were most likely meant to be compared."""
        for case in (each.case for each in series if "agents" in self.fixed):
            if len(case.agents) > len(case.game.seats):
                raise InputError(
                    f"{len(case.agents)} agents were given, one for each seat, and {case.game.name} has only "
                    f'{len(case.game.seats):,}; to compare them, give over={{"agents": [...]}}'
                ) from None

    def _explain_own_blank(self, error: InputError) -> None:
        for key in OWN_KEYS:
            if f"{{{key}}}" in str(error) and any(f"{{{key}}}" in text for text in texts_in([self.fixed, self.lists])):
                raise InputError(
                    f"{key} belongs to the match, and fills no blank; give the blank another key, as in "
                    f"{{game_{key}}} with game_{key}=[...]"
                ) from None

    def _places(self) -> Ints:
        """Each match's place among the combinations, with the axes of the cases first."""
        keys = list(self.sizes)
        moved = [key for key in keys if key not in WITHIN_A_CASE] + [key for key in WITHIN_A_CASE if key in keys]
        places = np.arange(math.prod(self.sizes.values())).reshape(list(self.sizes.values()))
        return places.transpose([keys.index(key) for key in moved])

    def _cases(self) -> Iterator[tuple[Case, list[MatchOptions]]]:
        """Each with its options for every horizon."""
        lists = {key: values for key, values in self.lists.items() if key not in WITHIN_A_CASE}
        names = {key: names_of(key, values) for key, values in lists.items()}
        labels = {key: labels_of(values, names[key]) for key, values in lists.items()}
        for combination in itertools.product(*(range(len(values)) for values in lists.values())):
            at = dict(zip(lists, combination, strict=True))
            chosen = {key: lists[key][at[key]] for key in lists}
            blanks = {key: chosen[key] for key in self.blanks}
            own = fill({**self.fixed, **{key: chosen[key] for key in chosen if key in OWN_KEYS}}, blanks)
            game = self._game(own["game"], own.get("start"))
            own |= {key: in_class_order(game, own[key], key) for key in ("agents", "feedback") if key in own}
            agents = self._lineup(own["agents"], {key: chosen[key] for key in self.parameters})
            shown = self._shown_by(own["agents"], agents) if "agents" in lists else ()
            parts = [_part_of_name(key, names[key][at[key]], game, agents) for key in lists if key not in shown]
            case = Case(
                name=", ".join(parts) or _lineup_name(agents),
                game=game,
                agents=agents,
                log=own.get("log", "auto"),
                labels={key: labels[key][at[key]] for key in lists},
            )
            horizons = fill(self.lists.get("rounds", [own.get("rounds", game.default_rounds)]), blanks)
            yield case, [MatchOptions(**options_in(own | {"rounds": each})) for each in horizons]

    def _game(self, given: Any, start: Any = None) -> Game:
        key = sameness([given, start])
        if key not in self._games and start is not None:
            self._games[key] = with_start(self._game(given), start)
        elif key not in self._games:
            self._games[key] = given.build(given.description) if isinstance(given, DescribedGame) else load_game(given)
        return self._games[key]

    def _lineup(self, given: Any, parameters: dict[str, Any]) -> list[Agent]:
        key = sameness([given, parameters])
        if key not in self._lineups:
            try:
                self._lineups[key] = make_lineup(given, parameters)
            except InputError as error:
                self._explain_flat_list(error, given, parameters)
                raise
        return self._lineups[key]

    def _explain_flat_list(self, error: InputError, given: Any, parameters: dict[str, Any]) -> None:
        """The agents may refuse each value of a list because they want the list itself."""
        for key in parameters:
            values = list(self._swept[key])  # with its repeats
            if len(values) > 1 and not any(map(is_list, values)):
                try:
                    make_lineup(given, parameters | {key: values})
                except (InputError, TypeError):
                    continue
                whole = f"{key}=[{spelling(values):.60}]"
                raise InputError(
                    f"{error}. A sweep plays each value in turn, so give a list of lists: {whole}"
                ) from None

    def _shown_by(self, given: Any, agents: list[Agent]) -> set[str]:
        """The parameters that went to these agents, and stand in their names."""
        if not self.parameters:
            return set()
        pairs = {id(member): (member, agent) for member, agent in zip(members(given), agents, strict=True)}.values()
        shown = {key for member, agent in pairs for key in recipe_of(member).unset() if key in agent.arguments()}
        return shown.intersection(self.parameters)

    def _require_takers(self) -> None:
        """Refuse a further key that is neither a blank nor a parameter that some agent leaves unset."""
        left = list(self.parameters)
        unset: dict[str, None] = {}
        taken: set[str] = set()
        lineups = self.lists.get("agents", [self.fixed.get("agents")])
        for lineup, *values in itertools.product(lineups, *(self.lists[key] for key in self.blanks)):
            if not left:
                return
            for recipe in map(recipe_of, members(fill(lineup, dict(zip(self.blanks, values, strict=True))))):
                unset |= dict.fromkeys(recipe.unset())
                taken.update(recipe.parameters())
            left = [key for key in left if key not in unset]
        for key in left:
            if key in taken:
                raise InputError(f"{key} is swept, but every agent that takes it has its own; leave it out there")
            known = [name for name in (*OWN_KEYS, *unset, *OTHER_KEYWORDS) if name != key]
            raise ArgumentError(f"{unknown('sweep key', key, known)} Or write {{{key}}} where its values should go.")


def _lineup_name(agents: list[Agent]) -> str:
    return " v ".join(dict.fromkeys(map(str, {id(agent): agent for agent in agents}.values())))


def _part_of_name(key: str, name: str, game: Game, agents: list[Agent]) -> str:
    if key == "game":
        return game.name
    return _lineup_name(agents) if key == "agents" else f"{key}={name}"
