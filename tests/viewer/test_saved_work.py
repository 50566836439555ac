"""The viewer's work across reloads, tabs and servers."""

from tests import browser as browsing


def another_tab(tab, address=None):
    return browsing.Tab(tab.page.context.new_page(), address or tab.server.address)


def test_a_reload_keeps_the_state_and_another_tab_has_its_own(view):
    tab = view("maze.txt").click((0, 0), (6, 2)).enter("Neighbours", "4").press("Zoom in")
    command, scale = tab.command, tab.page.locator("#scale").bounding_box()
    other = browsing.Tab(tab.page.context.new_page(), tab.server.address)
    assert other.command == "gridwalk info maze.txt"
    other.click((8, 0), (8, 3))
    tab.page.reload()
    assert (tab.wait().command, tab.page.locator("#scale").bounding_box()) == (command, scale)
    assert "--neighbors" not in tab.press("Undo").command
    assert other.command.endswith("--from 8,0 --to 8,3")


def test_work_outlives_the_server(view):
    tab = view("maze.txt").click((0, 0), (6, 2))
    tab.server.kill()
    tab.server.wait()
    tab.drag((6, 2), (8, 0))
    assert "The server has stopped" in tab.text("#problem")
    port = tab.server.address.split(":")[2].split("/")[0]
    with browsing.serving("maze.txt", "--port", port) as server:
        again = browsing.Tab(tab.page.context.new_page(), server.address)
        assert again.press("Restore it").command == "gridwalk route maze.txt --from 0,0 --to 8,0"


def test_the_work_of_a_closed_tab_is_offered_whatever_an_untouched_tab_does(view):
    tab = view("maze.txt").click((0, 0), (6, 2)).press("Paint").click((5, 3))
    idle, command, figures = another_tab(tab), tab.command, tab.figures
    tab.page.close()
    idle.press("Dismiss").press("Zoom in").page.reload()
    again = another_tab(idle.wait(), tab.server.address).press("Restore it")
    assert (again.command, again.figures) == (command, figures)
    assert not again.page.locator("#offer").is_visible()


def test_the_work_of_each_tab_is_offered(view):
    tab = view("maze.txt").click((0, 0), (6, 2))
    tab.page.wait_for_timeout(1100)
    another_tab(tab).click((8, 0), (8, 3))
    for index, ends in enumerate(["--from 8,0 --to 8,3", "--from 0,0 --to 6,2"]):
        third = another_tab(tab)
        third.page.locator("#offers button").nth(index).click()
        assert third.wait().command.endswith(ends)
        third.press("Start afresh")


def test_starting_afresh_can_be_undone(view):
    tab = view("maze.txt", "--from", "S", "--to", "E")
    opening = tab.command
    changed = tab.enter("Neighbours", "4").press("Paint").click((5, 3)).command
    assert tab.press("Start afresh").command == opening != changed
    assert not another_tab(tab).page.locator("#offer").is_visible()
    tab.page.reload()
    assert tab.wait().press("Undo").command == changed
