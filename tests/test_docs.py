"""The manual's examples run, and its tables agree with the code."""

import inspect
import re
import shlex

import pytest

from arena.engine.game import CATALOGUE
from arena_agents import REGISTRY
from tests.support import ROOT, command

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, file, code in BLOCK.findall(page.read_text()):
        if file:
            (tmp_path / file).write_text(code)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                assert command(*shlex.split(line)[1:], cwd=tmp_path).stdout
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


def test_the_catalogue_and_the_scenarios_are_listed():
    games = (ROOT / "docs" / "games.md").read_text()
    for name, maker in CATALOGUE.items():
        own = [p for p in inspect.signature(maker).parameters.values() if p.kind != p.KEYWORD_ONLY]
        shown = [
            each.name if each.default is None else f"{each.name}={each.default}".lower().removesuffix(".0")
            for each in own
        ]
        assert f"| `{name}` | {', '.join(f'`{text}`' for text in shown)}".rstrip() + " |" in games
    manual = "".join(page.read_text() for page in PAGES)
    assert [path.name for path in ROOT.glob("scenarios/*.*") if f"{path.name}`" not in manual] == []
