"""The cost-distance tools of GIS."""

from importlib.util import find_spec

import numpy as np
from pyorps.graph.api.cython_api import CythonAPI
from pyorps.utils.neighborhood import get_neighborhood_steps

# It needs Python 3.12 or later.
HAS_XRSPATIAL = find_spec("xrspatial") is not None


def xrspatial_field(friction, source):
    """A function that gives the field. Numba has compiled it by then."""
    import xarray
    from xrspatial import cost_distance

    axes = {"y": np.arange(float(len(friction))), "x": np.arange(float(friction.shape[1]))}
    sources = np.zeros(friction.shape)
    sources[source[::-1]] = 1
    rasters = [xarray.DataArray(layer, axes) for layer in (sources, friction)]
    cost_distance(*rasters)
    return lambda: cost_distance(*rasters).to_numpy()


def pyorps_route(friction, algorithm, **options):
    """A function that gives the corner-to-corner route as rows and columns."""
    costs, steps = np.round(friction * 10).astype(np.uint16), get_neighborhood_steps(1, True)

    def route():
        cells = CythonAPI(costs, steps).shortest_path(0, costs.size - 1, algorithm, **options)
        return np.transpose(np.divmod(cells, costs.shape[1]))

    return route
