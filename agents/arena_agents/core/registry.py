"""Agents by name: built in, from a plugin file, or from an installed package's entry point."""

import functools
import importlib.metadata
import importlib.util
import sys
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from arena_agents.core.agent import Agent
from arena_agents.core.errors import InputError, unknown
from arena_agents.core.text import build, canonical, parse
from arena_agents.policy import Policy

AgentLike = Agent | str | Mapping[str, Any] | Callable[[Any], Any]
AgentClass = TypeVar("AgentClass", bound=type[Agent])
REGISTRY: dict[str, type[Agent]] = {}


def register(agent: AgentClass) -> AgentClass:
    """Make a class available under its name, in commands, scenarios and saved runs. Works as a decorator."""
    taken = REGISTRY.get(canonical(agent.name), agent)
    if taken is not agent and taken.__module__ != agent.__module__:
        raise InputError(f"the agent name {agent.name!r} is taken; give {agent.__name__} another `name`")
    REGISTRY[canonical(agent.name)] = agent
    return agent


@functools.cache
def installed() -> dict[str, importlib.metadata.EntryPoint]:
    return {canonical(point.name): point for point in importlib.metadata.entry_points(group="arena.agents")}


def everyone() -> dict[str, type[Agent]]:
    """Every agent that has a name, the installed ones loaded."""
    return dict(sorted(({name: point.load() for name, point in installed().items()} | REGISTRY).items()))


def make_agent(agent: AgentLike) -> Agent:
    """An agent from itself, its text form, a policy, or a mapping of its parameters with its name under "agent"."""
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, str):
        name, arguments = parse(agent)
    elif isinstance(agent, Mapping) and isinstance(agent.get("agent"), str):
        name, arguments = parse(agent["agent"])
        arguments |= {key: value for key, value in agent.items() if key != "agent"}
    elif callable(agent) and not isinstance(agent, type):
        return Policy(agent)
    else:
        fix = "add () to make one" if isinstance(agent, type) else "give an Agent, a name or a policy function"
        raise InputError(f"{agent!r} is not an agent: {fix}")
    if name not in REGISTRY and name in installed():
        REGISTRY[name] = installed()[name].load()
    if name not in REGISTRY:
        raise InputError(f"{unknown('agent', name, [*REGISTRY, *installed()])} Load your own with --plugin FILE.py.")
    return build(name, REGISTRY[name], arguments)


def describe(agent: Agent) -> dict[str, Any]:
    """The mapping from which `make_agent` builds this agent again, if its class is registered."""
    return {"agent": type(agent).name, **agent.arguments()}


def load_plugin(path: str | Path) -> ModuleType:
    """Run a Python file and register the agent classes that it defines."""
    path = Path(path)
    name = f"plugin_{zlib.crc32(bytes(path.resolve())):x}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"{path}: a plugin must be an existing .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{path}: the plugin raised {type(error).__name__}: {error}") from error
    classes = [item for item in vars(module).values() if isinstance(item, type) and item.__module__ == name]
    if not [register(item) for item in classes if issubclass(item, Agent)]:
        raise InputError(f"{path}: the plugin defines no subclass of arena_agents.Agent")
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module
