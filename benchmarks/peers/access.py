"""An access map by hand, with rioxarray, GeoPandas and scikit-image.

scikit-image has no compiled cost that tells uphill from downhill, and one in Python takes minutes.
So this does what analysts do: it turns each cell's steepness into friction, which is a looser
problem.
"""

import os

import geopandas
import numpy as np
import pandas
import rioxarray
import shapely
from matplotlib.figure import Figure
from rasterio import features
from rasterio.enums import Resampling
from skimage.graph import MCP_Geometric


def access(levels):
    """Reads and writes the working folder. Returns the people within each level."""
    dem = rioxarray.open_rasterio("dem.tif")[0]
    grid = {"out_shape": dem.shape, "transform": dem.rio.transform(), "all_touched": True}
    speeds = pandas.read_excel("speeds.xlsx").set_index("class")
    cover = rioxarray.open_rasterio("land.tif")[0].rio.reproject_match(dem).to_numpy()
    roads, rivers, clinics = (
        geopandas.read_file(name).to_crs(dem.rio.crs)
        for name in ("roads.shp", "rivers.shp", "clinics.gpkg")
    )
    roads = roads.assign(speed=roads["class"].map(speeds.speed)).sort_values("speed")
    classes = features.rasterize(
        zip(roads.geometry, roads["class"], strict=True), dtype="u1", **grid
    )
    on_land = np.where(features.rasterize(rivers.geometry, dtype="u1", **grid), 0, cover)
    classes = np.where(classes, classes, on_land)

    table = speeds.reindex(range(256))
    steepness = np.hypot(*np.gradient(dem.to_numpy(), 30))
    slowing = np.where(
        (table["mode"] == "motorized").to_numpy()[classes], 1, np.exp(3.5 * steepness)
    )
    pace = np.nan_to_num(3.6 / table.speed.to_numpy(), nan=-1)[classes] * slowing
    columns, rows = ~dem.rio.transform() * (
        clinics.geometry.x.to_numpy(),
        clinics.geometry.y.to_numpy(),
    )
    search = MCP_Geometric(pace, sampling=(30, 30))
    costs, predecessors = search.find_costs(np.stack([rows, columns], axis=1).astype(int))
    dem.copy(data=costs).rio.to_raster(
        "their_time.tif",
        compress="deflate",
        zlevel=1,
        predictor=3,
        tiled=True,
        num_threads="all_cpus",
    )

    # Each cell's source is found by pointer jumping.
    steps = np.append(np.asarray(search.offsets, np.int32) @ np.int32([costs.shape[1], 1]), [0, 0])
    parents = np.arange(costs.size, dtype=np.int32) - steps.astype(np.int32)[predecessors.ravel()]
    while not np.array_equal(further := parents[parents], parents):
        parents = further

    def polygons(labels, mask):
        shapes = list(features.shapes(labels, mask, transform=grid["transform"]))
        geometries = [shapely.geometry.shape(shape) for shape, _ in shapes]
        return geopandas.GeoDataFrame(
            {"value": [v for _, v in shapes]}, geometry=geometries, crs=dem.rio.crs
        )

    masks = [costs <= level for level in levels]
    pandas.concat(polygons(mask.view("u1"), mask) for mask in masks).to_file(
        "their.gpkg", layer="isochrones"
    )
    polygons(parents.reshape(costs.shape), costs < np.inf).to_file("their.gpkg", layer="catchments")
    people = rioxarray.open_rasterio("people.tif")[0].rio.reproject_match(
        dem, resampling=Resampling.sum, nodata=0, num_threads=os.cpu_count()
    )
    figure = Figure()
    figure.subplots().imshow(np.digitize(costs[::4, ::4], levels))
    figure.savefig("their.png")
    return [float(people.to_numpy()[mask].sum(dtype=float)) for mask in masks]
