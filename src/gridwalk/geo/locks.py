"""What threads may not do at the same time."""

from threading import Lock

# Held while the process's warning filters are changed and then restored. rasterio does that
# whenever it hands an array to GDAL.
WARNING_FILTERS = Lock()
