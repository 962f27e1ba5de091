"""Whole commands, from a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import Row, timed

ARENA = str(Path(sys.executable).with_name("arena"))
IMPORTS = "import numba, pandas, pettingzoo, matplotlib.pyplot"


def run(*command, fresh_cache=False):
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | ({"NUMBA_CACHE_DIR": folder} if fresh_cache else {})
        subprocess.run(command, cwd=folder, env=variables, check=True, stdout=subprocess.DEVNULL)


def rows():
    play = ARENA, "play", "rps", "mwu", "best-response"
    imports = timed(lambda: run(sys.executable, "-c", IMPORTS), 5)[0]
    name = "`arena play rps mwu best-response`, report included"
    yield Row(name, timed(lambda: run(*play), 5)[0], f"`{IMPORTS}`", imports, 1 / 3)
    yield Row("The same, compiling", timed(lambda: run(*play, fresh_cache=True), 1)[0], "The same", imports, 1 / 12)
    numpy = timed(lambda: run(sys.executable, "-c", "import numpy"), 9)[0]
    yield Row("`arena --help`", timed(lambda: run(ARENA, "--help"), 9)[0], "`import numpy`", numpy, 1 / 4)
