"""Learning agents that play repeated games.

Importing the package registers its environments. Everything else is imported when it is first used.
"""

import importlib
import re
from pathlib import Path
from typing import Any

import gymnasium
import pettingzoo

_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_HOMES = {name: module for module, name in re.findall(r"^from (\S+) import (\w+)", _STUB, re.MULTILINE)}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__


def _register() -> None:
    kinds = (
        ("matrix_game", 0, "rps"),
        ("route_choice", 1, "braess"),
        ("expert_advice", 0, "experts"),
        ("flow_game", 0, "flow"),
    )
    for kind, version, game in kinds:
        for api, maker in ("parallel", "parallel_env"), ("aec", "env"):
            pettingzoo.register(api, f"arena/{kind}-v{version}", f"arena.envs.parallel:{maker}", kwargs={"game": game})
        gymnasium.register(
            f"arena/{kind.title().replace('_', '')}-v{version}",
            "arena.envs.single:SingleEnv",
            vector_entry_point="arena.envs.vector:VectorEnv",
            kwargs={"game": game},
        )


_register()
