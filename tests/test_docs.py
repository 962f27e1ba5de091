"""The manual's examples run and give what it says, and its tables agree with the code."""

import json
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from pytest import approx

import arena
from arena.core.text import parameters_of
from arena.engine.game import CATALOGUE, KINDS
from arena_agents import REGISTRY
from arena_agents.aliases import ALIASES
from tests.games.test_contract import MAKERS
from tests.support import ROOT, command, duality_gap

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


class Claim(NamedTuple):
    says: str  # the page's own words
    after: str  # a piece of the example that they are about
    holds: Callable  # of the variables once that example has run; `printed` is the last command's output


def first_seat(run):
    return next(iter(run.summary["seats"].values()))


CLAIMS = {
    "README": [
        Claim(
            "both about (4/7, 3/7)",
            "MWU(), BestResponse()",
            lambda v: np.allclose([first_seat(v.run)["average"], arena.solve(v.game).row], [4 / 7, 3 / 7], atol=0.005),
        ),
        Claim(
            "regret staying under its bound",
            "MWU(), BestResponse()",
            lambda v: 0 < first_seat(v.run)["regret"] < first_seat(v.run)["bound"],
        ),
    ],
    "agents": [
        Claim(
            "print(learner.strategy, learner.regret, learner.bound)",
            "learner.update(",
            lambda v: v.learner.strategy[1] > 0.99 and 0 < v.learner.regret < v.learner.bound,
        ),
        Claim(
            "`initial` is the strategy of round 1",
            "initial=random",
            lambda v: list(v.run.strategies["probability"][:3]) == approx([0.5, 0.3, 0.2]),
        ),
    ],
    "events": [
        Claim(
            "Here a bridge is closed for 200 days, and the learners begin at the equilibrium",
            "log_links=True)",
            lambda v: (
                list(v.run.periods["trip_time"]) == approx(list(v.run.periods["equilibrium_trip_time"]), rel=0.01)
            ),
        ),
        Claim(
            "This one raises it while the bridge carries over 1,000",
            "arena.Simulation(",
            # At 1,000 each, the ring takes 15.44 and the bridge 11.5.
            lambda v: v.toll == approx(3.944, abs=0.01) and v.simulation.flows == approx([1000, 1000], abs=1),
        ),
    ],
    "files": [
        Claim(
            "Whether the first row is names", "game.csv:header=true", lambda v: re.search(r"value\s+0\.5\b", v.printed)
        ),
        Claim(
            "the capacities already count all lanes",
            "links.csv:ignore",
            lambda v: list(v.network.costs.capacity) == [1800, 600],
        ),
    ],
    "flows": [
        Claim(
            "The flow is feasible", "arena.max_flow(", lambda v: (v.flow.flows <= np.array([3, 2, 1.5]) + 1e-12).all()
        ),
        Claim("and worth `lower`", "arena.max_flow(", lambda v: sum(v.flow.flows[1:]) == approx(v.flow.lower)),
        Claim(
            "The capacities times `lengths` sum to `upper`",
            "arena.max_flow(",
            lambda v: np.dot([3, 2, 1.5], v.flow.lengths) == approx(v.flow.upper),
        ),
        Claim(
            "no pair has a route shorter than 1",
            "arena.max_flow(",
            lambda v: min(sum(v.flow.lengths[:2]), v.flow.lengths[2]) >= 1 - 1e-12,
        ),
        Claim(
            "the share within which the bounds must close",
            "arena.max_flow(",
            lambda v: 0.99 * v.flow.upper <= v.flow.lower <= 3.5 <= v.flow.upper,
        ),
        Claim(
            "The value is 1 / (max flow)",
            "arena.FlowGame(",
            lambda v: 1 / v.run.summary["upper"] == approx(3.5, rel=0.02),
        ),
        Claim(
            "tends to a mixture of minimum cuts",
            "arena.FlowGame(",
            lambda v: list(v.run.links["picked"]) == approx([0, 2 / 3.5, 1.5 / 3.5], abs=0.03),
        ),
        Claim("x with Ax <= b + epsilon", "arena.feasible(", lambda v: sum(v.found.x) <= 1.01 and v.found.x[0] >= 0.39),
        Claim(
            "proved bounds on the optimum",
            "arena.maximize(",
            lambda v: v.best.lower <= 10 <= v.best.upper and v.best.optimum == approx(10),
        ),
    ],
    "games": [
        Claim("same = ", "from_payoffs(", lambda v: np.array_equal(v.same.payoff, v.game.payoff)),
        Claim(
            "Payoffs [[30, -10, 20], [-10, 20, -20]], value 20/7",
            "arena.solve(game)",
            lambda v: arena.solve("lopsided").value == approx(20 / 7),
        ),
        Claim(
            "at most 1e-9 of the payoff range",
            "arena.solve(game)",
            lambda v: duality_gap(v.game.payoff, v.solution.row, v.solution.column) <= 6e-9,
        ),
        Claim(
            "what each player secures by naming one action first",
            "arena.solve(game)",
            lambda v: (v.solution.pure_maxmin, v.solution.pure_minmax) == (-1, 1),
        ),
        Claim("asks for a larger share of the range", "rough = ", lambda v: v.rough.gap <= 2e-3),
        Claim(
            "is the Brier score", 'score="squared"', lambda v: np.allclose(v.game.losses, [[0.01, 0.16], [0.04, 0.16]])
        ),
    ],
    "rl": [
        Claim("# the same", "arena.parallel_env(", lambda v: v.both.unwrapped.game.name == "lopsided"),
        Claim("Each episode is its own match", "arena.record(", lambda v: v.env.run.summary["episodes"] == 3),
        Claim(
            "keeps 20 rounds of each episode",
            "arena.record(",
            lambda v: set(v.env.run.rounds.groupby("episode")["step"].nunique()) == {20},
        ),
        Claim(
            "`exploitability` is the game's value minus that",
            "arena.evaluate(",
            lambda v: v.scores.summary["exploitability"] == approx(-v.scores.summary["worst_case"]),
        ),
        Claim(
            "def beat_the_last_action",
            "arena.evaluate(",
            lambda v: (
                first_seat(arena.play("rps", [v.beat_the_last_action, "fixed:action=2"], 100))["mean_reward"] >= 0.98
            ),
        ),
    ],
    "networks": [
        Claim(
            "gap=1e-10",
            "arena.wardrop(",
            lambda v: 20 * (1 + 0.15 * (v.selfish.flows[0] / 1000) ** 4) == approx(24 + 0.005 * v.selfish.flows[1]),
        ),
        Claim(
            "The system optimum has the least total time",
            "arena.wardrop(",
            lambda v: v.best.total_time < v.selfish.total_time,
        ),
        Claim(
            "they make the optimum the drivers' own choice",
            "tolled = ",
            lambda v: v.tolled.total_time == approx(v.best.total_time),
        ),
        Claim(
            "it builds the same network again",
            "again = ",
            lambda v: v.again.link_table().equals(v.table) and v.loaded.link_table().equals(v.table),
        ),
    ],
    "routes": [
        Claim(
            "whose ratio is the `price_of_anarchy`",
            "drivers = ",
            lambda v: v.drivers.summary["price_of_anarchy"] == approx(4 / 3),
        ),
        Claim("it always plays in mixed mode", "populations = ", lambda v: v.populations.summary["mode"] == "mixed"),
        Claim("The log has a row for each agent", "drivers = ", lambda v: v.drivers.rounds["seat"].nunique() == 2),
    ],
    "runs": [
        Claim(
            "`run.summary` is the last logged round",
            "run.save(",
            lambda v: first_seat(v.run)["regret"] == v.run.rounds["regret"].iloc[-2],
        ),
        Claim("It has the game's `value`", "run.save(", lambda v: v.run.summary["value"] == approx(20 / 7)),
        Claim(
            "The game's value lies between",
            "run.save(",
            lambda v: v.run.rounds["lower"].max() <= 20 / 7 <= v.run.rounds["upper"].min(),
        ),
        Claim("About 1,000 rounds", "run.save(", lambda v: v.run.rounds["round"].nunique() == approx(1000, rel=0.25)),
        Claim(
            "the summary as one strict JSON object",
            "lopsided --json",
            lambda v: json.loads(v.printed)["value"] == approx(20 / 7),
        ),
    ],
    "scenarios": [
        Claim(
            "A sweep plays every combination of its lists",
            "arena run steps.toml",
            lambda v: len(arena.load_run("steps").runs) == 2 * (2 * 3 * 3),
        ),
        Claim(
            "differ only in `rounds` and `seed` are one case",
            "arena run steps.toml",
            lambda v: arena.load_run("steps").runs["case"].nunique() == 2,
        ),
    ],
    "tournaments": [
        Claim("with every round logged", "table.replay(3)", lambda v: v.run.rounds["round"].nunique() == 1000),
        Claim("row 3 of `matches`", "table.replay(3)", lambda v: v.run.summary["seed"] == v.table.matches["seed"][3]),
        Claim(
            "Each pair plays each game in both seats",
            "arena.tournament(",
            lambda v: len(v.table.matches) == 3 * 2 * 2 * 10,
        ),
        Claim("with mean 1500", "arena.tournament(", lambda v: v.table.standings["elo"].mean() == approx(1500)),
    ],
}


