"""Users' rules and games in tournaments, sweeps and commands."""

import subprocess
import sys
import time

import pytest

import arena
from arena_agents import Fixed, PerAction, Rule
from tests.support import command, command_json

CODE = """
import numpy as np
import arena
from arena_agents import PerAction, Rule

SHARPNESS = 1.0

class Soft(Rule):
    eta: float = 0.1
    total: PerAction

    def update(self, loss, p):
        self.total += loss

    def strategy(self, p):
        mass = 0.0
        for i in range(self.n):
            p[i] = np.exp(-SHARPNESS * self.eta * self.total[i])
            mass += p[i]
        for i in range(self.n):
            p[i] /= mass

class MyGame(arena.NormalForm):
    '''Joining pays if enough others join.'''

    players: int = 3
    prize: float = 2.0
    actions = ("stay", "join")

    def payoff(self, player, actions):
        return actions[player] * (self.prize * actions.sum() / self.players - 1)

    def payoff_range(self):
        return -1, self.prize
"""
SESSION = """
import pathlib, pytest
from arena_agents import register

def league(game, out=None, jobs=1):
    entrants = [Soft(), Soft(compiled=False), "hedge:eta=0.1"]
    return arena.tournament(game, entrants, 30, repeats=1, seed=0, jobs=jobs, out=out)

games = [MyGame(), MyGame(players=20)]  # the second is too large to list, and so is compiled
one, two = league(games, "league"), league(games, jobs=2)
assert one.matches.equals(two.matches) and one.summary["failed_matches"] == 0
assert one.replay(0).summary["seats"]["player_1"]["mean_reward"] == one.matches["column_reward"][0]

register(Soft)
pathlib.Path("s.toml").write_text(
    'game = "my-game:players={n}"\\nrounds = 30\\nseed = 0\\n'
    '[sweep]\\nn = [3, 20]\\nagents = ["soft", "soft:compiled=false", "hedge:eta=0.1"]'
)
gaps = arena.run_scenario("s.toml", jobs=2).runs.groupby("case", sort=False)["cce_gap"].first().to_numpy()
assert gaps == pytest.approx(gaps[[2, 5]].repeat(3)) and gaps[2] != gaps[5]

assert league(games, "league").folder
SHARPNESS = 2.0
with pytest.raises(arena.InputError, match="other work"):
    league(games, "league")
print("done")
"""


class Flawed(Rule):
    """Plays paper, and goes wrong in round 7 if it meets scissors."""

    flaw: int = 0
    spins: float
    counts: PerAction

    def update(self, loss, p):
        if self.t == 7 and self.opponent_action == 2:
            if self.flaw == 0:
                raise ValueError("beaten")
            if self.flaw == 1:
                self.spins = self.counts[self.n]
            while self.flaw == 2:
                self.spins += 1

    def strategy(self, p):
        for i in range(self.n):
            p[i] = 1.0 if i == 1 else 0.0


