import os
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A suite that was started in the background inherits a deaf ear for Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ |= {"MPLBACKEND": "Agg", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="session")
def data():
    """Public data sets with known answers, which may not be redistributed with the project."""
    folder = Path(os.environ.get("ARENA_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        (pytest.fail if os.environ.get("ARENA_TEST_ALL") else pytest.skip)("set ARENA_DATA to the reference data")
    return folder


@pytest.fixture
def write(tmp_path):
    """Writes text to a file, byte for byte, and returns its path."""

    def write_file(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write_file
