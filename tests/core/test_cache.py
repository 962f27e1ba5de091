"""Compiled code is never stale, and the cache looks after itself."""

import importlib
import os
import subprocess
import sys
import types

import numba
import numpy as np
import pytest

from arena.core.compiled import cache, helper, kernel
from arena.core.compiled.reach import Reach
from arena_agents import Rule

HELPERS = """
from arena.core.compiled import helper
from constants import FACTOR

@helper
def scaled(x):
    return FACTOR * x + {offset}
"""
KERNEL = """
from arena.core.compiled import kernel
import helpers

@kernel
def answer(x: float) -> float:
    return helpers.scaled(x)
"""
SHARE = 0.25


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, in what stands for a new process."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_addresses", {})
    return cache.folder()


def test_an_edit_in_another_file_takes_effect_in_the_next_process(write, tmp_path):
    def answer():
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        code = "import main; print(main.answer(10.0))"
        return float(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=variables))

    write("main.py", KERNEL)
    for factor, offset in (2, 0), (2, 1), (3, 1):
        write("constants.py", f"FACTOR = {factor}")
        write("helpers.py", HELPERS.format(offset=offset))
        assert answer() == 10 * factor + offset


def doubling(factor=2):
    def double(x: float) -> float:
        return factor * x

    return kernel(double)


def test_a_second_process_compiles_nothing(folder, monkeypatch):
    assert doubling()(4.0) == 8
    cache._addresses.clear()
    monkeypatch.setattr(numba, "cfunc", None)
    assert doubling()(5.0) == 10


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[:200], lambda whole: whole[:900] + bytes(99) + whole[999:]]
)
def test_a_damaged_entry_is_compiled_again(folder, damage):
    doubling()(1.0)
    (entry,) = folder.iterdir()
    damaged = damage(entry.read_bytes())
    entry.write_bytes(damaged)
    cache._addresses.clear()
    assert doubling()(4.0) == 8 and entry.read_bytes() != damaged


def test_old_entries_do_not_pile_up(folder, monkeypatch):
    assert [doubling(factor)(1.0) for factor in range(7)] == list(range(7))
    assert len(list(folder.iterdir())) == cache.VERSIONS_KEPT
    for stray in range(20):
        (folder / f"other{stray}.0").touch()
    monkeypatch.setattr(cache, "ENTRIES_KEPT", 10)
    doubling(7)(1.0)
    assert len(list(folder.iterdir())) == 10


def test_it_plays_with_nowhere_to_write(folder):
    folder.parent.write_text("a file, where the folder should be")
    assert doubling()(4.0) == 8


def first_share():
    return SHARE


def test_a_constant_that_changes_between_matches_takes_effect(monkeypatch):
    class Biased(Rule):
        def strategy(self, p):
            p[0] = first_share()
            p[1] = 1 - p[0]

    assert Biased().learner(2).strategy[0] == 0.25
    monkeypatch.setitem(globals(), "SHARE", 0.5)
    assert Biased().learner(2).strategy[0] == 0.5


def test_the_digest_sees_every_way_to_reach_a_number():
    def ways(value):
        module = types.ModuleType("mine")
        module.size = value
        table = np.full(2000, 1.0)
        table[1000] = value
        holder = type("Holder", (), {"size": value})
        jitted = numba.njit(lambda: value)
        inlined = helper(lambda: value)
        pair = ((1, value),)
        return [
            lambda: module.size,
            lambda: table[0],
            lambda: holder.size,
            lambda: jitted(),
            lambda: inlined(),
            lambda: pair,
            lambda x=value: x,
            lambda: [value for _ in range(2)],
        ]

    first, again, other = ([Reach([way]).digest for way in ways(value)] for value in (1.0, 1.0, 2.0))
    assert first == again and not set(first) & set(other)


def test_a_built_ins_digest_changes_with_a_helper_of_the_packages(monkeypatch):
    hedge = importlib.import_module("arena_agents.hedge")
    before = Reach([hedge.Hedge.strategy], hedge.Hedge).digest
    monkeypatch.setattr("arena.core.compiled.vectors.SMALLEST_EXPONENT", -500.0)
    assert Reach([hedge.Hedge.strategy], hedge.Hedge).digest != before
