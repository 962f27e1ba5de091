"""Opening a user's file, and naming it in whatever goes wrong."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from arena.core.checks import within_limit
from arena.core.errors import ArgumentError, InputError, unknown
from arena.core.text import parse

Source = str | os.PathLike[str]
Reader = TypeVar("Reader")
MAX_BYTES = 1_500_000_000
OPTION = re.compile(r"(?:\[[^\]]*\]|[^,])+")  # up to the next comma that is not in a list
FURTHER_COLON = re.compile(r":(?=\s*[\w-]+\s*=)(?![^\[\]]*\])")
WITH_OWN_OPTIONS = re.compile(r"\s*(trips|traffic)\s*=.*\.\w+$", re.IGNORECASE)


def split_options(source: Source) -> tuple[Path, dict[str, Any]]:
    """A file's or a folder's name may carry options as a catalogue name does: `game.csv:header=false`."""
    found = re.fullmatch(r"(.+?\.\w+)(:\s*[\w-]+\s*=.*)", os.fspath(source))
    folder = re.fullmatch(r"(.+?)(:\s*[\w-]+\s*=.*)", os.fspath(source))
    if folder and is_folder(Path(folder[1])):
        found = folder
    return (Path(found[1]), parse(":" + OPTION.sub(_with_commas, found[2][1:]))[1]) if found else (Path(source), {})


def _with_commas(option: re.Match[str]) -> str:
    """A further colon parts options as a comma does, until one names another file, whose own options then follow."""
    parts = FURTHER_COLON.split(option[0])
    last = next((at for at, part in enumerate(parts) if WITH_OWN_OPTIONS.match(part)), len(parts) - 1)
    return ",".join([*parts[:last], ":".join(parts[last:])])


def is_folder(path: Path) -> bool:
    with contextlib.suppress(OSError):  # such as a name that is too long
        return path.is_dir()
    return False


def reader_for(what: str, path: Path, readers: Mapping[str, Reader]) -> Reader:
    if path.suffix.lower() not in readers:
        *others, last = readers
        raise InputError(f"{path}: a {what} file must end in {', '.join(others)} or {last}")
    return readers[path.suffix.lower()]


def only_options(options: dict[str, Any], *known: str) -> None:
    for key in options:
        if key not in known:
            raise ArgumentError(unknown("option", key, known))


@contextlib.contextmanager
def reading(path: Path | None) -> Iterator[None]:
    """Put the file's name, if there is a file, before the message of any input error."""
    try:
        yield
    except InputError as error:
        if path is None:
            raise
        kind = ArgumentError if isinstance(error, ArgumentError) else InputError
        raise kind(f"{path}: {error}") from None


@contextlib.contextmanager
def opening() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError((error.strerror or str(error)).lower()) from None


def read_text(path: Path) -> str:
    try:
        with opening():
            within_limit("bytes", path.stat().st_size, MAX_BYTES)
            text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start + 1} is not UTF-8; save the file as UTF-8 text") from None
    if "\0" in text:
        raise InputError("it holds zero bytes, so it is not UTF-8 text; save it as that")
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