def run_examples(page):
    """Run a page's blocks in the working directory, and yield each with the variables as it left them."""
    names = {}
    for language, file, code in BLOCK.findall(page.read_text()):
        if file:
            Path(file).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                names["printed"] = command(*shlex.split(line)[1:], cwd=Path.cwd()).stdout
                assert names["printed"]
        yield code, SimpleNamespace(**names)


@pytest.fixture
def own_names():
    """An example's agents and games must not take a built-in one's name for the tests that follow."""
    with patch.dict(CATALOGUE), patch.dict(KINDS), patch.dict(REGISTRY):
        yield


@pytest.mark.parametrize("name", CLAIMS)
def test_each_claim_is_in_its_page(name):
    (page,) = (page for page in PAGES if page.stem == name)
    words = " ".join(page.read_text().split())
    assert [claim.says for claim in CLAIMS[name] if claim.says not in words] == []


@pytest.mark.usefixtures("own_names")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_give_what_is_claimed_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims = CLAIMS.get(page.stem, [])
    verdicts = {}
    for code, variables in run_examples(page):
        verdicts |= {claim: claim.holds(variables) for claim in claims if claim.after in code and claim not in verdicts}
    assert [claim.after for claim in claims if claim not in verdicts] == [], "no example has these"
    assert [claim.says for claim in claims if not verdicts[claim]] == []
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


