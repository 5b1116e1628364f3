"""An edge's own derivative is written differently from the whole one, wherever the two differ."""

import random

import pytest

from autograd import Value, debug, explain, ops, worksheet
from autograd.views.record import Record
from autograd.views.step.slides.captions import Captions
from autograd.views.step.slides.timeline import Timeline
from autograd.views.text.notation import TEXT


def edge_names(f):
    record = Record(f)
    return [TEXT.local(record.names, step.node, step.input, place) for step, place in record.edges()]


def test_an_edge_beside_a_longer_path_is_called_direct():
    x, y = Value(2.0), Value(3.0)
    f = x * y + x
    assert edge_names(f) == ["∂f/∂v1", "∂f/∂x (direct)", "∂v1/∂x", "∂v1/∂y"]
    assert repr(explain(f, x)).startswith("∂f/∂x = 4,")
    assert [factor.name for factor in explain(f, x).paths[1].factors] == ["∂f/∂x (direct)"]
    assert "∂f/∂x" in worksheet(f).answers


def test_the_edges_of_a_value_that_one_op_takes_twice_are_told_apart():
    x, y = Value(2.0), Value(3.0)
    f = x * x
    assert edge_names(f) == ["∂f/∂x (left use)", "∂f/∂x (right use)"]
    f = ops.total(x, y, x)
    assert edge_names(f) == ["∂f/∂x (direct use 1)", "∂f/∂y", "∂f/∂x (direct use 2)"]


@pytest.mark.parametrize("seed", range(20))
def test_an_edge_has_a_note_just_where_there_is_another_path(seed):
    chance = random.Random(seed)
    nodes = [Value(1.0) for _ in range(4)]
    for _ in range(12):
        nodes.append(ops.total(*chance.choices(nodes, k=chance.randint(2, 3))))

    def paths(node, end):
        return 1 if node is end else sum(paths(x, end) for x in node.inputs)

    record = Record(nodes[-1])
    for index, (step, position) in enumerate(record.edges()):
        assert record.edge(index).position == position
        note = record.names.edges.note(step.node, step.input, position)
        assert bool(note) == (paths(step.node, step.input) > 1)


def test_the_terminal_and_the_slides_write_the_note(monkeypatch, capsys):
    x = Value(3.0)
    f = x * x
    commands = iter(["s", "s", "q"])
    monkeypatch.setattr("builtins.input", lambda _: next(commands))
    debug(f)
    said = capsys.readouterr().out
    assert "∂f/∂x (left use) = x" in said and "∂f/∂x (right use) = x" in said and "∂f/∂x = 6" in said

    record = Record(f)
    timeline = Timeline(record, "edge")
    terms = Captions(record, timeline).caption(timeline.turn + 1).terms
    assert (terms[2][3], terms[-1][3]) == ("∂f/∂x (left use) = x", "∂f/∂x so far")
