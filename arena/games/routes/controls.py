"""Adding events to a crowd's match while it is played."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.engine.game import Game
from arena.engine.stage import Stage
from arena.games.routes.base import RouteChoice
from arena.games.routes.crowd_setup import bind_kernels
from arena.games.routes.planning import require_open_routes
from arena.networks.events import Changes
from arena.networks.timeline import Timeline


class CrowdControls:
    """The kernel gets only the events that can still matter, so a controller's last change is as quick as its first."""

    def __init__(self, game: RouteChoice, timeline: Timeline, stage: Stage) -> None:
        self._game = game
        self._stage = stage
        self._current = timeline
        self._spent: list[Changes] = []

    def add(self, event: Mapping[str, object]) -> None:
        stage = self._stage
        tomorrow = stage.state.round + 1
        timeline = self._current.adding({**event, "day": tomorrow})
        if event.get("closed") is not None and stage.layout.plan.keeping:
            require_open_routes(self._game, self._whole(timeline), stage.layout.plan)
        self._current, spent = timeline.from_day(tomorrow)
        self._spent.append(spent)
        roads: Any = stage.state.rules
        self._current.write_into(roads.conditions)
        bind_kernels(timeline, stage, roads, not self._game.splits)
        stage.state.next_change = tomorrow

    def _whole(self, current: Timeline) -> Timeline:
        return Timeline(current.network, np.concatenate([*self._spent, current.changes]))

    def game(self) -> Game:
        return self._game._replace(timeline=self._whole(self._current))
