import runpy

import pytest

from tests.scenarios.test_gallery import outside_the_gallery
from tests.support import needs

SCRIPTS = {
    "ppo": (["stable_baselines3"], lambda s: s["reward"] >= 0.9 * 0.4 and s["scores"].summary["exploitability"] > 0.8),
    "ppo_self_play": (
        ["stable_baselines3", "supersuit"],
        lambda s: s["run"].summary["copies"] == 4 and s["run"].summary["episodes"] == 40 and s["gain"] < 0.1,
    ),
    "torchrl_policy_gradient": (
        ["torchrl"],
        lambda s: s["run"].summary["gap"] < 0.2 and s["run"].summary["episodes"] == 30,
    ),
    "q_learning_drivers": ([], lambda s: s["with_shortcut"] > 1.7 and s["without"] < 1.55),
    "pigou_toll": (
        [],
        lambda s: s["learnt"] == 0.5 and s["simulation"].run.periods["trip_time"].tail(100).median() < 0.76,
    ),
    "roshambo": (["pyspiel"], lambda s: s["scores"]["pattern-hedge"] > 200 > s["scores"]["hedge"]),
}


@pytest.mark.parametrize("path", outside_the_gallery("*.py"), ids=lambda path: path.stem)
def test_each_script_learns_what_it_says(path, tmp_path, monkeypatch):
    packages, claim = SCRIPTS[path.stem]
    for package in packages:
        needs(package)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [path.name, "4"])
    assert claim(runpy.run_path(str(path), run_name="__main__"))
