import _thread
import itertools
import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import arena
from arena.runs.schedule import Schedule
from arena_agents import Agent, Fixed
from tests.support import NOT_SQUARE, ROOT

GAMES = {
    "constant sum": lambda: arena.MatrixGame(payoff=NOT_SQUARE, constant=3, rows=["a,b", "c=d"]),
    "opinions": lambda: arena.ExpertAdvice(opinions=[["x", "y"], ["y", "y"]] * 40, outcomes=["x", "x"] * 40),
    "adversary": lambda: "experts:adversary=switching,period=9",
    "drivers": lambda: "pigou:power=3,toll=0.1,ceiling=5",
    "city": lambda: "city:size=4,zones=4,demand=3",
    "process": lambda: "grid:traffic=rush",
    "growing list": lambda: "grid:rows=7,traffic=rush",
    "fixed list": lambda: "grid:rows=5,routes=fixed",
    "days": lambda: arena.RouteChoice("braess", traffic=np.random.default_rng(0).random((80, 5))),
    "flow": lambda: "flow",
}


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("streamed", [False, True])
def test_a_saved_run_loads_whole_and_replays(tmp_path, name, streamed):
    agents = {
        "flow": ["path-hedge", "mwu"],
        "opinions": "weighted-majority",
        "constant sum": [Fixed(sequence=["a,b", "c=d"]), "hedge:eta=0.3"],
    }.get(name, "rm+")
    run = arena.play(GAMES[name](), agents, 80, log=7, out=tmp_path / "run" if streamed else None)
    loaded = arena.load_run(run.folder if streamed else run.save(tmp_path / "run"))
    assert loaded.summary == run.summary == json.loads((tmp_path / "run" / "run.json").read_text())["summary"]
    assert loaded.rounds.equals(run.rounds) and loaded.strategies.equals(run.strategies)
    assert pd.read_parquet(tmp_path / "run" / "rounds.parquet").equals(run.rounds)
    assert arena.replay(loaded.save(tmp_path / "copy")) == {"same": True, "difference": 0, "column": None}
    assert pickle.loads(pickle.dumps(run)).rounds.equals(run.rounds) and loaded.report() == run.report()


def test_replay_needs_no_input_file_and_notices_a_difference(tmp_path, write):
    path = write("game.csv", "3,-1,0\n-2,4,1\n")
    run = arena.play(path, "hedge", 100, out=tmp_path / "run")
    path.unlink()
    assert arena.replay(tmp_path / "run")["same"]
    run.rounds.assign(regret=run.rounds["regret"] * 1.001).to_parquet(tmp_path / "run" / "rounds.parquet")
    assert arena.replay(tmp_path / "run")["column"] == "rounds.regret"


def test_without_a_seed_one_is_drawn_and_recorded():
    first, second = (arena.play("rps", "hedge", 50) for _ in range(2))
    assert not first.rounds.equals(second.rounds)
    assert arena.play("rps", "hedge", 50, seed=first.summary["seed"]).rounds.equals(first.rounds)


@pytest.mark.parametrize("rounds", [1, 2, 7, 1000, 1001, 1500, 10**9])
@pytest.mark.parametrize("log", ["auto", 10**7, "all", 3])
def test_logged_rounds_include_the_ends_and_ignore_chunks(rounds, log):
    rounds = min(rounds, 5000) if log in ("all", 3) else rounds
    schedule = Schedule(log, rounds)
    whole, cuts = schedule.between(0, rounds).tolist(), sorted({0, 1, rounds // 3, rounds - 1, rounds})
    assert whole == sorted({1, rounds, *whole}) and whole == [
        r for a, b in itertools.pairwise(cuts) for r in schedule.between(a, b)
    ]
    assert (
        len(whole) == min(rounds, 1000)
        if log == "auto"
        else set(whole) == {1, rounds, *range(0, rounds + 1, 1 if log == "all" else log)} - {0}
    )


def peak_memory(code, cwd):
    script = f"import arena, resource; {code}; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", script], cwd=cwd))


def test_memory_does_not_grow_with_the_rounds(tmp_path):
    play = "arena.play('rps', ['mwu', 'best-response'], {}).summary"
    peak_memory(play.format(10), tmp_path)
    assert peak_memory(play.format(10**8), tmp_path) < 1.03 * peak_memory(play.format(10**6), tmp_path)
    few, many = (
        peak_memory(play.format(f"{rounds}, log='all', out='{rounds}'"), tmp_path) for rounds in (400_000, 2_000_000)
    )
    assert (
        many < 1.15 * few
        and len(pd.read_parquet(tmp_path / "2000000" / "rounds.parquet", columns=["round"])) == 4_000_000
    )


