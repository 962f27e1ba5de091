import itertools

import pytest

import arena
from tests.scenarios.test_gallery import outside_the_gallery


def cases(result, column):
    return [case[column] for case in result.summary["cases"] if case["seat"] == result.summary["cases"][0]["seat"]]


def exponents(result):
    return [
        fit["exponent"] for fit in result.summary["exponents"] if fit["seat"] == result.summary["exponents"][0]["seat"]
    ]


CLAIMS = {
    "minmax": lambda r: exponents(r) == pytest.approx([0.5, 1], abs=0.02) and "horizons" in r.figures(),
    "last_iterate": lambda r: (
        cases(r, "last_gap")[0] > 1 and cases(r, "last_gap")[1] < 1e-3 and cases(r, "gap")[0] < 0.05
    ),
    "weighted_majority": lambda r: cases(r, "mean_reward") == pytest.approx([-1, -0.5], abs=0.02),
    "follow_the_leader": lambda r: exponents(r) == pytest.approx([1, 0.5], abs=0.02),
    "bandit": lambda r: min(cases(r, "regret")[:3]) > 3 * cases(r, "regret")[3] and max(exponents(r)) < 0.6,
    "race": lambda r: (
        len(r.summary["race"]) == 20
        and r.summary["race"][0]["case"] == "predictive-rm+"
        and r.summary["race"][16]["rounds_to_gap"] > 1000
    ),
    "commuter": lambda r: cases(r, "regret")[2] < -5000 and 0 < cases(r, "regret")[0] < cases(r, "bound")[0],
    "braess": lambda r: cases(r, "last_total_time") == pytest.approx([2, 1.5], abs=0.03),
    "pigou": lambda r: cases(r, "last_total_time") == pytest.approx([1, 0.75], abs=0.01),
    "swinging": lambda r: cases(r, "last_total_time") == pytest.approx([1, 0.5], abs=0.01),
    "city": lambda r: max(cases(r, "last_gap")) < 1e-3,
    "closure": lambda r: (
        r.periods["trip_time"].tolist() == pytest.approx(r.periods["equilibrium_trip_time"].tolist(), rel=0.01)
        and r.periods["trip_time"][1] > 1.05 * r.periods["trip_time"][0]
    ),
    "toll_road": lambda r: r.links[["flow_hurried", "flow_thrifty"]].iloc[0].tolist() == pytest.approx([300, 0], abs=1),
    "flow_game": lambda r: (r.summary["lower"], r.summary["upper"]) == pytest.approx((0.5, 0.5), abs=0.005),
    "tournament": lambda r: r.standings["entrant"][0] == "pattern-hedge",
}


@pytest.mark.parametrize("path", outside_the_gallery("*.toml"), ids=lambda path: path.stem)
def test_each_scenario_shows_what_its_title_says(path, tmp_path):
    arena.run_scenario(path, out=tmp_path / "out")
    saved = arena.load_run(tmp_path / "out")
    assert CLAIMS[path.stem](saved) and saved.summary["name"] in path.read_text() and arena.replay(saved)["same"]


def test_a_sweep_over_parameters_seeds_and_horizons_on_any_number_of_workers(write):
    path = write(
        "s.toml",
        'game = "random:rows={size}"\nagents = "hedge:eta={eta}"\n[sweep]\n'
        "size = [2, 5]\neta = [0.1, 1]\nseed = [1, 2]\nrounds = [10, 30]\n",
    )
    one, two = (arena.run_scenario(path, jobs=jobs).runs for jobs in (1, 2))
    alone = arena.play("random:rows=5", "hedge:eta=0.1", 30, seed=2).summary["seats"]["row_0"]["regret"]
    assert one.equals(two) and len(one) == 32
    assert one.query("case == 'size=5, eta=0.1' and seed == 2 and rounds == 30")["regret"].iloc[0] == alone


def test_a_files_sweep_is_the_calls_with_its_rows_in_the_order_of_its_keys(write):
    write("game.csv", "3,-1,0\n-2,4,1\n")
    path = write(
        "s.toml",
        'game = "game.csv"\nagents = "{agent}:eta={jobs}"\nrounds = 99\nquantiles = [0.25]\n[sweep]\n'
        'seeds = [2, 1]\nagent = ["hedge", "exp3"]\nrounds = [20, 10]\njobs = [0.5]\n',
    )
    filed = arena.run_scenario(path)
    first_seat = filed.runs.iloc[::2]
    expected = list(itertools.product([2, 1], ["hedge", "exp3"], [20, 10]))
    assert list(zip(first_seat["seed"], first_seat["swept_agent"], first_seat["rounds"], strict=True)) == expected
    lists = {"agent": ["hedge", "exp3"], "jobs": [0.5]}
    called = arena.sweep(
        path.with_name("game.csv"), "{agent}:eta={jobs}", [20, 10], seed=[2, 1], over=lists, quantiles=[0.25]
    )
    assert filed.curves.equals(called.curves) and "regret_q25" in filed.curves


