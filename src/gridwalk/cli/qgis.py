"""`gridwalk qgis`, which writes the QGIS plugin, and describes the commands to it."""

import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from gridwalk import __version__
from gridwalk.cli import batch, maps, options, planning
from gridwalk.cli.help import command, is_shared
from gridwalk.io.files import check_target, save_bytes, temporary_folder

# Each command with its title, and the layers that it may save to a GeoPackage, the lowest first.
_ALGORITHMS = {
    maps.route_command: ("Route", ["route"]),
    maps.field_command: ("Travel time and coverage", ["isochrones", "zones", "catchments"]),
    batch.matrix_command: ("Matrix of travel times", ["routes", "referrals"]),
    planning.allocate_command: ("Allocate people to facilities", ["served_zones", "allocation"]),
    planning.site_command: ("Choose new sites", ["sites"]),
    planning.network_command: ("Network and corridors", ["links"]),
}
# The kinds of parameter that stand for a flag of files. By default, that is one raster.
_KINDS = {
    **dict.fromkeys(("--blocked", "--closed", "--population"), ("layers", "features")),
    **dict.fromkeys(("--roads", "--speeds", "--outline"), ("features",)),
    **dict.fromkeys(("--points", "--zones"), ("features", "raster")),
}
_OUTPUTS = {
    "raster": ("Costs", ".tif .asc"),
    "vector": ("Features", ".gpkg .geojson .gpx"),
    "table": ("Table", ".xlsx .csv"),
    "picture": ("Map", ".png .pdf .svg"),
}
_MAP = {"name": "MAP", "kind": "raster", "label": "Heights", "flag": None}
# A longer label would make the dialog scroll sideways. The whole help is in its tooltip.
_LONGEST_LABEL = 60
_LEFT_OUT = {"--demo", "--draw", "--json", "--reverse", "--scheduler"}
# Of the shared flags, these are not under "Advanced".
_COMMON = {"--blocked", "--cover", "--friction", "--roads", "--speeds"}
# The plugin replaces QGIS's values of these variables by those that this installation runs with.
_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "PROJ_DATA", "PROJ_LIB", "GDAL_DATA", "GDAL_DRIVER_PATH")
_METADATA = f"""[general]
name=gridwalk
version={__version__}
qgisMinimumVersion=3.22
description=Exact travel times, routes, catchments and sites
about=Runs the gridwalk command as Processing algorithms.
author=The gridwalk authors
email=
icon=icon.svg
hasProcessingProvider=yes
"""


@command("qgis", "-o gridwalk.zip")
@click.option(
    "-o", "--output", "outputs", type=options.FILE, multiple=True, help="Save it as a .zip."
)
@click.option("--json", "as_json", is_flag=True, help="Print what the plugin asks for as it loads.")
def qgis_command(outputs: tuple[str, ...], as_json: bool) -> None:
    """Write a QGIS plugin that runs this installation of gridwalk.

    In QGIS, choose Plugins, Manage and Install Plugins, and Install from ZIP.
    """
    from importlib.resources import files

    if len(outputs) != (0 if as_json else 1):
        raise click.UsageError("give -o FILE.zip")
    if as_json:
        print(json.dumps(_describe()))
        return
    check_target(output := outputs[0], [".zip"])
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    with temporary_folder() as folder:
        (plugin := Path(folder, "gridwalk")).mkdir()
        package = files("gridwalk")
        for file in *(package / "qgis_plugin").iterdir(), package / "viewer/static/icon.svg":
            if file.name.endswith((".py", ".svg")):
                (plugin / file.name).write_bytes(file.read_bytes())
        (plugin / "metadata.txt").write_text(_METADATA)
        installation = {"python": sys.executable, "variables": variables}
        (plugin / "installation.json").write_text(json.dumps(installation))
        archive = shutil.make_archive(str(plugin), "zip", folder, plugin.name)
        save_bytes(output, Path(archive).read_bytes())
    print("In QGIS, choose Plugins, Manage and Install Plugins, Install from ZIP, and this file.")


def _describe() -> dict[str, Any]:
    from gridwalk.pictures import colours

    algorithms = [
        {
            "name": each.name,
            "title": title,
            "help": " ".join((each.help or "").split("\n\n")[0].split()),
            "layers": layers,
            "parameters": [_MAP, *(found for flag in each.params for found in _parameters(flag))],
        }
        for each, (title, layers) in _ALGORITHMS.items()
    ]
    ramps = {"cost": colours.COST, "share": colours.COUNT, "count": colours.UNSERVED}
    return {"algorithms": algorithms, "colours": ramps | {"route": colours.ROUTE}}


def _parameters(option: click.Parameter) -> list[dict[str, Any]]:
    """The Processing parameters that stand for one flag."""
    if not isinstance(option, click.Option):
        return []
    flag, text = max(option.opts, key=len), option.help or ""
    name = flag[2:].replace("-", "_").upper()
    if flag in _LEFT_OUT:
        return []
    if flag == "--output":
        return [
            {"name": f"{name}_{kind.upper()}", "kind": f"new {kind}", "label": label, "flag": flag}
            | {"suffixes": suffixes, "is_default": kind in ("raster", "vector")}
            for kind, (label, usual) in _OUTPUTS.items()
            if (suffixes := [suffix for suffix in usual.split() if suffix in text])
        ]
    title = flag[2:].replace("-", " ").capitalize()
    clause = re.split(r"\.(?: |$)|[;:]|  \[", text.replace("--", "").replace("MAP", "The map"))[0]
    label = f"{title}: {clause[:1].lower()}{clause[1:]}"
    facts: dict[str, Any] = {
        "name": name,
        "flag": flag,
        "label": label if len(label) <= _LONGEST_LABEL else title,
        "help": text.replace(" May be repeated.", ""),
    }
    facts |= {
        "is_advanced": is_shared(flag) and flag not in _COMMON,
        "is_required": option.required,
    }
    if option.metavar == "RASTER":
        return [facts | {"kind": "new raster", "suffixes": [".tif", ".asc"]}]
    if option.type is options.PLACE:
        # Either of the two may be given, so gridwalk itself says if both are missing.
        facts["is_required"] = False
        point = {"name": f"{name}_POINT", "kind": "point", "label": f"{title}: or a point"}
        return [facts | {"kind": "features"}, facts | point]
    if isinstance(option.type, options.FileName):
        first, *others = _KINDS.get(flag, ("raster",))
        facts["is_required"] &= not others
        return [facts | {"kind": first}] + [
            facts
            | {"name": f"{name}_{kind.upper()}", "kind": kind, "is_advanced": True}
            | {"label": f"{title}: or {'a raster' if kind == 'raster' else 'selected features'}"}
            for kind in others
        ]
    if isinstance(option.type, click.Choice):
        return [facts | {"kind": "choice", "choices": list(option.type.choices)}]
    kind = "extent" if flag == "--bounds" else option.type.name.removesuffix(" range")
    return [facts | {"kind": kind if kind in ("extent", "boolean", "integer", "float") else "text"}]
