"""Learning agents that play repeated games.

Importing the package registers its environments. Everything else is imported when it is first used.
"""

import gymnasium
import lazy_loader
import pettingzoo

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _register() -> None:
    kinds = (
        ("matrix_game", 0, "rps"),
        ("normal_form", 0, "prisoners-dilemma"),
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
