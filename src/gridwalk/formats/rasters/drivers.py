"""The GDAL drivers that may open each suffix. None of them reaches the network by itself."""

_RAW = ("ENVI", "EHdr")
DRIVERS = {
    **dict.fromkeys((".tif", ".tiff", ".geotiff", ".gtiff"), ("GTiff",)),
    **dict.fromkeys((".bil", ".bip", ".bsq", ".flt", ".dat", ".bin", ".raw", ".envi", ""), _RAW),
    **dict.fromkeys((".dt0", ".dt1", ".dt2"), ("DTED",)),
    **dict.fromkeys((".nc", ".nc4", ".cdf"), ("netCDF",)),
    **dict.fromkeys((".jp2", ".j2k"), ("JP2OpenJPEG",)),
    ".img": ("HFA", *_RAW),
    ".grd": ("RRASTER", "netCDF", "GSAG", "GSBG", "GS7BG"),
    ".dem": ("USGSDEM", *_RAW),
    ".gpkg": ("GPKG",),
    ".sdat": ("SAGA",),
    ".rst": ("RST",),
    ".vrt": ("VRT",),
}
# gridwalk has its own readers for these, but GDAL reads them as the sources of a VRT.
SOURCE_DRIVERS = {
    **DRIVERS,
    **dict.fromkeys((".asc", ".txt"), ("AAIGrid",)),
    ".hgt": ("SRTMHGT",),
    ".png": ("PNG",),
    ".xyz": ("XYZ",),
}
