"""Plain Python, as a careful person would write it."""

import heapq
from collections import deque
from itertools import count


def energized(rows, start):
    width, height = len(rows[0]), len(rows)
    seen = set()
    beams = [start]
    while beams:
        beam = x, y, dx, dy = beams.pop()
        if not (0 <= x < width and 0 <= y < height) or beam in seen:
            continue
        seen.add(beam)
        tile = rows[y][x]
        if tile == "/":
            dx, dy = -dy, -dx
        elif tile == "\\":
            dx, dy = dy, dx
        elif (tile == "|" and dx) or (tile == "-" and dy):
            dx, dy = dy, dx
            beams.append((x - dx, y - dy, -dx, -dy))
        beams.append((x + dx, y + dy, dx, dy))
    return len({(x, y) for x, y, _, _ in seen})


def solve_cave(text):
    rows = text.split()
    width, height = len(rows[0]), len(rows)
    starts = [start for y in range(height) for start in ((0, y, 1, 0), (width - 1, y, -1, 0))]
    starts += [start for x in range(width) for start in ((x, 0, 0, 1), (x, height - 1, 0, -1))]
    counts = [energized(rows, start) for start in starts]
    return counts[0], max(counts)


def climb(heights, starts, end):
    came_from = dict.fromkeys(starts)
    waiting = deque(starts)
    while (cell := waiting.popleft()) != end:
        x, y = cell
        highest = heights[cell] + 1
        for other in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if other not in came_from and heights.get(other, 99) <= highest:
                came_from[other] = cell
                waiting.append(other)
    return _unwind(came_from, cell)


def solve_hill(text):
    letters = {(x, y): letter for y, row in enumerate(text.split()) for x, letter in enumerate(row)}
    marks = {letter: cell for cell, letter in letters.items() if letter in "SE"}
    heights = {cell: ord(letter) - 97 for cell, letter in letters.items()}
    heights[marks["S"]], heights[marks["E"]] = 0, 25
    lowest = [cell for cell, height in heights.items() if not height]
    return climb(heights, [marks["S"]], marks["E"]), climb(heights, lowest, marks["E"])


def astar(start, goal, successors, distance, heuristic):
    order = count()
    costs, came_from = {start: 0}, {start: None}
    heap = [(0, 0, next(order), start)]
    while heap:
        _, behind, _, node = heapq.heappop(heap)
        if node == goal:
            return _unwind(came_from, node)
        if -behind > costs[node]:
            continue
        for other in successors(node):
            cost = distance(node, other) - behind
            if other not in costs or cost < costs[other]:
                costs[other], came_from[other] = cost, node
                heapq.heappush(heap, (cost + heuristic(other, goal), -cost, next(order), other))
    return None


def _unwind(came_from, node):
    path = []
    while node is not None:
        path.append(node)
        node = came_from[node]
    return path[::-1]
