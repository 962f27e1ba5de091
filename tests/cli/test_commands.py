import signal
import subprocess
import sys
import time

import pytest

import arena
from arena.cli.output import split_to_fit
from tests.support import COMMAND, command, command_json


def test_play_prints_the_summary_and_leaves_a_report(tmp_path):
    printed = command_json("play", "lopsided", "mwu", "best-response", "--rounds", "1e4", "--seed", 0, cwd=tmp_path)
    assert printed == arena.play("lopsided", ["mwu", "best-response"], 10_000, seed=0).summary
    assert printed["seats"]["column_0"]["bound"] is None
    (folder,) = (tmp_path / "runs").iterdir()
    (folder / "report.html").unlink()
    assert "best-response" in command("report", folder, cwd=tmp_path).stdout and (folder / "report.html").exists()
    assert command_json("replay", folder, cwd=tmp_path)["same"]


def test_solve_and_the_loss_option(write, tmp_path):
    write("game.csv", "30,-10,20\n-10,20,-20\n")
    assert command_json("solve", "game.csv", cwd=tmp_path)["row"] == pytest.approx([4 / 7, 3 / 7])
    assert command_json("solve", "game.csv", "--loss", cwd=tmp_path)["value"] == pytest.approx(-50 / 7)


def test_networks(data, tmp_path):
    files = (
        data / "networks/SiouxFalls/SiouxFalls_net.tntp",
        "--trips",
        data / "networks/SiouxFalls/SiouxFalls_trips.tntp",
    )
    assert command_json("solve", *files, cwd=tmp_path)["beckmann"] == pytest.approx(4231335.28710744, rel=1e-9)
    assert command_json("play", files[0], "rm+", *files[1:], "--rounds", 200, cwd=tmp_path)["last_gap"] < 1e-4
    bounds = command_json("flow", *files, "--epsilon", 0.02, "--out", "flow", cwd=tmp_path)
    assert (
        0.98 * bounds["upper"] <= bounds["lower"] <= 0.5233008 <= bounds["upper"]
        and (tmp_path / "flow/report.html").exists()
    )
    assert command_json("flow", data / "flows/boost_max_flow.max", cwd=tmp_path)["upper"] == pytest.approx(13)
    assert command_json("lp", data / "programs/scp41.mps", cwd=tmp_path)["status"] == "solved"


def test_experts(write, tmp_path):
    write("advice.csv", "ann,bob,cy,rain\n1,0,0,1\n1,0,0,1\n0,1,1,0\n1,0,1,1\n")
    summary = command_json("experts", "advice.csv", "weighted-majority", "--outcome", "rain", cwd=tmp_path)
    assert [summary[key] for key in ("rounds", "loss", "best_loss", "regret")] == [4, 2, 0, 2] and summary["bound"] > 2


def test_a_tournament_and_one_of_its_matches(tmp_path):
    words = "tournament", "rps", "--agent", "fixed:action=1", "--agent", "fixed:action=0", "--rounds", 5, "--out", "t"
    assert "fixed:action=1" in command(*words, cwd=tmp_path).stdout
    assert command_json("replay", "t", "--match", 0, "--out", "m", cwd=tmp_path)["seats"]["row_0"]["mean_reward"] == 1


def test_a_wide_table_is_split_and_no_number_is_broken():
    rows = [["rank", "entrant", "score", "elo"], ["1", "hedge", "0.123456", "1,500"]]
    assert split_to_fit(rows, 80) == [rows]
    assert [part[1] for part in split_to_fit(rows, 26)] == [["1", "hedge", "0.123456"], ["1", "hedge", "1,500"]]


def test_agents_from_a_plugin_or_an_installed_package(write, tmp_path):
    write(
        "mine.py",
        "from arena_agents import Agent\nprint('hello')\nclass Paper(Agent):\n    def act(self):\n        return 1\n",
    )
    words = "play", "rps", "paper", "fixed:action=rock", "--rounds", 5
    assert (
        command_json(*words, "--plugin", "mine.py", "--out", "run", cwd=tmp_path)["seats"]["row_0"]["mean_reward"] == 1
    )
    assert "--plugin" in command("replay", "run", cwd=tmp_path, status=2).stderr
    (tmp_path / "mine-1.dist-info").mkdir()
    write("mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    write("mine-1.dist-info/entry_points.txt", "[arena.agents]\npaper = mine:Paper\n")
    assert command_json("replay", "run", cwd=tmp_path)["same"]
    listed = command_json("list", cwd=tmp_path)
    assert {"paper", "mwu"} < set(listed["agents"]) and listed["games"]["blotto"][
        "parameters"
    ] == "soldiers, fields, opponent"


@pytest.mark.parametrize(
    "words, message",
    [
        (["play", "rsp", "mwu"], "Did you mean 'rps'"),
        (["play", "bad.csv", "mwu"], "bad.csv: line 2, column 2"),
        (["play", "rps", "mwu", "--drivers", "5"], "unknown rps parameter"),
        (["play", "rps", "mwu", "--out", "bad.csv/run"], "cannot write"),
        (["solve", "experts"], "solve is for matrix games"),
        (["run", "none.toml"], "none.toml: no such file"),
        (["report", "."], "has no run.json"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(write, tmp_path, words, message):
    write("bad.csv", "5,2\n3,x\n")
    done = command(*words, "--json", cwd=tmp_path, status=2)
    assert done.stdout == "" and message in done.stderr and done.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


def test_a_name_cannot_lead_out_of_the_output_folder(tmp_path):
    from arena.results.folder import fresh_folder

    for name in "../x", "/etc/x", "..", "a\\..\\b", "":
        assert fresh_folder(tmp_path, name).resolve().parent == tmp_path.resolve()


def test_ctrl_c_saves_a_partial_run(tmp_path):
    words = "play", "rps", "hedge", "--rounds", "1e12", "--log", "all", "--out", "run"
    restore = (
        "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])"
    )
    process = subprocess.Popen(
        [sys.executable, "-c", restore, *COMMAND, *words], cwd=tmp_path, stdout=subprocess.DEVNULL
    )
    while process.poll() is None and not (tmp_path / "run/rounds.parquet").exists():
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    run = arena.load_run(tmp_path / "run")
    assert run.summary["partial"] and len(run.rounds) == 2 * run.summary["rounds"]


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "arena", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (
        "tournament" in done.stdout
        and "typer" in imported
        and not imported & {"numba", "pandas", "matplotlib", "scipy"}
    )
