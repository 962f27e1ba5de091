"""Links as GeoJSON and as a GeoDataFrame, from the tables of nodes and links alone."""

from __future__ import annotations

import importlib
import itertools
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from arena.core.compiled import Floats, Ints
from arena.core.errors import InputError
from arena.core.text import strict
from arena.networks.geometry import CrsLike, crs_text, table_crs
from arena.networks.lines import read_lines

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

DEGREES = ("EPSG:4326", "OGC:CRS84", "CRS84", "WGS84", "WGS 84")  # what GeoJSON takes as it is


class Drawing(NamedTuple):
    properties: pd.DataFrame
    points: Floats  # those of all links, end to end
    sizes: Ints  # how many belong to each link
    crs: str | None


class Mappable:
    """Whatever has a table of links that can go on a map."""

    def _map_tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The nodes and the links."""
        raise NotImplementedError

    @overload
    def to_geojson(self, path: None = None, *, crs: CrsLike | None = None) -> dict[str, Any]: ...

    @overload
    def to_geojson(self, path: str | os.PathLike[str], *, crs: CrsLike | None = None) -> Path: ...

    def to_geojson(
        self, path: str | os.PathLike[str] | None = None, *, crs: CrsLike | None = None
    ) -> dict[str, Any] | Path:
        """A line for each link, in longitude and latitude, as a dict or in a new file.

        `crs` says what the coordinates are in, where the network does not.
        """
        drawing = _draw(*self._map_tables(), crs)
        points = _in_degrees(drawing.points, drawing.crs).tolist()
        stops = np.cumsum(drawing.sizes).tolist()
        lines = [points[start:stop] for start, stop in itertools.pairwise([0, *stops])]
        features = [
            {"type": "Feature", "geometry": {"type": "LineString", "coordinates": line}, "properties": strict(row)}
            for line, row in zip(lines, drawing.properties.to_dict("records"), strict=True)
        ]
        collection = {"type": "FeatureCollection", "features": features}
        return collection if path is None else _write_new(Path(path).expanduser(), collection)

    def to_geodataframe(self, *, crs: CrsLike | None = None) -> GeoDataFrame:
        """The table of links with a line for each, in the network's own coordinates.

        `crs` says what those are in, where the network does not.
        """
        geopandas = _optional("geopandas", "a GeoDataFrame")
        drawing = _draw(*self._map_tables(), crs)
        owners = np.repeat(np.arange(len(drawing.sizes)), drawing.sizes)
        lines = _optional("shapely", "a GeoDataFrame").linestrings(drawing.points, indices=owners)
        system = None if drawing.crs is None else _system(drawing.crs)
        return geopandas.GeoDataFrame(drawing.properties, geometry=lines, crs=system)


def _draw(nodes: pd.DataFrame, links: pd.DataFrame, crs: CrsLike | None) -> Drawing:
    """Each link follows its shape, or else runs straight between its nodes."""
    index = pd.Index(nodes["node"])
    places = nodes[["x", "y"]].to_numpy(np.float64)
    lines = list(np.stack([places[index.get_indexer(links[end])] for end in ("from", "to")], axis=1))
    for link, shape in enumerate(read_lines(links.get("geometry", ()))):
        if shape is not None:
            lines[link] = shape
    points = np.concatenate(lines)
    if np.isnan(points).any():
        link = next(link for link, line in enumerate(lines) if np.isnan(line).any())
        node = links["from" if np.isnan(lines[link][0]).any() else "to"].tolist()[link]
        raise InputError(
            f"a map needs the position of node {node!r}; give Network positions={{node: (x, y)}}, or give each link a "
            "geometry. A GMNS network takes its positions from node.csv, and a TNTP one from its _node.tntp file"
        )
    sizes = np.array(list(map(len, lines)))
    settled = _settle_crs(table_crs(nodes), crs_text(crs), points)
    return Drawing(links.drop(columns="geometry", errors="ignore"), points, sizes, settled)


def _settle_crs(own: str | None, given: str | None, points: Floats) -> str | None:
    if own and own.upper() not in DEGREES and (np.abs(points) <= (180, 90)).all() and _system(own).is_projected:
        if given is None:
            raise InputError(
                f"the coordinates look like longitude and latitude, yet their crs is the projection {own:.60}; say "
                'which they are in, as with crs="EPSG:4326" or --crs EPSG:4326'
            )
        return given
    if own and given and own.upper() != given.upper() and not _system(own).equals(_system(given), True):
        raise InputError(
            f"crs says what the coordinates are in, and they are known to be in {own:.60}; leave it out. "
            "For another system, use to_geodataframe().to_crs(...)"
        )
    return own or given


def _in_degrees(points: Floats, crs: str | None) -> Floats:
    if crs is not None and crs.upper() not in DEGREES:
        pyproj = _optional("pyproj", f"GeoJSON from {crs:.60}")
        try:
            transformer = pyproj.Transformer.from_crs(_system(crs), DEGREES[0], always_xy=True)
        except pyproj.exceptions.ProjError:
            raise InputError(f"the crs {crs!r:.60} cannot be turned into longitude and latitude") from None
        points = np.column_stack(transformer.transform(*points.T.tolist()))
    is_outside = ~(np.abs(points) <= (180, 90)).all(axis=1)
    if is_outside.any():
        x, y = points[np.argmax(is_outside)]
        fix = 'say what the coordinates are in, as with crs="EPSG:32616" or --crs EPSG:32616'
        if crs is not None:
            fix = f"check that the coordinates are in {crs:.60}, with x before y"
        raise InputError(f"GeoJSON is in longitude and latitude, which ({x:g}, {y:g}) cannot be; {fix}")
    return points


def _system(crs: str) -> Any:
    pyproj = _optional("pyproj", f"the crs {crs:.60}")
    try:
        return pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f'unknown crs {crs!r:.60}; give one that pyproj takes, such as "EPSG:32616"') from None


def _optional(package: str, purpose: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise InputError(f"{purpose} needs {package}; pip install 'regret-arena[geo]'") from None


def _write_new(path: Path, collection: dict[str, Any]) -> Path:
    text = json.dumps(collection, allow_nan=False) + "\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
        try:
            path.write_text(text, encoding="utf-8")
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        fault = "it exists, and is never overwritten" if path.exists() else error.strerror
        raise InputError(f"cannot write {path}: {fault}; choose another file") from None
    return path
