"""Drawing scenes. matplotlib takes long to import, so these functions load it on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gridwalk.pictures.scenes import Map


def render(scene: "Map", suffix: str = ".png") -> bytes:
    """The content of a picture file, or for ".gif" of an animation."""
    from gridwalk.pictures import maps

    return maps.animation(scene) if suffix == ".gif" else maps.still(scene)


def plot(ax: "Axes | None", scene: "Map") -> "Axes":
    from gridwalk.pictures import maps

    return maps.plot(ax, scene)
