"""The layout of a graph and of a neighbourhood, whatever their shape."""

import random
import re
from itertools import combinations

import pytest

from doxa.api.console.drawings import neighbourhood
from doxa.api.console.drawings.layers import HEIGHT, lay_out
from doxa.api.console.wording import Names

WIDTH = 140


def ends(path):
    numbers = list(map(float, re.findall(r"-?[\d.]+", path)))
    return numbers[:2], numbers[-2:]


def touches(point, box):
    return abs(point[0] - box.x) <= WIDTH / 2 and abs(point[1] - box.y) == HEIGHT / 2


@pytest.mark.parametrize("seed", range(30))
def test_boxes_keep_apart_and_edges_join_their_ends(seed):
    chance = random.Random(seed)
    nodes = [f"<n:{n}>" for n in range(chance.randint(1, 20))]
    drawn = ((chance.choice(nodes), chance.choice("pq"), chance.choice(nodes)) for _ in range(seed))
    edges = list(dict.fromkeys(drawn))  # With cycles, loops and parallel edges.
    boxes, paths, (left, top, width, height) = lay_out(dict.fromkeys(nodes, ""), edges, WIDTH)

    for a, b in combinations(boxes.values(), 2):
        assert abs(a.x - b.x) > WIDTH or abs(a.y - b.y) > HEIGHT
    for box in boxes.values():
        assert left < box.x - WIDTH / 2 < box.x + WIDTH / 2 < left + width
        assert top < box.y - HEIGHT / 2 < box.y + HEIGHT / 2 < top + height
    assert len(set(paths.values())) == len(edges)
    for (s, _, o), path in paths.items():
        start, end = ends(path)
        assert s == o or (touches(start, boxes[s]) and touches(end, boxes[o]))


def test_the_earlier_edge_of_a_cycle_points_down():
    edges = [("b", "notifies", "a"), ("a", "requires", "b")]
    boxes = lay_out({"a": "", "b": ""}, edges, WIDTH).boxes
    assert boxes["b"].y < boxes["a"].y


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize(("inward", "outward"), [(0, 1), (1, 0), (5, 3), (20, 20)])
def test_arrows_run_from_subject_to_object(inward, outward, upright):
    def fact(s, number, o):
        return {"s": s, "p": f"<n:p{number}>", "o": o, "inferred": number % 2 == 1}

    def meets(point, box):
        return abs(point[0] - box.x) <= box.width / 2 + 0.1 and abs(point[1] - box.y) <= 16

    incoming = [fact(f"<n:from{n % 4}>", n, "<n:it>") for n in range(inward)]
    outgoing = [fact("<n:it>", n, f"<n:to{n % 7}>") for n in range(outward)]
    drawing = neighbourhood.draw("<n:it>", incoming, outgoing, Names({}, {}), upright)

    assert len(drawing.edges) + drawing.left_out == inward + outward
    boxes = {box.term: box for box in (drawing.middle, *drawing.boxes)}
    for a, b in combinations(boxes.values(), 2):
        assert abs(a.x - b.x) > (a.width + b.width) / 2 or abs(a.y - b.y) > 32
    for edge in drawing.edges:
        start, end = ends(edge.path)
        assert meets(start, boxes[edge.fact["s"]])
        assert meets(end, boxes[edge.fact["o"]])