def test_ctrl_c_keeps_the_rounds_so_far(tmp_path):
    presses = [_thread.interrupt_main]
    with pytest.warns(UserWarning, match="partial"):
        run = arena.play("rps", "hedge", 10**12, out=tmp_path / "run", progress=lambda _: presses and presses.pop()())
    saved = arena.load_run(tmp_path / "run")
    assert saved.summary["partial"] and saved.summary["rounds"] == run.rounds["round"].iloc[-1] < 10**6
    assert arena.replay(saved)["same"] and "interrupted" in (tmp_path / "run" / "report.html").read_text()


def test_an_interrupt_inside_a_python_agent_keeps_them_too():
    class Stopped(Agent):
        rounds = 0

        def act(self):
            self.rounds += 1
            if self.rounds == 43:
                raise KeyboardInterrupt
            return 0

    with pytest.warns(UserWarning, match="after 42 rounds"):
        run = arena.play("rps", [Stopped(), Fixed(1)], 1000, log=10)
    assert (
        run.summary["seats"]["row_0"]["regret"] == 84
        and run.summary["gap"] == 2
        and run.strategies.notna().all(axis=None)
    )


def test_nothing_is_ever_overwritten(tmp_path, write):
    run = arena.play("rps", "hedge", 10, out=tmp_path / "run")
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    for taken in tmp_path / "run", write("notes.txt", "mine"), tmp_path:
        for save in run.save, run.export_csv, lambda out: arena.play("rps", "mwu", 10**13, out=out):
            with pytest.raises(arena.InputError, match="never overwritten"):
                save(taken)
    assert before == {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}


@pytest.mark.parametrize(
    "fault, limit",
    [("signal.SIG_IGN", 3000), ("signal.SIG_DFL", 3000), ("signal.SIG_IGN", 40_000)],
    ids=["full disk", "killed", "later"],
)
def test_a_save_that_is_cut_short_is_never_taken_for_a_run(tmp_path, fault, limit):
    code = (
        "import arena, resource, signal; run = arena.play('rps', 'hedge', 5000); run.save('first');"
        f"signal.signal(signal.SIGXFSZ, {fault}); resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); run.save('second')"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).returncode != 0
    assert arena.replay(tmp_path / "first")["same"]
    with pytest.raises(arena.InputError, match="never finished"):
        arena.load_run(tmp_path / "second")


def test_format_1_opens_whole():
    run, table = (arena.load_run(ROOT / "tests" / "fixtures" / f"format1_{name}") for name in ("run", "tournament"))
    assert (
        run.game.payoff.tolist() == [[30, -10, 20], [-10, 20, -20]]
        and len(run.rounds) == 40
        and len(run.strategies) == 100
    )
    assert run.rounds["regret"].iloc[-2] == run.summary["seats"]["row_0"]["regret"] > 0
    assert len(table.matches) == 24 and table.standings["entrant"].tolist() == [
        row["entrant"] for row in table.summary["standings"]
    ]
    for saved in run, table:
        assert "data:image/svg" in saved.report() and all(len(part) for part in saved.tables.values())
    assert arena.replay(run)["same"]
    assert table.replay(0).summary["seats"]["row_0"]["mean_reward"] == pytest.approx(table.matches["row_reward"][0])


def test_replaying_what_was_played_under_other_rules_says_so():
    fixtures = ROOT / "tests" / "fixtures"
    run, table = (arena.load_run(fixtures / f"format1_{name}") for name in ("route_run", "tournament"))
    assert run.game.drivers == 4 and len(run.links) == 5 and "data:image/svg" in run.report()
    for again in lambda: arena.replay(run), lambda: arena.replay(table), lambda: table.replay(23):
        with pytest.raises(arena.InputError, match="the rules of route choice have changed"):
            again()


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"format": 1', '"format": 2', "format 2.*upgrade"),
        ('"format": 1', '"format": ', "damaged"),
        ('"kind": "run"', '"kind": "os:system"', "unknown kind"),
        ('  "rounds",', '  "../rounds",', "is missing"),
        ('"agent": "mwu"', '"agent": "this:that=1"', "unknown agent"),
    ],
)
def test_a_newer_or_damaged_run_is_refused(tmp_path, old, new, message):
    manifest = shutil.copytree(ROOT / "tests" / "fixtures" / "format1_run", tmp_path / "run") / "run.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(arena.InputError, match=message):
        arena.replay(tmp_path / "run")
