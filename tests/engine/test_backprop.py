import copy
import os
import pickle
import subprocess
import sys

import pytest

from autograd import Value, dot, topological_order, total


def test_a_shared_inner_node_gets_every_contribution():
    x = Value(2.0)
    h = 3 * x
    y = h * h + h
    y.backward()
    assert (y.data, h.grad, x.grad) == (42, 13, 39)


def test_leaves_accumulate_and_inner_nodes_hold_the_latest_pass():
    x = Value(2.0)
    square = x * x
    y = square * x
    y.backward()
    assert x.grad == 12
    y.backward()
    assert (x.grad, square.grad, y.grad) == (24, 2, 1)
    x.grad = 0
    y.backward()
    assert x.grad == 12


def test_two_roots_over_one_inner_node_add_up():
    x = Value(2.0)
    h = x**2
    (3 * h).backward()
    (5 * h).backward()
    assert x.grad == 32


def test_equal_leaves_are_separate_nodes():
    p, q = Value(0.5), Value(0.5)
    (2 * p + 3 * q).backward()
    assert (p.grad, q.grad) == (2, 3)


def test_a_value_added_to_itself_has_two_edges():
    x, steps = Value(0.5), []
    y = x + x
    y.backward(on_step=steps.append)
    assert y.inputs == (x, x)
    assert [(step.before, step.after) for step in steps] == [(0, 1), (1, 2)]


@pytest.mark.parametrize("product", [lambda a, b: a * b, lambda a, b: dot([a], [b])])
def test_the_gradient_belongs_to_the_forward_pass_that_ran(product):
    a, b = Value(2.0), Value(5.0)
    y = product(a, b)
    b.data = 7
    y.backward()
    assert (y.data, a.grad, b.grad) == (10, 5, 2)
    assert topological_order(y) == [a, b, y]


def test_a_leaf_is_its_own_graph():
    x = Value(4.0)
    x.backward()
    assert (x.grad, x.op, x.inputs) == (1, None, ())


def test_two_to_the_hundred_paths_take_one_pass():
    y = x = Value(1.0)
    for _ in range(100):
        y = y + y
    y.backward()
    assert x.grad == 2.0**100


def test_a_chain_of_a_million_additions():
    y = x = Value(0.0)
    for _ in range(1_000_000):
        y = y + 1.0
    y.backward()
    assert x.grad == 1
    assert repr(y) == "Value(data=1000000.0, grad=1.0)"
    for duplicate in (lambda graph: pickle.loads(pickle.dumps(graph))), copy.deepcopy:
        root, leaf = duplicate((y, x))
        root.backward()
        assert (root.data, leaf.grad, x.grad) == (1_000_000, 2, 1)
        del root
    del y
    assert max(sys.getrefcount(x), sys.getrefcount(leaf)) < 3


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
@pytest.mark.parametrize("steps_before", range(5))
def test_an_interrupted_pass_leaves_no_trace(error, steps_before):
    x, seen = Value(2.0), []
    h = 3 * x
    y = h * h + h

    def interrupt(step):
        if len(seen) == steps_before:
            raise error
        seen.append(step)

    x.grad = 100.0
    with pytest.raises(error):
        y.backward(on_step=interrupt)
    assert x.grad == 100
    x.grad = 0
    y.backward()
    assert x.grad == 39


SEEDED = """
import random, sys
from autograd import Value, total
random.seed(0)
padding = [Value(0.0) for _ in range(int(sys.argv[1]))][::2]  # moves the nodes' addresses
nodes = [Value(random.random(), f"n{i}") for i in range(5)]
for i in range(5, 200):
    nodes.append((random.choice(nodes) * random.choice(nodes) + random.choice(nodes)).sin())
    nodes[-1].label = f"n{i}"
total(nodes).backward(on_step=lambda step: print(step.input.label, step.after.hex()))
"""


def test_two_processes_take_the_same_steps_bit_for_bit():
    first, second = (
        subprocess.check_output([sys.executable, "-c", SEEDED, n], env={**os.environ, "PYTHONHASHSEED": n})
        for n in ("1", "999")
    )
    assert first == second
    assert first.count(b"\n") == 200 + 195 * 5


def test_subtraction_division_negation_and_sums_are_one_node_each():
    a, b = Value(49.0), Value(49.0)
    for node in a - b, a / b, -a, 1 - a, 1 / a, total([a, b, a]), dot([a, b], [1, 2], a):
        assert len(topological_order(node)) == len(set(node.inputs)) + 1
    assert (a / b).data == (a / 49).data == (49 / a).data == 1


def test_importing_loads_only_the_standard_library():
    code = (
        "import sys; before = set(sys.modules); import autograd, nn;"
        "nn.MLP(2, [2, 1])([1, 2]).backward();"
        "print(*sorted({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["autograd", "nn"]
