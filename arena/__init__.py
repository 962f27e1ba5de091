"""Learning agents that play repeated games.

Importing the package registers its environments. Everything else is imported when it is first used.
"""

import importlib
from typing import Any

import gymnasium
import pettingzoo

_EXPORTS = {
    "arena.envs.parallel": ("env", "parallel_env"),
    "arena.formats.grids": ("load_experts",),
    "arena.formats.load": ("load_game", "load_network"),
    "arena.games.experts": ("ExpertAdvice",),
    "arena.games.flow": ("FlowGame",),
    "arena.games.matrix": ("MatrixGame",),
    "arena.games.routes": ("RouteChoice", "Traffic"),
    "arena.networks.network": ("Network",),
    "arena.runs.evaluate": ("evaluate",),
    "arena.runs.play": ("play",),
    "arena.runs.recorder": ("record",),
    "arena.runs.run": ("Run",),
    "arena.scenario.running": ("run_scenario",),
    "arena.scenario.saved": ("load_run", "replay"),
    "arena.solvers.feasibility": ("feasible",),
    "arena.solvers.flows": ("concurrent_flow", "max_flow", "total_flow"),
    "arena.solvers.minmax": ("solve",),
    "arena.solvers.programs": ("maximize", "solve_program"),
    "arena.solvers.wardrop": ("price_of_anarchy", "wardrop"),
    "arena.tournaments.ratings": ("nash_average",),
    "arena.tournaments.running": ("tournament",),
    "arena_agents.core.errors": ("InputError",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__


def _register() -> None:
    games = {"matrix_game": "rps", "route_choice": "braess", "expert_advice": "experts", "flow_game": "flow"}
    for kind, game in games.items():
        for api, maker in ("parallel", "parallel_env"), ("aec", "env"):
            pettingzoo.register(api, f"arena/{kind}-v0", f"arena.envs.parallel:{maker}", kwargs={"game": game})
        gymnasium.register(
            f"arena/{kind.title().replace('_', '')}-v0",
            "arena.envs.single:SingleEnv",
            vector_entry_point="arena.envs.vector:VectorEnv",
            kwargs={"game": game},
        )


_register()
