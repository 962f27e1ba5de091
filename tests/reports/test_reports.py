import base64
import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import arena
from arena_agents import Fixed
from tests.support import command

HOSTILE = ["<script>alert(1)</script>", "$x^$", "[red]", "=SUM(A1)", "_hidden", "a\x1b[31m\x07", "../x", "漢字"]


def texts(page):
    pictures = [ElementTree.fromstring(base64.b64decode(code)) for code in re.findall(r"base64,([^\"]+)", page)]
    return {element.text for picture in pictures for element in picture.iter("{http://www.w3.org/2000/svg}text")}


def test_the_figures_show_the_logged_numbers():
    run = arena.play("rps", ["hedge", "fixed:sequence=[0,0,1]"], 500, seed=0)
    figures = run.figures()
    assert set(figures) >= {
        "regret",
        "average_regret",
        "value",
        "gap",
        "strategy_row_0",
        "strategy_column_0",
        "simplex_row_0",
    }
    regret, bound = figures["regret"].axes[0].lines[:2]
    np.testing.assert_array_equal([regret.get_ydata(), bound.get_ydata()], run.rounds[["regret", "bound"]][::2].T)
    assert (
        len(run.plot().axes) == len(figures) and run.plot("value").axes[0].get_title("left") == "Upper and lower value"
    )


def test_negative_regret_is_in_view():
    run = arena.play("rps", ["best-response", "fixed:sequence=[0,1,2]"], 500)
    assert run.figures()["regret"].axes[0].get_ylim()[0] <= run.rounds["regret"].min() < -400


def test_the_report_fetches_nothing():
    page = arena.play("braess", "hedge", 50).report()
    assert not re.search(r"<script|<link|https?://", page) and {"s>a>b>t", "The network: average flow"} <= texts(page)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_labels_stay_text_everywhere(tmp_path):
    game = arena.MatrixGame(payoff=np.eye(8), rows=HOSTILE, columns=HOSTILE, name=" ".join(HOSTILE[:2]))
    run = arena.play(game, [Fixed(HOSTILE[0]), Fixed(HOSTILE[5])], 20, out=tmp_path / "run")
    page = (tmp_path / "run" / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and set(HOSTILE) - {HOSTILE[5]} <= texts(page)
    run.plot().savefig(io.BytesIO(), format="png")
    printed = command("report", "run", "--csv", "tables", cwd=tmp_path).stdout
    assert "\x1b" not in printed and "\x07" not in printed and "$x^$" in printed and "[31m" in printed
    with (tmp_path / "tables" / "strategies.csv").open(encoding="utf-8-sig") as file:
        assert "'=SUM(A1)" in {row["label"] for row in csv.DictReader(file)}


def test_node_and_entrant_names_stay_text():
    links = [{"from": "$a^$", "to": "<b>", "slope": 1, "name": name} for name in HOSTILE[:3]]
    assert {"$a^$", "<b>"} <= texts(arena.play(arena.RouteChoice(links), "hedge", 5).report())
    game = arena.MatrixGame(payoff=np.eye(3), rows=HOSTILE[:3], columns=HOSTILE[:3])
    page = arena.tournament(game, list(map(Fixed, HOSTILE[:3])), 5).report()
    assert "<script" not in page and "fixed:action=$x^$" in texts(page)


@pytest.mark.parametrize(
    "solve, title",
    [
        (lambda: arena.wardrop("city"), "Relative gap"),
        (lambda: arena.concurrent_flow("city:size=4"), "The two bounds closing"),
        (lambda: arena.max_flow([{"from": "s", "to": "t", "capacity": 0}]), "The two bounds closing"),
        (lambda: arena.maximize([1, 2], [[1, 1], [1, -1]], [4, 1]), "The two bounds closing"),
        (lambda: arena.maximize([1], [[1]], [-1]), "The two bounds closing"),
        (lambda: arena.feasible([[1, 2]], [0.5], simplex=True), "The two bounds closing"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_solvers_answer_is_saved_with_its_figures(tmp_path, solve, title):
    answer = solve()
    saved = arena.load_run(answer.save(tmp_path / "answer"))
    assert type(saved) is type(answer) and saved.summary == answer.summary and title in texts(saved.report())
    assert len(list(saved.export_csv(tmp_path / "csv").iterdir())) == len(answer.tables)
