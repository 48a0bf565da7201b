"""Where the dots and boxes of a picture go. The same graph always gives the same picture."""

import cmath
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

N = TypeVar("N", bound=Hashable)
Point = tuple[int, int]
Box = tuple[float, float, float, float]  # left, top, right, bottom

LETTER_WIDTH, LINE_HEIGHT = 9, 22  # of a label, at most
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


def label_places(labels: Mapping[N, str], at: Mapping[N, Point], radii: Mapping[N, float]) -> dict[N, Box]:
    """A box below, above or beside each dot that covers no dot and no other label.

    The first labels choose first, and one that finds no room is left out.
    """
    taken = [(x - radii[node], y - radii[node], x + radii[node], y + radii[node]) for node, (x, y) in at.items()]
    places = {}
    for node, label in labels.items():
        (x, y), gap, width = at[node], radii[node] + 2, LETTER_WIDTH * len(label)
        corners = [
            (x - width / 2, y + gap),
            (x - width / 2, y - gap - LINE_HEIGHT),
            (x + gap, y - LINE_HEIGHT / 2),
            (x - gap - width, y - LINE_HEIGHT / 2),
        ]
        for left, top in corners:
            box = (left, top, left + width, top + LINE_HEIGHT)
            if not any(_overlap(box, other) for other in taken):
                places[node] = box
                taken.append(box)
                break
    return places


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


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
