"""Reading, saving and loading, beside the plainest way to move the same bytes."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import arena
from benchmarks.timing import DATA, Row, network, timed


def reader_rows(folder):
    random = np.random.default_rng(0)
    payoff = pd.DataFrame(random.normal(size=(1000, 1000))).rename(index="r{}".format, columns="c{}".format)
    opinions = pd.DataFrame(random.integers(2, size=(100_000, 20))).rename(
        columns=lambda at: f"e{at}" if at else "outcome"
    )
    edges = pd.DataFrame({"from": random.integers(50_000, size=200_000), "to": random.integers(50_000, size=200_000)})
    edges = edges.assign(cost=random.random(len(edges)), capacity=random.random(len(edges)))
    cases = [
        ("a 1000x1000 payoff CSV", payoff, arena.load_game, {}),
        ("the same with decimal commas", payoff, arena.load_game, {"sep": ";", "decimal": ","}),
        ("100,000 rounds of 19 experts' opinions", opinions, arena.load_experts, {}),
        ("an edge list of 200,000 links", edges, arena.load_network, {}),
    ]
    for name, table, read, style in cases:
        path = folder / "table.csv"
        table.to_csv(path, index=table is payoff, **style)
        theirs = timed(lambda path=path, style=style: pd.read_csv(path, float_precision="round_trip", **style))[0]
        yield Row(
            f"Reading {name}", timed(lambda path=path, read=read: read(path))[0], "pandas `read_csv`, unchecked", theirs
        )
    path = folder / "game.nfg"
    numbers = " ".join(f"{value} {-value}" for value in payoff.to_numpy()[:500, :500].ravel().tolist())
    path.write_text(f'NFG 1 R "" {{ "a" "b" }} {{ 500 500 }} {numbers}')
    texts = [
        ("a 500x500 .nfg file", lambda: arena.load_game(path), path),
        (
            "Chicago-Sketch's links and trips",
            lambda: network("Chicago-Sketch"),
            DATA / "networks/Chicago-Sketch/ChicagoSketch_trips.tntp",
        ),
        ("ak-4102.max", lambda: arena.load_network(DATA / "flows/ak-4102.max"), DATA / "flows/ak-4102.max"),
    ]
    for name, read, file in texts:
        theirs = timed(
            lambda file=file: [
                float(word)
                for word in file.read_text().replace(";", " ").split()
                if word[0].isdigit() and word[-1].isdigit()
            ]
        )[0]
        yield Row(f"Reading {name}", timed(read)[0], "`float` of each word", theirs)


def run_rows(folder):
    folders, run = (
        (folder / str(number) for number in itertools.count()),
        arena.play("rps", "hedge", 10**6, seed=0, log="all"),
    )
    theirs = timed(lambda: [table.to_parquet(folder / "table.parquet") for table in (run.rounds, run.strategies)], 1)[0]
    seconds, saved = timed(lambda: arena.play("rps", "hedge", 10**6, seed=0, log="all", out=next(folders)).folder, 1)
    yield Row(
        "Playing, streaming and reporting 1e6 logged rounds", seconds, "pandas `to_parquet` of the tables", theirs
    )
    theirs = timed(lambda: pd.read_parquet(saved / "rounds.parquet"))[0]
    yield Row("Loading their rounds", timed(lambda: arena.load_run(saved).rounds)[0], "pandas `read_parquet`", theirs)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        yield from reader_rows(Path(folder))
        yield from run_rows(Path(folder))
