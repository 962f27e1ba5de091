"""A Parallel environment whose seats act in turn."""

from collections.abc import Iterable

from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from arena.core.compiled import Singles
from arena.core.errors import InputError
from arena.engine.batch import not_running
from arena.envs.arguments import Info


class AECGameEnv(parallel_to_aec_wrapper):  # type: ignore[misc]
    """PettingZoo's conversion, for seats that all leave together. It refuses a call that is out of order."""

    agent_selection: str
    truncations: dict[str, bool]

    def __init__(self, parallel_env: ParallelEnv) -> None:
        super().__init__(parallel_env)
        self.agents: list[str] = []
        self._observations: dict[str, Singles] = {}
        names = self.possible_agents
        self._next_seat = dict(zip(names, [*names[1:], None], strict=True))

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        if not self._observations:
            raise not_running()
        turns: Iterable[str] = super().agent_iter(max_iter)
        return turns

    def observe(self, agent: str) -> Singles:
        if not self._observations:
            raise not_running()
        return self._observations[agent]

    def last(self, observe: bool = True) -> tuple[Singles | None, float, bool, bool, Info]:
        if not self.agents:
            raise not_running()
        name = self.agent_selection
        observation = self._observations[name] if observe else None
        return observation, self._cumulative_rewards[name], False, self.truncations[name], self.infos[name]

    def step(self, action: ArrayLike | None) -> None:
        if not self.agents:
            raise not_running()
        name = self.agent_selection
        if self.truncations[name]:
            if action is not None:
                raise InputError(f"the episode is over, so {name} must step with None; then call reset()")
            self._was_dead_step(None)
            return
        if action is None:
            raise InputError(f"{name} must give an action; None is only for when the episode is over")
        self._actions[name] = action
        first = self.agents[0]
        if following := self._next_seat[name]:
            if name == first:
                self.rewards = dict.fromkeys(self.agents, 0)
            self.agent_selection = following
            return
        self.agent_selection = first  # also if an action is refused, so that every seat can choose again
        self._observations, self.rewards, self.terminations, self.truncations, self.infos = self.env.step(self._actions)
        self._cumulative_rewards = self.rewards.copy()
