"""The formats that GDAL reads and writes, and the guard that keeps GDAL off the network."""
