"""Where the dots and boxes of a picture go. The same graph always gives the same picture."""

import cmath
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

N = TypeVar("N", bound=Hashable)
Point = tuple[int, int]

_STEPS = 150
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def force_directed(nodes: Sequence[N], edges: Sequence[tuple[N, N]], width: int, height: int) -> dict[N, Point]:
    """Fruchterman and Reingold's layout: all nodes repel, links pull, and so does the middle."""
    at = {node: cmath.rect(math.sqrt(number + 0.5), number * _GOLDEN_ANGLE) for number, node in enumerate(nodes)}
    for step in range(_STEPS):
        force = {node: -0.6 * place for node, place in at.items()}
        for one, other in combinations(nodes, 2):
            gap = at[one] - at[other]
            push = gap / max(abs(gap), 0.01) ** 2
            force[one] += push
            force[other] -= push
        for one, other in edges:
            gap = at[one] - at[other]
            force[one] -= 0.5 * gap * abs(gap)
            force[other] += 0.5 * gap * abs(gap)
        longest_move = 1 - step / _STEPS
        for node, pull in force.items():
            at[node] += pull / max(10, abs(pull) / longest_move)
    across = _scaled({node: place.real for node, place in at.items()}, width)
    down = _scaled({node: place.imag for node, place in at.items()}, height)
    return {node: (across[node], down[node]) for node in nodes}


def in_columns(depths: Mapping[N, int], edges: Sequence[tuple[N, N]]) -> dict[N, tuple[int, float]]:
    """The column and row of each node: a column per depth, with each node near those that its edges lead to."""
    targets = defaultdict(list)
    for source, target in edges:
        targets[source].append(target)
    columns = [[node for node in depths if depths[node] == depth] for depth in sorted(set(depths.values()))]
    tallest, places = max(map(len, columns), default=0), dict[N, tuple[int, float]]()
    for number, column in enumerate(columns):
        rows = {node: [places[other][1] for other in targets[node] if other in places] for node in column}
        column.sort(key=lambda node: sum(rows[node]) / len(rows[node]) if rows[node] else tallest)
        places |= {node: (number, row + (tallest - len(column)) / 2) for row, node in enumerate(column)}
    return places


def _scaled(values: dict[N, float], length: int) -> dict[N, int]:
    low, high = min(values.values(), default=0), max(values.values(), default=0)
    scale = min(length / max(high - low, 0.01), 220)  # a small graph stays together in the middle
    return {node: round(length / 2 + (value - (low + high) / 2) * scale) for node, value in values.items()}
