"""One-to-one matching of greatest total weight, frame by frame, on sparse pairs.

Exact ties fall as they do in SciPy's `linear_sum_assignment` on the frame's whole matrix, which
is what the reference scorers call. Calling it ourselves, for each frame, would cost more than all
the rest of the scoring.
"""

import numpy as np

from devkit._compiled import compiled, inner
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


@inner
def match_frame(
    starts: Ints, frame: int, label: Ints, result: Ints, weight: Floats, chosen: Mask
) -> None:
    """Set `chosen` for one frame's pairs. `starts` is `Pairs.starts`."""
    first, count = starts[2, frame], starts[2, frame + 1] - starts[2, frame]
    labels = starts[0, frame + 1] - starts[0, frame]
    results = starts[1, frame + 1] - starts[1, frame]
    weight, chosen = weight[first : first + count], chosen[first : first + count]
    # The rows of the matrix are the smaller side.
    rows, columns, flip = min(labels, results), max(labels, results), int(results < labels)
    cells = np.empty((count, 2), np.int64)
    for pair in range(count):
        cells[pair, flip] = label[first + pair] - starts[0, frame]
        cells[pair, 1 - flip] = result[first + pair] - starts[1, frame]
    if not _take_obvious(cells, weight, columns, chosen):
        _solve(cells, weight, rows, columns, chosen)


@inner
def _take_obvious(cells: Ints, weight: Floats, size: int, chosen: Mask) -> bool:
    """Choose each pair that outweighs its two best rivals together. True if that is all."""
    best, second, taken = np.zeros((size, 2)), np.zeros((size, 2)), np.zeros((size, 2), np.bool_)
    for pair in range(len(cells)):
        for side in range(2):
            at = cells[pair, side]
            second[at, side] = max(second[at, side], min(best[at, side], weight[pair]))
            best[at, side] = max(best[at, side], weight[pair])
    for pair in range(len(cells)):
        row, column = cells[pair, 0], cells[pair, 1]
        if weight[pair] > second[row, 0] + second[column, 1] + 1e-9:
            chosen[pair] = taken[row, 0] = taken[column, 1] = True
    for pair in range(len(cells)):
        is_settled = taken[cells[pair, 0], 0] or taken[cells[pair, 1], 1]
        if weight[pair] < 0 or (weight[pair] > 0 and not is_settled):
            return False
    return True


@inner
def _solve(cells: Ints, weight: Floats, rows: int, columns: int, chosen: Mask) -> None:
    """Crouse's shortest augmenting paths (2016). Cells that are not listed weigh 0."""
    last, earlier = np.full(rows, -1), np.full(len(cells), -1)  # Each row's cells, as a chain.
    for pair in range(len(cells)):
        earlier[pair], last[cells[pair, 0]] = last[cells[pair, 0]], pair

    row_price, column_price, gain = np.zeros(rows), np.zeros(columns), np.zeros(columns)
    column_of, row_of = np.full(rows, -1), np.full(columns, -1)
    distance, came_from, waiting = np.zeros(columns), np.full(columns, -1), np.full(columns, -1)
    for newcomer in range(rows):
        for at in range(columns):
            waiting[at], distance[at] = columns - 1 - at, np.inf
        row, left, reached, column = newcomer, columns, 0.0, -1
        while row >= 0:
            pair = last[row]
            while pair >= 0:
                gain[cells[pair, 1]], pair = weight[pair], earlier[pair]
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

    for pair in range(len(cells)):
        chosen[pair] = column_of[cells[pair, 0]] == cells[pair, 1]