def test_files_are_found_beside_the_scenario_however_it_was_saved(write):
    write("my game.csv", "0,1,2\n3,-1,0\n-2,4,1\n")
    path = write("s.toml", '\ufeffKind = "solve"\r\n[Game]\r\nfile = "my game.csv:header=true"\r\nLOSS = false\r\n')
    assert arena.run_scenario(path).value == pytest.approx(0.5)


def test_networks_flows_and_programs(write):
    write("trips.csv", "origin,destination,demand\nA,B,4\n")
    links = (
        'links = [{from = "A", to = "B", slope = 1, capacity = 3}, '
        '{from = "A", to = "B", cost = 1, capacity = 5}]\ntrips = "trips.csv"\n'
    )
    roads = f'{links}ignore = ["capacity"]\n'
    assert arena.run_scenario(write("s.toml", f'kind = "solve"\n[game]\n{roads}')).flows == pytest.approx([1, 3])
    assert arena.run_scenario(
        write("s.toml", f'kind = "flow"\nproblem = "concurrent"\n[network]\n{links}')
    ).upper == pytest.approx(2, rel=0.05)
    placed = arena.run_scenario(
        write("s.toml", f'agents = "rm+"\n[game]\n{roads}[game.positions]\nA = [0, 0]\nB = [1, 2]\n')
    )
    assert placed.tables["nodes"]["y"].tolist() == [0, 2]
    write("p.lp", "Maximize\n x + y\nSubject To\n x + 2 y <= 4\nEnd\n")
    program = arena.run_scenario(write("s.toml", 'title = "Mine"\nkind = "lp"\nfile = "p.lp"'))
    assert program.upper == pytest.approx(4, rel=0.05) and next(iter(program.summary.items())) == ("name", "Mine")


@pytest.mark.parametrize(
    "text, message",
    [
        ('game = "rps"\nagents = "mwu"\nronds = 5', "Did you mean 'rounds'"),
        ('game = "rps"\nagents = "mwu"\n[sweep]\nrond = [5]', "Did you mean 'rounds'"),
        ('game = "rps"\nagents = "mwu"\n[sweep]\nrounds = 5', "'sweep.rounds' is 5"),
        ('game = "rps"\nagents = "mwu"\n[sweep]\nrounds = []', "no values"),
        ('game = "rps"\nagents = "mwu"\nrounds = "many"', "'rounds' is 'many'"),
        ('game = "rps"\nagents = "mwu"\ntarget_gap = 0.1', "target_gap is for a race"),
        ('game = "rps"\nagents = "mwu"\nswap = 1', "'swap' is 1"),
        ('game = "rps"\nagents = "mwu"\nquantiles = [0.5]', "quantiles are taken over"),
        ('agents = "mwu"\n[sweep]\ngame = [5]', "a game must be a text or a table"),
        ('game = "rps"\nagents = "mwu"\n[sweep]\nseed = [1]\nseeds = [2]', "both seed and seeds"),
        ('agents = "mwu"\n[sweep]\nseed = [1]', "'game' is missing"),
        ('agents = "mwu"', "'game' is missing"),
        ('game = "rps', "not valid TOML.*line 1|not valid TOML.*end of document"),
        ('kind = "turnament"', "Did you mean 'tournament'"),
        ('agents = "mwu"\n[game]\npayof = [[1]]', "Did you mean 'payoff'"),
        ('agents = "mwu"\n[game]\npayoff = [[1]]\nrow = ["a"]', "Did you mean 'rows'"),
        ('agents = "mwu"\n[game]\nlinks = [{from = "s", to = "t", cots = 1}]', "Did you mean 'cost'"),
        ('game = "rps"\nagents = "os.system:command=ls"', "unknown agent"),
        ('game = "rps"\nagents = "mwu"\nplugin = "evil.py"', "unknown key 'plugin'"),
        (
            f'game = "rps"\nagents = "mwu"\n[sweep]\nseed = {list(range(1000))}\nrounds = {list(range(1, 1000))}',
            "past the limit",
        ),
    ],
    ids=range(20),
)
def test_a_mistake_gets_the_file_and_the_fix(write, text, message):
    with pytest.raises(arena.InputError, match=rf"s\.toml: .*({message})"):
        arena.run_scenario(write("s.toml", text))