def agents_table():
    rows = ["| Name | Class | Feedback | Rule | Default | Bound |", "|---|---|---|---|---|---|"]
    for name, agent in sorted(REGISTRY.items()):
        if agent.__module__.startswith("arena_agents"):
            parts = re.split(r"(?:Rule|Default|Bound): ", " ".join(agent.__doc__.split()).replace("|", r"\|"))
            rows.append(
                f"| `{name}` | `{agent.__name__}` | {agent.feedback} | {' | '.join(map(str.strip, parts[1:]))} |"
            )
    return "\n".join(rows)


def test_the_table_of_agents_is_their_docstrings():
    assert agents_table() in (ROOT / "docs" / "agents.md").read_text(), f"docs/agents.md should have:\n{agents_table()}"


def test_the_other_names_are_listed():
    rows = [f"| `{name}` | {', '.join(f'`{alias}`' for alias in aliases)} |" for name, aliases in ALIASES.items()]
    assert "\n".join(["|---|---|", *rows, "\n"]) in (ROOT / "docs" / "agents.md").read_text()


def test_the_catalogue_is_listed():
    games = (ROOT / "docs" / "games.md").read_text()
    for name, maker in MAKERS.items():
        own = [p for p in parameters_of(maker) if p.kind != p.KEYWORD_ONLY]
        shown = [
            each.name if each.default is None else f"{each.name}={each.default}".lower().removesuffix(".0")
            for each in own
        ]
        assert f"| `{name}` | {', '.join(f'`{text}`' for text in shown)}".rstrip() + " |" in games


def test_the_scenarios_are_listed():
    manual = "".join(page.read_text() for page in PAGES)
    assert [path.name for path in ROOT.glob("scenarios/*.*") if f"{path.name}`" not in manual] == []