def test_a_notebooks_rule_and_game_play_on_any_number_of_workers(tmp_path):
    done = subprocess.run([sys.executable, "-"], input=CODE + SESSION, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "done\n", done.stderr


def test_a_script_with_no_main_guard_runs_once(write, tmp_path):
    ending = 'print(arena.tournament(MyGame(), [Soft(compiled=False), "rm+"], 9, repeats=1).summary["failed_matches"])'
    script = write("script.py", f"print('begun')\n{CODE}{ending}")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "begun\n0\n" and "begun" not in done.stderr, done.stderr


def test_a_plugins_rule_and_game_in_the_commands(write, tmp_path):
    (tmp_path / "old").mkdir()
    write("old/game.py", CODE)
    words = "play", "my-game", "soft", "hedge", "--rounds", 30, "--out", "run"
    played = command_json(*words, "--plugin", "old/game.py", cwd=tmp_path)
    assert played["game"] == "my-game" and list(played["seats"]) == ["player_0", "player_1", "player_2"]
    (tmp_path / "old").rename(tmp_path / "new")
    plugin = "--plugin", "new/game.py"
    assert command_json("list", *plugin, cwd=tmp_path)["games"]["my-game"] == {
        "about": "Joining pays if enough others join.",
        "parameters": "players, prize",
    }
    assert command_json("report", "run", cwd=tmp_path) == played
    assert command_json("replay", "run", *plugin, cwd=tmp_path)["same"]
    assert "--plugin" in command("replay", "run", cwd=tmp_path, status=2).stderr
    assert (
        "Report" in command("play", "my-game", "hedge", *plugin, "--rounds", 5, "--out", "plain", cwd=tmp_path).stdout
    )
    assert command_json("replay", "plain", cwd=tmp_path)["same"]  # a small game is stored as its payoffs
    words = "tournament", "my-game", "--agent", "soft", "--agent", "rm+", "--rounds", 30, "--repeats", 1, "--jobs", 2
    assert command_json(*words, *plugin, cwd=tmp_path)["failed_matches"] == 0


@pytest.mark.parametrize("compiled", [True, False])
def test_a_rules_fault_forfeits_its_own_matches_and_is_placed(compiled):
    raising, overrunning = Flawed(0, compiled=compiled), Flawed(1, compiled=compiled)
    table = arena.tournament("rps", [raising, overrunning, Fixed(2), Fixed(0)], 20, repeats=1)
    failures = dict(table.standings[["entrant", "failures"]].to_numpy())
    assert failures == {str(raising): 2, str(overrunning): 2, "fixed:action=2": 0, "fixed:action=0": 0}
    errors = {fault["entrant"]: fault["error"] for fault in table.summary["errors"]}
    assert errors[str(raising)].startswith(f"{raising} failed in round 7: test_users_code.py, line ")
    assert 'raise ValueError("beaten")' in errors[str(raising)]
    assert "self.counts[self.n]`): IndexError" in errors[str(overrunning)]


def test_a_compiled_loop_is_stopped_at_the_time_limit_and_its_opponent_is_not_blamed():
    class Scissors(Rule):
        def strategy(self, p):
            for i in range(self.n):
                p[i] = 1.0 if i == 2 else 0.0

    times = []
    table = arena.tournament(
        "rps",
        [Scissors()],
        20,
        field=[Fixed(0), Scissors(compiled=False), Flawed(2)],
        repeats=1,
        time_limit=0.3,
        progress=lambda _: times.append(time.monotonic()),
    )
    failed = table.matches.query("error != ''")
    assert failed[["row_failed", "column_failed"]].to_numpy().tolist() == [[False, True], [True, False]]
    assert set(failed["error"]) == {"it passed the time limit of 0.3 s"}
    assert 0.3 < times[2] - times[1] < 5  # the first that loops, in a sandbox which is running already


def test_a_rule_that_cannot_be_compiled_is_refused_before_any_match(tmp_path):
    class Wordy(Rule):
        def strategy(self, p):
            p[:] = time.strftime("%H")

    with pytest.raises(arena.InputError, match=r"wordy cannot be compiled.*line \d+"):
        arena.tournament("rps", ["hedge", "rm+", Wordy()], out=tmp_path / "t", progress=pytest.fail)
    assert not (tmp_path / "t").exists()


def test_a_games_fault_is_not_blamed_on_an_entrant():
    class Overflowing(arena.NormalForm):
        players: int = 20
        actions = 2

        def payoff(self, player, actions):
            return 5.0

        def payoff_range(self):
            return 0, 1

    class First(Rule, compiled=False):
        def strategy(self, p):
            p[:] = 1, 0

    with pytest.raises(arena.InputError, match="outside its range"):
        arena.tournament(Overflowing(), [First(), "hedge"], 5)


@pytest.mark.parametrize("players", [3, 20])
def test_another_formula_or_parameter_is_another_tournament(tmp_path, players):
    def league(code, **parameters):
        cell = {"__name__": "a_notebook"}
        exec(code, cell)
        game = cell["MyGame"](players=players, **parameters)
        return arena.tournament(game, ["hedge", "rm+"], 10, repeats=1, out=tmp_path / "t")

    assert league(CODE).summary == league("\n" + CODE).summary
    others = [
        (CODE.replace("self.players - 1", "self.players - 0.5"), {}),
        (CODE.replace("prize: float = 2.0", "prize: float = 3.0"), {}),
        (CODE, {"prize": 3.0}),
    ]
    for code, parameters in others:
        with pytest.raises(arena.InputError, match="other work"):
            league(code, **parameters)
