"""Reading text."""

import tempfile
from pathlib import Path

import numpy as np

import gridwalk as gw
from benchmarks.table import growth, race
from tests import workloads


def rows():
    heights = workloads.relief(1000, 1).astype(float).round(2)
    plain = [",".join(f"{value:.2f}" for value in row) for row in heights]
    texts = {
        "plain": plain,
        "decimal commas": [row.replace(",", ";").replace(".", ",") for row in plain],
        "row names": [f'"row {number}",{row}' for number, row in enumerate(plain)],
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.csv") for name in texts}
        for name, path in paths.items():
            path.write_text("\n".join(texts[name]))
            times, answers = race(
                lambda path=path: gw.Terrain.read(path).heights,
                lambda: np.loadtxt(paths["plain"], delimiter=","),
            )
            assert np.array_equal(*answers)
            yield growth(f"reading a 1000 x 1000 CSV, {name}", "`numpy.loadtxt`, plain", times, 3)
