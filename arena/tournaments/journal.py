"""Finished matches on disk, a line a batch, so that a tournament can be killed and resumed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.results.folder import FORMAT, MANIFEST, read_manifest, replace_text, require_known_format, require_unused
from arena.tournaments.fixtures import MatchResult

NAME = "journal.jsonl"


class Journal:
    """Its first line says which tournament it belongs to. With no seed given, that line's is used."""

    def __init__(self, folder: Path, identity: str, seed: int | None) -> None:
        self.folder, self.path = folder, folder / NAME
        self.finished = (folder / MANIFEST).exists()
        if self.finished:
            header = read_manifest(folder)["scenario"]
        elif self.path.exists():
            with self.path.open("rb") as file:
                header = self._parse(file.readline(), 1)
            require_known_format(folder, header.get("format", 0))
        else:
            header = {"format": FORMAT, "identity": identity, "seed": resolve_seed(seed)}
            if folder.is_dir():
                self.path.with_name(NAME + ".part").unlink(missing_ok=True)  # killed while it wrote that line
            require_unused(folder)
            folder.mkdir(parents=True, exist_ok=True)
            replace_text(self.path, json.dumps(header) + "\n")
        if header.get("identity") != identity or seed not in (None, header["seed"]):
            raise InputError(
                f"{folder} holds other work: its games, entrants, code or options differ; choose another folder"
            )
        self.seed: int = header["seed"]

    def _parse(self, line: bytes, number: int) -> Any:
        try:
            return json.loads(line)
        except ValueError:
            raise InputError(
                f"{self.path}: line {number} is damaged; delete it, and its matches are played again"
            ) from None

    def saved(self) -> Iterator[list[MatchResult]]:
        """The batches so far. A last line that was cut short is dropped."""
        with self.path.open("r+b") as file:
            whole = len(file.readline())
            for number, line in enumerate(file, 2):
                if line.endswith(b"\n"):
                    whole += len(line)
                    yield [MatchResult(*outcome) for outcome in self._parse(line, number)]
            file.truncate(whole)

    def add(self, outcomes: list[MatchResult]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(outcomes) + "\n")
