"""A result on disk: Parquet tables, and a manifest that is written last and so marks the folder as whole."""

import contextlib
import functools
import importlib.metadata
import json
import os
import platform
import re
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.core.errors import InputError
from arena.core.text import strict

FORMAT = 1
MANIFEST = "run.json"
PACKAGES = ("regret-arena", "numpy", "numba", "pandas")


def require_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already has something in it, and is never overwritten; choose another folder")


def fresh_folder(parent: Path, name: str) -> Path:
    """An unused path directly under the parent, whatever characters the name has."""
    stem = re.sub(r"[^A-Za-z0-9+]+", "-", name).strip("-")[:40] or "run"
    return parent / f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


@contextlib.contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Claim an empty folder. If the writing fails, the files of a result are taken out of it again."""
    require_unused(folder)
    claim = folder / ".writing"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        claim.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another folder") from None
    try:
        yield folder
    except BaseException:
        if not (folder / MANIFEST).exists():
            for path in [*folder.glob("*.parquet"), *folder.glob("*.part")]:
                path.unlink()
        raise
    finally:
        claim.unlink()


def replace_text(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    partial = path.with_name(path.name + ".part")
    try:
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@functools.cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in PACKAGES}


def write_manifest(folder: Path, content: dict[str, Any]) -> None:
    for table in folder.glob("*.parquet"):  # they must be on the disk before the manifest says so
        with table.open("ab") as file:
            os.fsync(file.fileno())
    manifest = strict({"format": FORMAT, "versions": versions(), **content})
    replace_text(folder / MANIFEST, json.dumps(manifest, indent=1, allow_nan=False) + "\n")


def require_known_format(folder: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(f"{folder} has format {version}, and this arena reads up to {FORMAT}; upgrade it")


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        why = f"it has no {MANIFEST}, so it is not a run or was never finished" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder}: {why}")
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        require_known_format(folder, manifest["format"])
        for name in manifest["tables"]:
            if not re.fullmatch(r"\w+", name) or not (folder / f"{name}.parquet").is_file():
                raise InputError(f"{folder}: the table {name}.parquet is missing")
        return {key: manifest[key] for key in ("kind", "summary", "scenario", "tables")}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged: {type(error).__name__}: {error}") from None
