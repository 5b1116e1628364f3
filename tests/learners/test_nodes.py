import enum
import itertools

import pytest

from autograd.learners.nodes import layout_of


def engine(number, gradient, keep, op=None, start=0.0):
    """Return a class with these attribute names. `keep` gives the attributes that hold the inputs."""
    serial = itertools.count()

    class Theirs:
        def __init__(self, x, edges=(), how=None):
            self.serial, self.trainable, self.tag, self.device = next(serial), True, "", "cpu"
            vars(self).update({number: x, gradient: start}, **keep(edges))
            if op:
                self.how = how and op(how)

        def __add__(self, other):
            return Theirs(vars(self)[number] + vars(other)[number], [(self, 1), (other, 1)], "add")

        def __mul__(self, other):
            x, y = vars(self)[number], vars(other)[number]
            return Theirs(x * y, [(self, y), (other, x)], "mul")

    return Theirs


KEEPS = {
    "set": lambda edges: {"_prev": {x for x, _ in edges}},
    "pairs": lambda edges: {"edges": edges},
    "dict": lambda edges: {"slopes": dict(edges)},
    "sides": lambda edges: dict(zip(["left", "right"], [x for x, _ in edges] or [None, None])),
    "closure": lambda edges: {"rule": lambda: edges},
    "twice": lambda edges: {"args": [x for x, _ in edges], "_prev": {x for x, _ in edges}},
}


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize(("number", "gradient", "start"), [("data", "grad", 0), ("v", "derivative", None)])
def test_a_node_is_read_whatever_it_calls_things(number, gradient, start, keep):
    kind = engine(number, gradient, KEEPS[keep], str, start)
    a, b, c = kind(2.0), kind(3.0), kind(5.0)
    y = (h := a * b) + c
    a.tag = "a"
    setattr(a, gradient, 3.0)
    layout = layout_of(y)
    assert (layout.number_of(y), layout.gradient_of(a), layout.gradient_of(b)) == (11, 3, 0)
    assert sorted(map(layout.number_of, layout.inputs_of(y))) == [5, 6]
    assert [layout.op_of(node) for node in (y, h, a)] == ["add", "mul", ""]
    assert [layout.label_of(node) for node in (y, a, b)] == ["", "a", ""]
    assert len(layout.graph(y)) == 5


@pytest.mark.parametrize(
    ("op", "name"), [(None, ""), (enum.Enum("Op", "add mul").__getitem__, "mul"), (str.upper, "MUL")]
)
def test_an_op_is_named_from_a_class_alone(op, name):
    kind = engine("value", "slope", KEEPS["set"], op)
    layout = layout_of(kind)
    assert (layout.number, layout.gradient, layout.op_of(kind(1) * kind(2))) == ("value", "slope", name)


def test_a_class_that_keeps_no_number_is_refused():
    with pytest.raises(TypeError, match="keeps its number in no attribute"):
        layout_of(type("Empty", (), {"__init__": lambda self, x: None}))
