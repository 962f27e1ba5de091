"""Files with a slip that would quietly make them another problem."""

import pandas as pd
import pytest

import arena


@pytest.mark.parametrize(
    "row, message",
    [
        ("x + y/2 <= 4", "'y/2' would be read as a variable's name"),
        ("2(x + y) <= 4", "multiply brackets out"),
        ("x <= y", "variables on the left"),
    ],
)
def test_arithmetic_in_an_lp_file_is_refused(write, row, message):
    with pytest.raises(arena.InputError, match=message):
        arena.solve_program(write("a.lp", f"Maximize\n 3 x + 2 y\nst\n c: {row}\n d: y <= 100\nEnd\n"))


def test_an_indexed_variable_is_not_arithmetic(write):
    text = "Maximize\n 3 x(1) + 2 x(2,a)\nst\n c: x(1) + x(2,a) <= 4\nEnd\n"
    assert arena.solve_program(write("a.lp", text)).optimum == pytest.approx(12)


def test_a_blank_capacity_is_refused_and_inf_never_jams(write):
    links = "from,to,time,capacity\ns,t,0:10:00,1000\ns,t,0:12:00,{}\n"
    with pytest.raises(arena.InputError, match="line 3 has a time and no capacity"):
        arena.load_network(write("a.csv", links.format("")))
    flows = arena.wardrop(arena.load_network(write("b.csv", links.format("inf")), demand=2000)).flows
    assert flows[0] == pytest.approx(1000 * (0.2 / 0.15) ** 0.25)


@pytest.mark.parametrize(
    "header, message",
    [
        ("a,b,observed", "named like the outcome"),
        ("a,weight,outcome", "weight on the rounds"),
        ("a (°F),b (°C),outcome", "different units"),
    ],
)
def test_a_column_that_is_no_fellow_expert_is_refused(write, header, message):
    with pytest.raises(arena.InputError, match=message):
        arena.load_experts(write("a.csv", f"{header}\n20.5,19.5,20\n18.5,21.5,19\n22.5,20.5,21.5\n"))


def test_the_summary_names_the_experts_and_the_score(write):
    game = arena.load_experts(write("a.csv", "a,hour,b,outcome\n20.5,22,19.5,20\n18.5,23,21.5,19\n22.5,0,20.5,21.5\n"))
    summary = arena.play(game, "ada-hedge").summary
    assert (summary["experts"], summary["score"]) == (["a", "b"], "absolute")


def test_a_cross_table_with_its_names_in_a_column_is_told_the_fix():
    with pytest.raises(arena.InputError, match="use set_index"):
        arena.nash_average(pd.DataFrame({"name": ["a", "b"], "a": [0, 1], "b": [-1, 0]}))
