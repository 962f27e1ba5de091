"""The base of runs, sweeps, tournaments and solvers' answers."""

from __future__ import annotations

import functools
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, cast

import pandas as pd

from arena.core.checks import choice
from arena.core.errors import InputError
from arena.core.text import strict
from arena.networks.maps import Mappable
from arena.results.folder import new_folder, replace_text, write_manifest
from arena.results.summary import Summary, Titled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from arena.reports.panel import Panel

Folder = str | os.PathLike[str]
Part: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame] | Path


class Tables(Mapping[str, pd.DataFrame]):
    """Tables by name, each built or read from its file when first asked for."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        self.parts = dict(parts)

    def __getitem__(self, name: str) -> pd.DataFrame:
        part = self.parts[name]
        if not isinstance(part, pd.DataFrame):
            self.parts[name] = part = _read(part) if isinstance(part, Path) else part()
        return part

    def __contains__(self, name: object) -> bool:
        return name in self.parts

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __reduce__(self) -> Any:
        return Tables, (dict(self),)


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (ValueError, OSError) as error:
        raise InputError(f"{path} is damaged or gone: {error}") from None


class Result(Mappable):
    """`summary` is what `--json` prints, `tables` holds DataFrames, and `scenario` says what was asked for.

    The summary is given as a model, or as a function that makes one when it is first needed. One that was saved comes
    back as a mapping.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        summary: Summary | Callable[[], Summary] | Mapping[str, Any] | Callable[[], Mapping[str, Any]],
        tables: Mapping[str, Part],
        scenario: Mapping[str, Any] | None = None,
    ) -> None:
        self._summary = summary
        self.tables = Tables(tables)
        self.scenario = dict(scenario or {})
        self.folder: Path | None = None

    @functools.cached_property
    def summary_model(self) -> Summary | Mapping[str, Any]:
        return self._summary() if callable(self._summary) else self._summary

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        model = self.summary_model
        return model.as_dict() if isinstance(model, Summary) else dict(strict(dict(model)))

    def titled(self, title: str) -> Self:
        """The same result, with that title as its summary's `name`."""
        rest = {key: value for key, value in self.summary.items() if key != "name"}
        other = object.__new__(type(self))
        vars(other).update({key: value for key, value in vars(self).items() if key not in ("summary", "summary_model")})
        other._summary = Titled(name=title, rest=rest)
        return other

    def __getstate__(self) -> dict[str, Any]:
        self.store_inputs()
        return {"_summary": self.summary, "tables": self.tables, "scenario": self.scenario, "folder": self.folder}

    @classmethod
    def from_manifest(cls, folder: Path, manifest: dict[str, Any]) -> Self:
        files = {name: folder.absolute() / f"{name}.parquet" for name in manifest["tables"]}
        result = cls(manifest["summary"], files, manifest["scenario"])
        result.folder = folder
        return result

    def table(self, name: str) -> pd.DataFrame:
        return self.tables[choice("table", name, self.tables)]

    def _map_tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        if "links" not in self.tables or "nodes" not in self.tables:
            raise InputError(f"this {self.kind} has no table of a network's links, so there is nothing to put on a map")
        return self.tables["nodes"], self.tables["links"]

    def store_inputs(self) -> None:
        """Add to `scenario` and `tables` whatever a replay needs that so far only this object holds."""

    def panels(self) -> list[Panel]:
        """The figures that suit this result, not yet drawn."""
        raise NotImplementedError

    def figures(self) -> dict[str, Figure]:
        """The report's figures by name."""
        return {panel.name: panel.figure() for panel in self.panels()}

    def plot(self, name: str | None = None, ax: Axes | None = None) -> Figure:
        """All figures on one pyplot figure; or the named one, on your own axes if you like."""
        from arena.reports.panel import named_panels, plot_panels

        return plot_panels(self.panels() if name is None else named_panels(self.panels(), name), ax)

    def report(self) -> str:
        """The report as one self-contained HTML page."""
        from arena.reports.page import render_page

        return render_page(self.kind, self.summary, self.panels())

    def save(self, folder: Folder) -> Path:
        """Write the tables, the manifest and the report into a new folder."""
        with new_folder(Path(folder)) as claimed:
            self.write(claimed)
        return claimed

    def write(self, folder: Path) -> None:
        """Fill a folder that has been claimed."""
        self.store_inputs()
        for name, part in self.tables.parts.items():
            path = folder.absolute() / f"{name}.parquet"
            if not isinstance(part, Path):
                self.tables[name].to_parquet(path, index=False)
            elif part != path:
                shutil.copyfile(part, path)
        content = {"kind": self.kind, "seed": self.summary.get("seed"), "summary": self.summary}
        write_manifest(folder, content | {"scenario": self.scenario, "tables": list(self.tables)})
        self.folder = folder
        replace_text(folder / "report.html", self.report())

    def export_csv(self, folder: Folder) -> Path:
        """Write every table as CSV into a new folder. Text that a spreadsheet would run gets a leading apostrophe."""
        with new_folder(Path(folder)) as claimed:
            for name, table in self.tables.items():
                safe = table.apply(_as_text) if len(table) else table
                safe.to_csv(claimed / f"{name}.csv", index=False, encoding="utf-8-sig")
        return claimed

    def __repr__(self) -> str:
        shown = (f"{key}={value!r}" for key, value in self.summary.items() if not isinstance(value, dict | list))
        return f"{type(self).__name__}({', '.join(shown)})"


def _as_text(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    joined = column.map(lambda cell: " ".join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell)
    text = joined.astype("string")
    # A spreadsheet may split at a semicolon where the file has commas, so what follows one is a cell too.
    return text.str.replace(r"(^|[;\t\r\n])(\s*[=+\-@])", r"\1'\2", regex=True)


def table_property(name: str, doc: str) -> pd.DataFrame:
    """A property, typed as what it gives."""
    return cast(pd.DataFrame, property(functools.partial(Result.table, name=name), doc=doc))


def summary_property(name: str) -> Any:
    return property(lambda result: result.summary[name])
