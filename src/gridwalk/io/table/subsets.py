"""The selector `subset` on a table in memory. This module needs the geo extra."""

import io
from typing import Any

import geopandas
import pandas
import pyogrio

from gridwalk.errors import InputError, quoted
from gridwalk.io import selectors


def passing_rows(table: Any, where: str) -> list[int]:
    """The numbers of a DataFrame's rows that pass a WHERE clause, which GDAL evaluates."""
    table = pandas.DataFrame(table).reset_index(drop=True).rename(columns=str)
    table = table.loc[:, ~table.columns.str.lower().duplicated() & (table.columns != "")]
    titles = table.columns
    # Other columns may have types that GDAL lacks.
    table = table[[title for title in titles if title.lower() in where.lower()]]
    decimals = [title for title in table if pandas.api.types.infer_dtype(table[title]) == "decimal"]
    table = table.astype(dict.fromkeys(decimals, float))
    # FlatGeobuf keeps the order and the types of the rows, and GDAL filters it with OGR SQL.
    content = io.BytesIO()
    points = geopandas.points_from_xy(table.index, table.index)
    frame = geopandas.GeoDataFrame(table, geometry=pandas.Series(points, name="_row"), crs=3857)
    try:
        pyogrio.write_dataframe(frame, content, driver="FlatGeobuf", SPATIAL_INDEX="NO")
        passing = pyogrio.read_dataframe(content.getvalue(), where=where)
    except (ValueError, NotImplementedError):
        raise bad_subset_error(where, titles) from None
    if passing.empty:
        raise empty_subset_error(where)
    return [int(x) for x in passing.geometry.x]


def bad_subset_error(where: str, titles: Any) -> InputError:
    return InputError(
        f"the subset {quoted(where)} cannot be applied (expected a WHERE clause such as "
        f"kind = 'Hospital', on the columns {selectors.list_titles(list(titles))})"
    )


def empty_subset_error(where: str) -> InputError:
    return InputError(f"nothing passes the subset {quoted(where)} (expected at least one feature)")
