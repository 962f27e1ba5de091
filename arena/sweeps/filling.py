"""Where the values of a sweep's further keys go: into `{key}` blanks, or into the agents' parameters."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from arena.agent.base import Agent
from arena.agent.registry import REGISTRY, make_agent, make_agents
from arena.core.text import build, parameters_of, parse
from arena.sweeps.values import DescribedGame, is_list, spelling


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, DescribedGame):
        yield from texts_in(value.description)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(item)


def fill(value: Any, blanks: Mapping[str, Any]) -> Any:
    """A text that is nothing but a blank becomes the value itself."""
    if not blanks:
        return value
    if isinstance(value, DescribedGame):
        return dataclasses.replace(value, description=fill(value.description, blanks))
    if isinstance(value, Mapping):
        return {key: fill(item, blanks) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(fill(item, blanks) for item in value)
    for key, item in blanks.items() if isinstance(value, str) else ():
        if value == f"{{{key}}}":
            return item
        if f"{{{key}}}" in value:
            value = value.replace(f"{{{key}}}", spelling(item))
    return value


class Recipe(NamedTuple):
    """An agent's class, with the arguments that it has been given so far."""

    kind: type[Agent]
    positional: tuple[Any, ...]
    named: dict[str, Any]

    def parameters(self) -> list[str]:
        listed = parameters_of(self.kind)  # type: ignore[arg-type]
        return [each.name for each in listed if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]

    def unset(self) -> list[str]:
        return [name for name in self.parameters()[len(self.positional) :] if name not in self.named]


def recipe_of(agent: Any) -> Recipe:
    if isinstance(agent, type) and issubclass(agent, Agent):
        return Recipe(agent, (), {})
    table = {"agent": agent} if isinstance(agent, str) else agent
    if isinstance(table, Mapping) and isinstance(table.get("agent"), str):
        name, named = parse(table["agent"])
        return Recipe(REGISTRY.find(name), (), named | {key: table[key] for key in table if key != "agent"})
    made = make_agent(agent)
    return Recipe(type(made), *made._given)


def members(lineup: Any) -> list[Any]:
    if isinstance(lineup, Mapping) and lineup and "agent" not in lineup:  # by class
        return list(lineup.values())
    return list(lineup) if is_list(lineup) else [lineup]


def make_lineup(lineup: Any, parameters: Mapping[str, Any]) -> list[Agent]:
    """Each parameter goes to every agent that has it and leaves it unset."""
    agents = list(lineup) if is_list(lineup) else [lineup]
    given = {id(agent): agent for agent in agents}  # a crowd may name one agent a thousand times
    made = {key: _with_parameters(agent, parameters) for key, agent in given.items()}
    return make_agents([made[id(agent)] for agent in agents])


def _with_parameters(agent: Any, parameters: Mapping[str, Any]) -> Any:
    is_class = isinstance(agent, type)
    if not parameters and not is_class:
        return agent
    recipe = recipe_of(agent)
    taken = {name: parameters[name] for name in recipe.unset() if name in parameters}
    if not taken and not is_class:
        return agent
    if recipe.positional:
        return recipe.kind(*recipe.positional, **recipe.named, **taken)
    return build(recipe.kind.name, recipe.kind, recipe.named | taken)
