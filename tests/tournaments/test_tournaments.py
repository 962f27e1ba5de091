import json
import os
import signal
import subprocess
import time

import numpy as np
import pytest

import arena
from arena_agents import Agent, Fixed, Hedge, load_plugin
from tests.support import COMMAND, ROOT, command, command_json, needs

PLUGIN = '''
import os, signal, time
from arena_agents import Agent

class Copycat(Agent):
    def __init__(self, shift=0, diary=None, pause=0.0):
        self.shift, self.diary, self.pause, self.last = shift, diary, pause, 0

    def start(self, setting):
        print("talkative")
        self.actions = setting.actions
        time.sleep(self.pause)
        if self.diary:
            with open(self.diary, "a") as file:
                file.write(f"{setting.seed}\\n")

    def act(self):
        return (self.last + self.shift) % self.actions

    def learn(self, feedback):
        self.last = feedback.opponent_action

class Faulty(Agent):
    """Plays paper, and fails on meeting scissors, which would beat it."""

    def __init__(self, how):
        self.how, self.beaten = how, False

    def act(self):
        if self.beaten:
            return {
                "raise": lambda: 1 / 0,
                "invalid": lambda: [2, -1, 0],
                "hang": lambda: time.sleep(999),
                "slow": lambda: time.sleep(0.05) or 1,
                "exit": lambda: os._exit(3),
                "quit": exit,
                "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
            }[self.how]()
        return 1

    def learn(self, feedback):
        self.beaten = feedback.opponent_action == 2
'''
ENTRANTS = ["hedge", "rm+", "copycat:shift=1", "fixed"]


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "mine.py"
    path.write_text(PLUGIN)
    load_plugin(path)
    return path


def same_tables(first, second):
    return all(
        first.tables[name].equals(second.tables[name]) for name in ("matches", "standings", "cross_table", "curves")
    )


def test_entrants_of_one_class_stay_distinct():
    table = arena.tournament("rps", [Fixed(0), Fixed(1), Fixed(1)], 10, field=[Fixed("rock")])
    assert dict(table.standings[["entrant", "mean_reward"]].to_numpy()) == {
        "fixed:action=1": 1,
        "fixed:action=1 #2": 1,
        "fixed:action=0": 0,
    }
    assert table.as_game().payoff.tolist() == [[0], [0.5], [0.5]] and len(table.matches) == 3 * 2 * 5


def test_scores_are_payoffs_above_the_value_over_the_range():
    table = arena.tournament(["lopsided", "rps"], [Fixed(0), Fixed(1)], 10, repeats=2, self_play=True)
    match = table.matches.query("game == 'lopsided' and row == 'fixed:action=0' and column == 'fixed:action=1'").iloc[0]
    assert (match["row_reward"], match["row_regret"], match["column_regret"]) == (-10, 300, 0)
    assert (match["row_score"], match["column_score"]) == pytest.approx(((-10 - 20 / 7) / 50, (10 + 20 / 7) / 50))
    first = table.standings.iloc[0]
    assert len(table.matches) == 16 and (first["entrant"], first["score"], first["worst_case"]) == (
        "fixed:action=1",
        pytest.approx(0.125),
        pytest.approx(0),
    )
    assert table.cross_table.loc["fixed:action=1", "fixed:action=0"] == pytest.approx(0.25)


def test_intervals_cover_the_true_score_95_times_in_100():
    tables = [
        arena.tournament("rps", ["fixed", Fixed(0)], 20, repeats=4, seed=seed).standings.iloc[0] for seed in range(200)
    ]
    assert 0.9 <= np.mean([row["low"] <= 0 <= row["high"] for row in tables]) <= 0.99


def test_another_entrant_or_game_changes_no_match():
    few = arena.tournament("rps", ["hedge", "exp3"], 50, seed=0).matches
    more = arena.tournament(["blotto", "rps"], ["exp3", Hedge(0.1), "hedge"], 50, seed=0, repeats=6).matches
    assert len(few.merge(more)) == len(few) == few["seed"].nunique() == 10


