"""Plain Python, as a careful person would write it."""

import heapq
import math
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


def turning_maze(text):
    """The least cost, and how many cells lie on walks that have it. Cells are numbered."""
    width = text.index("\n") + 1
    steps, start, end = (1, width, -1, -width), text.index("S"), text.index("E")
    costs = [math.inf] * (4 * len(text))
    costs[4 * start], heap, best = 0, [(0, start, 0)], math.inf
    turns = [
        [(turn, steps[turn], 1 if turn == way else 1001) for turn in (way, way ^ 1, way ^ 3)]
        for way in range(4)
    ]
    while heap:
        cost, cell, way = heapq.heappop(heap)
        if cost > costs[4 * cell + way]:
            continue
        if cell == end:
            best = cost
            break
        for turn, step, price in turns[way]:
            if text[other := cell + step] != "#" and cost + price < costs[4 * other + turn]:
                costs[4 * other + turn] = cost + price
                heapq.heappush(heap, (cost + price, other, turn))
    waiting = [(end, way) for way in range(4) if costs[4 * end + way] == best]
    seen = set(waiting)
    for cell, way in waiting:
        for turn, _, price in turns[way]:
            before = cell - steps[way], turn
            if costs[4 * before[0] + turn] + price == costs[4 * cell + way] and before not in seen:
                seen.add(before)
                waiting.append(before)
    return best, len({cell for cell, _ in seen})


def straight_runs(text, least, most):
    """The least sum of digits from corner to corner. A node is a cell and the axis of its run."""
    rows = text.split()
    width = len(rows[0]) + 1
    losses = [int(c) if c != " " else 0 for c in " ".join(["", *rows, ""]).join([" " * width] * 2)]
    start, end = width + 1, len(losses) - width - 2
    costs, heap = [[math.inf] * len(losses) for _ in range(2)], [(0, start, 0), (0, start, 1)]
    while heap:
        cost, cell, axis = heapq.heappop(heap)
        if cell == end:
            return cost
        if cost > costs[axis][cell]:
            continue
        turned = costs[1 - axis]
        for step in (width, -width) if axis else (1, -1):
            total, other = cost, cell
            for length in range(1, most + 1):
                other += step
                if not losses[other]:
                    break
                total += losses[other]
                if length >= least and total < turned[other]:
                    turned[other] = total
                    heapq.heappush(heap, (total, other, 1 - axis))
    return math.inf


def guard_loops(text, added):
    """How many of the added walls trap the guard. Only turns are remembered."""
    width = text.index("\n") + 1
    tiles, start, loops = [*text, *"\n" * width], text.index("^"), 0
    turn = {-width: 1, 1: width, width: -1, -1: -width}
    for x, y in added:
        tiles[y * width + x] = "#"
        cell, step, turns = start, -width, set()
        while (tile := tiles[cell + step]) != "\n":
            if tile != "#":
                cell += step
            elif (cell, step) in turns:
                loops += 1
                break
            else:
                turns.add((cell, step))
                step = turn[step]
        tiles[y * width + x] = "."
    return loops
