"""Saving layers to a GeoPackage, which may hold other layers and be open in other programs.

GDAL writes the layers into a temporary GeoPackage. One SQLite transaction then copies them into the
user's file, so the save is whole or not at all, and no other program's commit is lost. The tables
are those of the OGC's GeoPackage standard, version 1.4.
"""

import errno
import os
import re
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gridwalk.errors import InputError, one_line
from gridwalk.io import files
from gridwalk.io.vector import databases
from gridwalk.io.vector.databases import quote_name
from gridwalk.native.interrupts import report

# The columns of each layer that gridwalk writes. Any other layer of that name is the user's own.
_OWN_COLUMNS = {
    "route": "steps cost unit length ascent descent( steepest_ground)?",
    "routes": r"(from to cost|.+ cost steps) unit(_\d+)?",
    "isochrones": "cost unit",
    "catchments": "source name",
    "zones": "zone name cost population total share unit( before change)?",
    "served_zones": "zone name people served share",
    "referrals": "from to cost length unit",
    "allocation": "source name capacity served cost unit",
    "sites": "x y name gain covered( lon lat)?",
    "links": "from to cost back length unit",
}
# These layers describe one field, so none may stay beside those of another.
_FIELD_LAYERS = ("isochrones", "catchments", "zones")
_SYSTEMS = "gpkg_spatial_ref_sys"
# These tables have rows about layers, under the column `table_name`.
_CATALOGUES = (
    "gpkg_contents",
    "gpkg_geometry_columns",
    "gpkg_extensions",
    "gpkg_ogr_contents",
    "gpkg_data_columns",
    "gpkg_metadata_reference",
)
# GDAL numbers the coordinate systems that have no code from here.
_FIRST_CUSTOM_SYSTEM = 100_000
_ROWS_AT_ONCE = 10_000


def check_writable(path: str, layers: Iterable[str]) -> None:
    """Refuse a file in which these layers would replace something of the user's."""
    if os.path.exists(path):
        try:
            with closing(databases.connect(path, "rw")) as database:
                database.execute("BEGIN")
                databases.when_unlocked(database, databases.FIRST_READ)
                _check_replaceable(database, layers)
        except sqlite3.Error as error:
            raise InputError(f"it cannot be updated: {error} (expected a new name)") from None


def save_layers(path: str, layers: Mapping[str, Any]) -> None:
    """Save GeoDataFrames by their names."""
    with files.temporary_folder() as folder:
        draft = os.path.join(folder, "a.gpkg")
        _write_draft(draft, layers)
        is_new = not os.path.exists(path)
        try:
            with closing(databases.connect(path, "rwc")) as database:
                address = f"{Path(draft).as_uri()}?immutable=1"
                databases.when_unlocked(database, "ATTACH ? AS draft", address)
                databases.when_unlocked(database, "BEGIN EXCLUSIVE")
                _check_replaceable(database, layers)
                is_field = not layers.keys().isdisjoint(_FIELD_LAYERS)
                for name in _FIELD_LAYERS if is_field else layers:
                    if _is_own_layer(database, name):
                        _drop_layer(database, name)
                _copy_layers(database, list(layers))
                database.execute("COMMIT")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path) from None
            raise InputError(f"it could not be written: {one_line(error)}") from None
        finally:
            with suppress(OSError):
                if is_new and not os.path.getsize(path):
                    os.unlink(os.path.realpath(path))


def _write_draft(draft: str, layers: Mapping[str, Any]) -> None:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError
    from pyproj.exceptions import CRSError

    try:
        for name, frame in layers.items():
            pyogrio.write_dataframe(frame, draft, name, "GPKG")
    except (DataSourceError, DataLayerError, CRSError) as error:
        files.check_has_room(os.path.dirname(draft), error)
        raise InputError(f"it could not be written: {one_line(error)}") from None


def _columns(database: sqlite3.Connection, table: str, schema: str = "main") -> dict[str, str]:
    """The type of each column. There are none if the table does not exist."""
    return dict(database.execute("SELECT name, type FROM pragma_table_info(?, ?)", [table, schema]))


def _stored_name(database: sqlite3.Connection, name: str) -> str | None:
    """How the file spells a name, since SQLite ignores letter case."""
    query = "SELECT name FROM main.sqlite_master WHERE lower(name) = ?"
    return next((stored for (stored,) in database.execute(query, [name])), None)


def _is_own_layer(database: sqlite3.Connection, name: str) -> bool:
    if _stored_name(database, name) != name:
        return False
    return bool(re.fullmatch(f"fid geom {_OWN_COLUMNS[name]}", " ".join(_columns(database, name))))


def _check_replaceable(database: sqlite3.Connection, layers: Iterable[str]) -> None:
    has_tables = database.execute("SELECT 1 FROM main.sqlite_master").fetchall()
    if has_tables and not _columns(database, "gpkg_contents"):
        raise InputError("it is a database, but no GeoPackage (expected a new name)")
    for name in layers:
        if (stored := _stored_name(database, name)) and not _is_own_layer(database, name):
            raise InputError(
                f"its layer {stored} is not as gridwalk wrote it, and would be lost "
                "(expected another file, or that layer under another name)"
            )


