"""`python -m benchmarks [NAME ...]` prints the table of docs/performance.md."""

import importlib
import sys
import warnings

NAMES = (
    "play",
    "sweeps",
    "own_code",
    "commands",
    "environments",
    "solver",
    "traffic",
    "events",
    "flows",
    "tournaments",
    "files",
)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Work | arena | Peer | Peer's time | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    for name in sys.argv[1:] or NAMES:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print(row, flush=True)
