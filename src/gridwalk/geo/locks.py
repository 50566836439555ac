"""What threads may not do in rasterio at the same time."""

from threading import Lock

# To hand an array to GDAL, rasterio changes the process's warning filters and then restores them.
WRAPPING_ARRAYS = Lock()