def test_any_match_replays_with_its_trajectory(tmp_path):
    arena.tournament(
        ["lopsided", "braess:drivers=6", "experts"],
        ["hedge", "exp3"],
        60,
        seed=1,
        noise=0.1,
        repeats=2,
        out=tmp_path / "t",
    )
    table = arena.load_run(tmp_path / "t")
    for number, match in table.matches.iterrows():
        run = table.replay(number)
        first = next(iter(run.summary["seats"].values()))
        assert (first["mean_reward"], first["regret"], run.rounds["round"].nunique()) == (
            match["row_reward"],
            match["row_regret"],
            60,
        )
    assert arena.replay(table)["same"]


@pytest.mark.parametrize("game", ["pigou:drivers=10,toll=0.8", "city:size=4,zones=3", "grid:traffic=rush", "experts"])
def test_learners_beat_a_coin_on_every_kind_of_game(game):
    table = arena.tournament(game, ["fixed", "rm+"], 500, seed=0)
    assert table.standings["entrant"].tolist() == ["rm+", "fixed"] and table.standings["nash_weight"].tolist() == [1, 0]
    assert table.standings["elo"].diff().iloc[1] < -100


def test_travellers_face_the_same_days():
    matches = arena.tournament("grid:traffic=noise", [Fixed(0), Fixed(sequence=[0])], 30, repeats=3).matches
    rewards = matches["row_reward"].to_numpy().reshape(2, 3)
    assert (rewards[0] == rewards[1]).all() and len(set(rewards[0])) == 3


def test_the_same_tables_from_any_number_of_workers(plugin):
    one, two = (arena.tournament(["rps", "lopsided"], ENTRANTS, 100, seed=0, jobs=jobs) for jobs in (1, 2))
    assert same_tables(one, two) and one.summary["failed_matches"] == 0


def test_the_same_tables_from_a_cluster_that_loses_a_worker(plugin):
    distributed = needs("distributed")
    entrants, killed = [*ENTRANTS, "copycat:pause=0.03"], []
    options = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", **options
    ) as cluster:

        def kill_midway(done):
            if done > 0.5 and not killed:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], signal.SIGKILL)

        remote = arena.tournament(
            "rps", entrants, 100, seed=0, scheduler=cluster.scheduler_address, progress=kill_midway
        )
        sweep = arena.run_scenario(ROOT / "scenarios" / "braess.toml", scheduler=cluster.scheduler_address)
    assert killed and same_tables(remote, arena.tournament("rps", entrants, 100, seed=0)) and len(sweep.runs) == 2


