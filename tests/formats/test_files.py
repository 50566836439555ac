"""Files are written whole or not at all."""

import pytest

import gridwalk as gw
from gridwalk.formats.files import atomic_write


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(write, tmp_path):
    path = write("a.csv", "old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_saving_keeps_links_and_permissions_and_never_replaces_an_input(write, tmp_path):
    source, target = write("in.csv", "0,0"), write("out.csv", "old")
    target.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    route = gw.Router(gw.Terrain.read(source), cost="steps").route((0, 0), (1, 0))
    route.save(link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o600)
    assert target.read_text() == "x,y,height,cost\n0,0,0.0,0.0\n1,0,0.0,1.0\n"
    with pytest.raises(gw.InputError, match="also an input"):
        route.save(source)
