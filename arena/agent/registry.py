"""Agents by name, and from any form in which users give them."""

import importlib.util
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from arena.agent.base import Agent
from arena.agent.policy import Policy
from arena.core.errors import InputError
from arena.core.frozen import Frozen
from arena.core.registry import Registry
from arena.core.text import build, canonical, parse

AgentLike = Agent | str | Mapping[str, Any] | Callable[[Any], Any]
AgentClass = TypeVar("AgentClass", bound=type[Agent])
REGISTRY = Registry[type[Agent]]("agent", "arena_agents", "arena.agents")


def register(agent: AgentClass) -> AgentClass:
    """Make a class available under its name, in commands, scenarios and saved runs. Works as a decorator."""
    name = canonical(agent.name)
    importlib.import_module(REGISTRY.built_in)
    if REGISTRY.get(name, agent).__module__ != agent.__module__:
        raise InputError(f"the agent name {agent.name!r} is taken; give {agent.__name__} another `name`")
    REGISTRY[name] = agent
    return agent


def register_agents(module: ModuleType) -> list[type[Agent]]:
    """Register the agents that a module defines, or gathers from its own submodules."""
    return [register(item) for item in _own_classes(module) if issubclass(item, Agent)]


def _own_classes(module: ModuleType) -> list[type]:
    classes = (item for item in vars(module).values() if isinstance(item, type))
    return [item for item in classes if f"{item.__module__}.".startswith(f"{module.__name__}.")]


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
    return build(name, REGISTRY.find(name), arguments)


def make_agents(agents: AgentLike | Sequence[AgentLike]) -> list[Agent]:
    """A list from one agent or several. Equal texts give one object, which keeps a large crowd quick to seat."""
    listed = agents if isinstance(agents, Sequence) and not isinstance(agents, str | Mapping) else [agents]
    texts = {text: make_agent(text) for text in dict.fromkeys(agent for agent in listed if isinstance(agent, str))}
    return [texts[agent] if isinstance(agent, str) else make_agent(agent) for agent in listed]


def describe(agent: Agent) -> dict[str, Any]:
    """The mapping from which `make_agent` builds this agent again, if its class is registered."""
    return {"agent": type(agent).name, **agent.arguments()}


def load_plugin(path: str | Path) -> ModuleType:
    """Run a Python file and register the agents that it defines. Its games register themselves."""
    path = Path(path)
    name = f"plugin_{zlib.crc32(bytes(path.resolve())):x}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"{path}: a plugin must be an existing .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Python's own bytecode cache misses an edit that keeps the file's size and comes within a second.
        exec(compile(path.read_bytes(), str(path.resolve()), "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path}: the plugin raised {type(error).__name__}: {error}") from error
    has_game = any(issubclass(item, Frozen) for item in _own_classes(module))
    if not register_agents(module) and not has_game:
        raise InputError(f"{path}: the plugin defines no subclass of arena_agents.Agent or of arena.Game")
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module
