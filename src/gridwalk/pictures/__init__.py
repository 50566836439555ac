"""Drawing scenes. matplotlib takes long to import, so these functions load it on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gridwalk.pictures.scenes import Map

PICTURE_SUFFIXES = (".png", ".gif")
# A map of terrain may also be a vector graphic.
STILL_SUFFIXES = (".png", ".pdf", ".svg")
MAP_SUFFIXES = (*STILL_SUFFIXES, ".gif")


def render(scene: "Map", suffix: str = ".png") -> bytes:
    """The content of a picture file, or for ".gif" of an animation."""
    from gridwalk.pictures import maps

    return maps.animation(scene) if suffix == ".gif" else maps.still(scene, suffix)


def plot(ax: "Axes | None", scene: "Map", title: str | None = None) -> "Axes":
    """The axes get the scene's title only if the user has given one."""
    from gridwalk.pictures import maps

    return maps.plot(ax, scene, title)
