"""A program that follows the released manual keeps working."""

from tests.support import ROOT
from tests.test_docs import run_examples


def test_the_examples_that_have_since_been_changed_still_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *_, (_, last) = run_examples(ROOT / "tests" / "fixtures" / "released_manual.md")
    assert last.found.violation <= 0.01
    assert last.best.lower <= 10 <= last.best.upper
    assert "weighted-majority" in last.printed