def test_a_killed_tournament_resumes_and_repeats_no_finished_match(plugin, tmp_path):
    words = [
        "tournament",
        "rps",
        "--agent",
        "hedge",
        "--agent",
        "copycat:diary=diary.txt,pause=0.05",
        "--agent",
        "rm+",
        "--repeats",
        "10",
        "--rounds",
        "50",
        "--plugin",
        str(plugin),
    ]
    process = subprocess.Popen([*COMMAND, *words], cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    diary = tmp_path / "diary.txt"
    while process.poll() is None and not (diary.exists() and len(diary.read_text().split()) >= 12):
        time.sleep(0.01)
    process.kill()
    process.wait()
    (journal,) = tmp_path.glob("runs/*/journal.jsonl")
    with journal.open("a") as file:
        file.write("[[59, [0.1, 0.")
    with pytest.raises(arena.InputError, match="never finished"):
        arena.load_run(journal.parent)
    assert "other work" in command(*words, "--repeats", "9", "--out", journal.parent, cwd=tmp_path, status=2).stderr
    summary = command_json(*words, cwd=tmp_path)
    seeds = diary.read_text().split()
    assert len(set(seeds)) == 40 and len(seeds) <= 41  # the one that was under way
    whole = command_json(*words, "--seed", summary["seed"], "--out", "whole", cwd=tmp_path)
    assert whole == summary and same_tables(arena.load_run(tmp_path / "whole"), arena.load_run(journal.parent))


def test_a_journal_of_format_1_resumes(write, tmp_path):
    identity = "bee4ba87d2f04a531c6376efb7d00c9351fdfe08d5e1424ddfbfab038a4fd4bf"
    header = json.dumps({"format": 1, "identity": identity, "seed": 0})
    write("journal.jsonl", header + '\n[[0, [0.25, 0.5, 1.0, 1.5, -0.25, 0.5, 1.0, 1.0], [], ""]]\n')
    matches = arena.tournament("rps", ["hedge", "rm+"], 2, repeats=1, out=tmp_path).matches
    assert matches["row_reward"].tolist() == [0.25, 0] and matches["row_regret"].tolist() == [1.5, 1]


def test_a_finished_folder_is_opened_and_a_foreign_one_refused(tmp_path):
    first = arena.tournament("rps", ["hedge", "mwu"], 20, out=tmp_path / "t")
    again = arena.tournament("rps", ["hedge", "mwu"], 20, out=tmp_path / "t", progress=pytest.fail)
    assert (
        same_tables(first, again)
        and json.loads((tmp_path / "t" / "run.json").read_text())["seed"] == first.summary["seed"]
    )
    renamed = arena.MatrixGame(payoff=np.eye(3), rows=first.games[0].rows, columns=first.games[0].rows, name="rps")
    for game, seed in ("rps", 5), (renamed, None):
        with pytest.raises(arena.InputError, match="other work"):
            arena.tournament(game, ["hedge", "mwu"], 20, seed=seed, out=tmp_path / "t")
    with pytest.raises(arena.InputError, match="never overwritten"):
        arena.tournament("rps", ["hedge", "mwu"], 20, out=tmp_path)


@pytest.mark.parametrize(
    "how, cause, jobs",
    [
        ("raise", "ZeroDivisionError", 1),
        ("invalid", "returned", 1),
        ("hang", "time limit", 1),
        ("slow", "time limit", 1),
        ("quit", "SystemExit", 1),
        ("exit", "status 3", 1),
        ("kill", "status -9", 2),
    ],
)
def test_a_fault_fails_its_own_match_and_never_helps(plugin, how, cause, jobs):
    table = arena.tournament(
        "rps", [f"faulty:how={how}", Fixed(0), "copycat:shift=0", Fixed(2)], 30, repeats=1, time_limit=0.5, jobs=jobs
    )
    failed, last = table.matches.query("error != ''"), table.standings.iloc[-1]
    assert len(failed) == 2 and failed["error"].str.contains(cause).all()
    assert failed[["row_failed", "column_failed"]].to_numpy().tolist() == [[True, False], [False, True]]
    assert (last["entrant"], last["failures"], last["worst_case"]) == (f"faulty:how={how}", 2, -0.5)
    assert table.standings["failures"].sum() == 2 and table.standings["score"].notna().all() and cause in table.report()


def test_the_exit_status_tells_of_a_failure(plugin, tmp_path):
    summary = command_json(
        "tournament",
        "rps",
        "--agent",
        "faulty:how=raise",
        "--agent",
        "fixed",
        "--plugin",
        plugin,
        cwd=tmp_path,
        status=1,
    )
    assert summary["failed_matches"] == 10 and summary["errors"][0]["entrant"] == "faulty:how=raise"


def test_a_class_made_on_the_spot_can_enter():
    class Paper(Agent):
        def act(self):
            return 1

    assert arena.tournament("rps", [Paper(), Fixed(0)], 10).standings["mean_reward"].tolist() == [1, -1]


@pytest.mark.parametrize(
    "games, agents, options, message",
    [
        ("rps", ["hedge"], {}, "two entrants"),
        ("rps", ["hedge", Fixed(7)], {}, "from 0 to 2"),
        ("rps", ["hedge", "exp3"], {"feedback": "bandit"}, "needs full feedback"),
        ("flow", ["hedge", "mwu"], {}, "could swap"),
        ("rps", ["hedge", "mwu"], {"repeats": 10**9}, "past the limit"),
        ("rps", ["hedge", "mwu"], {"jobs": 0}, "jobs must be"),
    ],
)
def test_a_bad_tournament_is_refused_before_it_starts(tmp_path, games, agents, options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.tournament(games, agents, out=tmp_path / "t", **options)
    assert not (tmp_path / "t").exists()
