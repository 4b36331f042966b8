"""One-to-one matching of greatest total weight, frame by frame, on sparse pairs.

Exact ties fall as they do in SciPy's `linear_sum_assignment` on the frame's whole matrix, which
is what the reference scorers call. Calling it ourselves, for each frame, would cost more than all
the rest of the scoring.
"""

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.metrics.pairs import Pairs


def best_matching(pairs: Pairs) -> Mask:
    """(P,) the pairs that together have the greatest similarity."""
    chosen = np.zeros(len(pairs.label), np.bool_)
    _match_frames(pairs.starts, pairs.label, pairs.result, pairs.similarity, chosen)
    return chosen


@compiled
def _match_frames(starts: Ints, label: Ints, result: Ints, weight: Floats, chosen: Mask) -> None:
    for frame in range(starts.shape[1] - 1):
        match_frame(starts, frame, label, result, weight, chosen)


@compiled
def match_frame(
    starts: Ints, frame: int, label: Ints, result: Ints, weight: Floats, chosen: Mask
) -> None:
    """Set `chosen` for one frame's pairs. `starts` is `Pairs.starts`."""
    first, count = starts[2, frame], starts[2, frame + 1] - starts[2, frame]
    labels = starts[0, frame + 1] - starts[0, frame]
    nodes = labels + starts[1, frame + 1] - starts[1, frame]
    # Labels and results are the nodes of one graph, labels first, and pairs are its edges.
    ends = np.empty((count, 2), np.int64)
    best, runner_up, regular = np.zeros(nodes), np.zeros(nodes), True
    for edge in range(count):
        ends[edge, 0] = label[first + edge] - starts[0, frame]
        ends[edge, 1] = result[first + edge] - starts[1, frame] + labels
        regular &= weight[first + edge] >= 0
        for side in range(2):
            node = ends[edge, side]
            runner_up[node] = max(runner_up[node], min(best[node], weight[first + edge]))
            best[node] = max(best[node], weight[first + edge])

    # An edge that outweighs its two best rivals together is in every optimum. Most are.
    is_open = np.ones(nodes, np.bool_)
    for edge in range(count):
        one, other = ends[edge, 0], ends[edge, 1]
        if weight[first + edge] > runner_up[one] + runner_up[other] + 1e-9:
            chosen[first + edge], is_open[one], is_open[other] = True, False, False

    # Only the nodes that are still contested need the solver, unless a tie or a negative weight
    # makes the answer depend on the whole matrix.
    contested, last = np.zeros(nodes, np.bool_), np.full(nodes, -1)
    earlier = np.empty((count, 2), np.int64)
    for edge in range(count):
        if is_open[ends[edge, 0]] and is_open[ends[edge, 1]] and weight[first + edge] > 0:
            for side in range(2):
                node = ends[edge, side]
                rival = earlier[edge, side] = last[node]
                while regular and rival >= 0:
                    regular, rival = (
                        weight[first + rival] != weight[first + edge],
                        earlier[rival, side],
                    )
                contested[node], last[node] = True, edge
    if not regular:
        contested[:], chosen[first : first + count] = True, False
    if contested.any():
        _solve(ends, weight[first:], contested, labels, chosen[first:])


@compiled
def _solve(ends: Ints, weight: Floats, included: Mask, labels: int, chosen: Mask) -> None:
    """Crouse's shortest augmenting paths (2016), on the included nodes. Absent edges weigh 0."""
    place, sizes = np.empty(len(included), np.int64), np.zeros(2, np.int64)
    for node in range(len(included)):
        side = int(node >= labels)
        place[node] = sizes[side]
        sizes[side] += included[node]
    short = int(sizes[1] < sizes[0])  # The rows are the side with fewer nodes.
    rows, columns = sizes[short], sizes[1 - short]
    last, earlier = np.full(rows, -1), np.empty(len(ends), np.int64)
    for edge in range(len(ends)):
        if included[ends[edge, 0]] and included[ends[edge, 1]]:
            row = place[ends[edge, short]]
            earlier[edge], last[row] = last[row], edge

    row_price, column_price, gain = np.zeros(rows), np.zeros(columns), np.zeros(columns)
    column_of, row_of = np.full(rows, -1), np.full(columns, -1)
    distance, came_from, waiting = np.zeros(columns), np.full(columns, -1), np.full(columns, -1)
    for newcomer in range(rows):
        for at in range(columns):
            waiting[at], distance[at] = columns - 1 - at, np.inf
        row, left, reached, column = newcomer, columns, 0.0, -1
        while row >= 0:
            edge = last[row]
            while edge >= 0:
                gain[place[ends[edge, 1 - short]]], edge = weight[edge], earlier[edge]
            nearest, lowest = 0, np.inf
            for at in range(left):
                column = waiting[at]
                via = reached - gain[column] - row_price[row] - column_price[column]
                gain[column] = 0.0
                if via < distance[column]:
                    distance[column], came_from[column] = via, row
                if distance[column] < lowest or (distance[column] == lowest and row_of[column] < 0):
                    nearest, lowest = at, distance[column]
            left -= 1
            column, reached = waiting[nearest], lowest
            waiting[nearest], waiting[left], row = waiting[left], column, row_of[column]

        row_price[newcomer] += reached
        for at in range(left, columns):
            visited = waiting[at]
            column_price[visited] -= reached - distance[visited]
            gain[visited] = 0.0
            if row_of[visited] >= 0:
                row_price[row_of[visited]] += reached - distance[visited]
        while column >= 0:
            row = row_of[column] = came_from[column]
            column_of[row], column = column, column_of[row]

    for edge in range(len(ends)):
        if included[ends[edge, 0]] and included[ends[edge, 1]]:
            chosen[edge] = column_of[place[ends[edge, short]]] == place[ends[edge, 1 - short]]
