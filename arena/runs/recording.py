"""The logs of many episodes, joined into one run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from arena.engine.log import Records
from arena.engine.match import Match
from arena.results.result import Tables, table_property
from arena.results.summary import Summary, optional, spliced
from arena.runs.reach import held_back
from arena.runs.run import Run, run_summary
from arena.runs.trajectory import BUILDERS

if TYPE_CHECKING:
    from arena.reports.panel import Panel

POINTS = 20  # logged in each episode by "auto"
EPISODE = ["env", "episode"]
SUMS = ("regret", "realised_regret", "bound", "expected_bound", "out_of_reach")
SUMS_OVER_PERIODS = ("total_regret", "out_of_reach")  # with events, the other regrets are of one period
OF_ONE_EPISODE = ("loss", "realised_loss", "best_loss", "regret", "bound", "out_of_reach")


@dataclass(frozen=True, kw_only=True)
class RecordingSummary(Summary):
    """Of copy 0, but for the two counts."""

    latest: Mapping[str, Any] = spliced()  # its last episode's summary; the fields below replace their namesakes there
    rounds: int
    partial: bool = False
    seats: Mapping[str, Mapping[str, Any]]
    out_of_reach: Sequence[str] | None = optional()
    episodes: int
    copies: int


class Recording(Run):
    """A run over many episodes, each its own match. The tables gain `env` (the copy), `episode` and `step`.

    `round` counts on through a copy's episodes, and regrets and bounds add up over them. Means, averages and gaps start
    afresh in each. The summary and the figures are of copy 0.
    """

    kind = "recording"
    episodes = table_property("episodes", "A row for each copy, episode and seat.")

    def figure_tables(self) -> dict[str, pd.DataFrame]:
        tables = super().figure_tables()
        ends = self.episodes.query("env == 0")["round"]
        for name in BUILDERS:
            first = self.tables[name].query("env == 0")
            tables[name] = first[first["round"].isin(ends)] if ends.nunique() >= POINTS else first
        return tables

    def panels(self) -> list[Panel]:
        from arena.reports.matches import episode_panel

        return [episode_panel(self.episodes, self.summary.get("value")), *super().panels()]


def join_episodes(pieces: dict[str, list[pa.Table]], match: Match, row: Records) -> Recording:
    """`row` is the last that was logged of `match`, copy 0's latest."""
    tables = {}
    for name, parts in pieces.items():
        table = pa.concat_tables(parts, promote_options="default").to_pandas().rename(columns={"round": "step"})
        tables[name] = table.sort_values([*EPISODE, "step"], kind="stable", ignore_index=True)
    lengths = tables["rounds"].groupby(EPISODE)["step"].max()
    before = (lengths.groupby("env").cumsum() - lengths).rename("before")
    for table in tables.values():
        table.insert(0, "round", table["step"] + table.join(before, on=EPISODE)["before"])
    rounds = tables["rounds"]
    keys = [*EPISODE, "seat"]
    episodes = rounds.drop_duplicates(keys, keep="last", ignore_index=True).drop(columns=["action", "reward"])
    sums = [name for name in (SUMS_OVER_PERIODS if "period" in rounds else SUMS) if name in rounds]
    by_seat = episodes.set_index(keys)[sums].groupby(["env", "seat"])
    earlier = by_seat.transform(lambda own: own.shift(fill_value=0).cumsum(skipna=False))
    rounds[sums] += rounds[keys].join(earlier, on=keys)[sums]
    # The match is about to be played again, so its tables cannot wait until they are asked for.
    final = dict(Tables(match.game.outcome(match))) if match.state.round else {}
    recording = Recording(
        _summary(match, row, episodes, sums), tables | final | {"episodes": episodes}, {"log": "auto"}
    )
    recording.game = match.game
    return recording


def _summary(match: Match, row: Records, episodes: pd.DataFrame, sums: list[str]) -> RecordingSummary:
    latest = run_summary(match, row, {}).as_dict()
    first = episodes[episodes["env"] == 0]
    seats = {}
    for name, seat in latest["seats"].items():
        own = first[first["seat"] == name]
        means = {key: np.average(own[key], weights=own["step"]) for key in ("mean_reward", "best_mean_reward")}
        seats[name] = seat | own[sums].sum(skipna=False).to_dict() | means
    rounds = first["round"].max()
    return RecordingSummary(
        latest={key: value for key, value in latest.items() if key not in OF_ONE_EPISODE},
        rounds=rounds,
        seats=seats,
        out_of_reach=held_back(seats, rounds) or None,
        episodes=episodes.groupby(EPISODE).ngroups,
        copies=episodes["env"].nunique(),
    )