def _drop_layer(database: sqlite3.Connection, name: str) -> None:
    for table in name, f"rtree_{name}_geom":
        database.execute(f"DROP TABLE IF EXISTS main.{quote_name(table)}")
    for table in _CATALOGUES:
        if _columns(database, table):
            database.execute(f"DELETE FROM main.{table} WHERE lower(table_name) = ?", [name])


def _copy_layers(database: sqlite3.Connection, layers: list[str]) -> None:
    is_empty = not _columns(database, "gpkg_contents")
    schema = database.execute(
        "SELECT type, name, tbl_name, sql FROM draft.sqlite_master"
    ).fetchall()
    for kind, name, _, sql in schema:
        # SQLite makes its own tables, and those behind a spatial index, by itself.
        if kind == "table" and not name.startswith("sqlite_") and not _columns(database, name):
            database.execute(sql)
    if is_empty:
        for setting in "application_id", "user_version":
            [[value]] = database.execute(f"PRAGMA draft.{setting}")
            database.execute(f"PRAGMA main.{setting} = {value}")
        _copy_rows(database, _SYSTEMS)
        _copy_rows(database, "gpkg_extensions", f"table_name = '{_SYSTEMS}'")
    for layer in layers:
        _copy_layer(database, layer)
    # The triggers come last, because they call functions that only GDAL has.
    for kind, _, table, sql in schema:
        if kind == "trigger" and (is_empty or table in layers):
            database.execute(sql)


def _copy_layer(database: sqlite3.Connection, layer: str) -> None:
    query = "SELECT srs_id FROM draft.gpkg_contents WHERE table_name = ?"
    [[old_id]] = database.execute(query, [layer])
    new_id = _add_coordinate_system(database, old_id)

    def renumbered(geometry: bytes | None) -> bytes | None:
        """A geometry's header holds its system, in the byte order that its flags give."""
        if geometry is None:
            return None
        number = new_id.to_bytes(4, "little" if geometry[3] & 1 else "big", signed=True)
        return geometry[:4] + number + geometry[8:]

    for table in _CATALOGUES:
        _copy_rows(database, table, f"table_name = '{layer}'", srs_id=lambda _: new_id)
    _copy_rows(database, layer, geom=renumbered)
    _copy_rows(database, f"rtree_{layer}_geom")


def _copy_rows(database: sqlite3.Connection, table: str, where: str = "1", **change: Any) -> None:
    """Copy rows from the draft. `change` has a function for each column that is to be converted."""
    names = list(_columns(database, table, "draft"))
    if not names:
        return
    listed = ", ".join(map(quote_name, names))
    rows = database.execute(f"SELECT {listed} FROM draft.{table} WHERE {where}")
    insert = f"INSERT INTO main.{table} ({listed}) VALUES ({', '.join('?' * len(names))})"
    while some := rows.fetchmany(_ROWS_AT_ONCE):
        report(0, 0)
        columns = [
            map(change[name], values) if name in change else values
            for name, values in zip(names, zip(*some, strict=True), strict=True)
        ]
        database.executemany(insert, zip(*columns, strict=True))


def _add_coordinate_system(database: sqlite3.Connection, draft_id: int) -> int:
    """The file's number for a system of the draft. The draft's number may mean another there."""
    ours, theirs = (_columns(database, _SYSTEMS, schema) for schema in ("draft", "main"))
    # An extension of the standard adds columns for the systems that need WKT 2.
    if added := [name for name in ours if name not in theirs]:
        for name in added:
            default = "NOT NULL DEFAULT 'undefined'" if ours[name] == "TEXT" else ""
            database.execute(f"ALTER TABLE main.{_SYSTEMS} ADD {name} {ours[name]} {default}")
        database.execute("DELETE FROM main.gpkg_extensions WHERE table_name = ?", [_SYSTEMS])
        _copy_rows(database, "gpkg_extensions", f"table_name = '{_SYSTEMS}'")
    [values] = database.execute(f"SELECT * FROM draft.{_SYSTEMS} WHERE srs_id = ?", [draft_id])
    row = {"definition_12_063": "undefined"} if "definition_12_063" in theirs else {}
    row |= zip(ours, values, strict=True)
    is_same = "upper(organization) = :organization AND "
    if draft_id < _FIRST_CUSTOM_SYSTEM or row["organization"] != "NONE":
        is_same += "organization_coordsys_id = :organization_coordsys_id"
    else:
        is_same += " AND ".join(f"{key} = :{key}" for key in ours if key.startswith("definition"))
    query = f"SELECT srs_id FROM main.{_SYSTEMS} WHERE {is_same}"
    if found := database.execute(query, row).fetchone():
        return int(found[0])
    taken = {number for (number,) in database.execute(f"SELECT srs_id FROM main.{_SYSTEMS}")}
    new_id = max(max(taken) + 1, _FIRST_CUSTOM_SYSTEM) if draft_id in taken else draft_id
    database.execute(
        f"INSERT INTO main.{_SYSTEMS} ({', '.join(row)}) VALUES (:{', :'.join(row)})",
        row | {"srs_id": new_id},
    )
    return new_id
