"""Opening a saved result of any kind, and playing it again."""

import importlib
from pathlib import Path
from typing import TypedDict

import numpy as np
import pandas as pd

from arena.agent.registry import make_agents
from arena.core.checks import choice
from arena.core.chunks import Progress
from arena.core.errors import InputError
from arena.core.text import strict
from arena.engine.match import Match
from arena.engine.options import MatchOptions
from arena.results.folder import read_manifest
from arena.results.result import Folder, Result
from arena.runs.options import options_in
from arena.runs.play import run_match
from arena.runs.run import Run
from arena.runs.storing import require_same_rules
from arena.sweeps.result import Sweep
from arena.sweeps.sweep import sweep_again
from arena.tournaments.result import Tournament
from arena.tournaments.round_robin import tournament

KINDS = {
    "run": "arena.runs.run:Run",
    "recording": "arena.runs.recording:Recording",
    "evaluation": "arena.runs.evaluate:Evaluation",
    "sweep": "arena.sweeps.result:Sweep",
    "tournament": "arena.tournaments.result:Tournament",
    "wardrop": "arena.answers.wardrop:Wardrop",
    "flow": "arena.answers.flows:Flow",
    "feasibility": "arena.answers.feasibility:Feasibility",
    "program": "arena.answers.programs:Optimum",
}
TOLERANCE = 1e-6  # of each column's largest value; another processor may differ in the last bits


class Comparison(TypedDict):
    same: bool
    difference: float | None  # the largest, as a share of its column's largest value; None if that has no size
    column: str | None  # where it is, unless the tables are the same


def load_run(folder: Folder) -> Result:
    """Whatever was saved there: a run, a sweep, a tournament or a solver's answer. Tables are read when first used."""
    manifest = read_manifest(Path(folder))
    module, _, name = KINDS[choice("kind of result", manifest["kind"], KINDS)].partition(":")
    kind: type[Result] = getattr(importlib.import_module(module), name)
    return kind.from_manifest(Path(folder), manifest)


def replay(saved: Folder | Result, *, progress: Progress | None = None) -> Comparison:
    """Play a run, sweep or tournament again from what it stores, and say whether the tables come out the same."""
    old = saved if isinstance(saved, Result) else load_run(saved)
    new, compared = _play_again(old, progress)
    differences = {
        f"{name}.{column}": size
        for name in compared
        for column, size in _differences(old.tables[name], new.tables[name]).items()
    }
    worst = max(differences, key=differences.__getitem__)
    same = bool(differences[worst] <= TOLERANCE)
    return Comparison(same=same, difference=strict(differences[worst]), column=None if same else worst)


def _play_again(old: Result, progress: Progress | None) -> tuple[Result, list[str]]:
    """The new result, and the names of the tables to compare."""
    scenario = old.scenario
    if scenario.get("stepped"):
        raise InputError(
            "this run was played through an environment, whose wrappers are not stored, so it cannot be replayed"
        )
    if type(old) is Run:
        if "game" in scenario:
            require_same_rules(scenario["game"], old.game)
        options = MatchOptions(**options_in(scenario))
        match = Match(old.game, make_agents(scenario["agents"]), options, logs_links="link_days" in old.tables)
        match.has_periods = "period" in old.rounds
        new = run_match(match, scenario, None, progress, match.play)
        if scenario["played"] not in old.strategies["round"].iloc[-1:].tolist():  # that round was logged out of turn
            new.tables.parts["strategies"] = new.strategies[new.strategies["round"] < scenario["played"]]
        return new, [name for name in ("rounds", "strategies", "forecasts", "link_days") if name in old.tables]
    if isinstance(old, Sweep):
        return sweep_again(old, progress), ["runs"]
    if isinstance(old, Tournament):
        games = [old.playable(index) for index in range(len(old.games))]
        arguments = {key: value for key, value in scenario.items() if key not in ("games", "names", "identity")}
        return tournament(games, **arguments, progress=progress), ["matches"]
    raise InputError(f"only runs, sweeps and tournaments can be played again, and this is a {old.kind}")


def _differences(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, float]:
    sizes = {}
    for column in old:
        if len(old) != len(new) or column not in new or not (old[column].isna() == new[column].isna()).all():
            sizes[column] = np.inf
        elif old[column].dtype.kind != "f":
            sizes[column] = 0.0 if (old[column].dropna() == new[column].dropna()).all() else np.inf
        else:
            sizes_before = old[column].abs().to_numpy()
            largest = sizes_before[np.isfinite(sizes_before)].max(initial=1e-9)
            sizes[column] = np.nanmax((old[column] - new[column]).abs().to_numpy(), initial=0) / largest
    return sizes
