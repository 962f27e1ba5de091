"""Finished tasks on disk, a line of JSON for each, so that work can be killed and resumed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.core.compiled.draws import resolve_seed
from arena.core.errors import InputError
from arena.results.folder import FORMAT, MANIFEST, read_manifest, replace_text, require_known_format, require_unused

NAME = "journal.jsonl"


class Journal:
    """Its first line says which work it belongs to. With no seed given, that line's is used."""

    def __init__(self, folder: Path, identity: str, seed: int | None) -> None:
        self.folder = folder
        self.path = folder / NAME
        self.finished = (folder / MANIFEST).exists()
        if self.finished:
            header = read_manifest(folder)["scenario"]
        elif self.path.exists():
            header = self._read_header()
        else:
            header = self._begin(identity, resolve_seed(seed))
        if header.get("identity") != identity or seed not in (None, header["seed"]):
            raise InputError(
                f"{folder} holds other work: its games, agents, code or options differ, or another version of arena "
                "began it; choose another folder"
            )
        self.seed: int = header["seed"]

    def _read_header(self) -> Any:
        with self.path.open("rb") as file:
            header = self._parse(file.readline(), 1)
        require_known_format(self.folder, header.get("format", 0))
        return header

    def _begin(self, identity: str, seed: int) -> dict[str, Any]:
        header = {"format": FORMAT, "identity": identity, "seed": seed}
        if self.folder.is_dir():
            self.path.with_name(NAME + ".part").unlink(missing_ok=True)  # killed while it wrote that line
        require_unused(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        replace_text(self.path, json.dumps(header) + "\n")
        return header

    def _parse(self, line: bytes, number: int) -> Any:
        try:
            return json.loads(line)
        except ValueError:
            raise InputError(
                f"{self.path}: line {number} is damaged; delete it, and its matches are played again"
            ) from None

    def saved(self) -> Iterator[Any]:
        """The entries so far. A last line that was cut short is dropped."""
        with self.path.open("r+b") as file:
            whole = len(file.readline())
            for number, line in enumerate(file, 2):
                if line.endswith(b"\n"):
                    whole += len(line)
                    yield self._parse(line, number)
            file.truncate(whole)

    def add(self, entry: object) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
