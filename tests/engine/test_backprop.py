import copy
import inspect
import os
import pickle
import subprocess
import sys

import pytest

import nn
from autograd import Value, dot, draw, engine, grad, sqrt, topological_order, total, where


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


def test_setting_a_result_does_not_change_the_slope_that_uses_it():
    x = Value(0.0)
    y = x.exp()
    y.data = 5
    x.data = 9
    y.backward()
    assert x.grad == 1  # e⁰


def stops_at_the_chain_rule(run):
    """Return the (node, input, local) in view each time that a breakpoint on the chain rule would stop."""
    lines, first = inspect.getsourcelines(engine.propagate)
    (line,) = [first + i for i, text in enumerate(lines) if text.strip() == "input.grad += node.grad * local"]
    stops = []

    def trace(frame, event, _):
        if frame.f_code is not engine.propagate.__code__:
            return None
        if event == "line" and frame.f_lineno == line:
            stops.append(tuple(frame.f_locals[name] for name in ("node", "input", "local")))
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        run()
    finally:
        sys.settrace(earlier)
    return stops


@pytest.mark.parametrize("how", ["unwatched", "watched", "grad"])
def test_every_edge_of_a_network_goes_through_the_chain_rules_line(how):
    roots, weights = [], []

    def loss(w):
        hidden = [dot(w[0:2], [1, 2], w[2]).sigmoid(), dot(w[3:5], [1, 2], w[5]).sigmoid()]
        weights.extend(w)
        roots.append(nn.squared_error(dot(w[6:8], hidden, w[8]).sigmoid(), 1))
        return roots[0]

    numbers = [0.1 * k for k in range(1, 10)]
    runs = {
        "unwatched": lambda: loss([Value(x) for x in numbers]).backward(),
        "watched": lambda: loss([Value(x) for x in numbers]).backward(on_step=lambda step: None),
        "grad": lambda: grad(loss)(numbers),
    }
    stops = stops_at_the_chain_rule(runs[how])
    assert len(stops) == 15  # 9 parameters, 2 hidden outputs, 3 sigmoids and the loss
    assert set(weights) <= {input for _, input, _ in stops}
    assert stops == [(node, *edge) for node in topological_order(roots[0])[::-1] for edge in node.edges()]


def test_the_chain_rules_line_runs_for_each_weight_of_an_mlp():
    model = nn.MLP(2, [2, 1], activation="sigmoid", output="sigmoid", seed=0)
    stops = stops_at_the_chain_rule(nn.squared_error(model([1, 2]), 1).backward)
    assert len(stops) == 15
    assert set(model.parameters()) <= {input for _, input, _ in stops}


def backward_by_hand(root):
    root.grad = 1.0
    for node in reversed(topological_order(root)):
        node._backward()


def test_one_nodes_backward_passes_on_a_zero_that_arrived():
    x = Value(0.0)
    backward_by_hand(sqrt(x) * 0)
    assert x.grad != x.grad  # 0 × inf is NaN, and not a gradient of 0.


def test_one_nodes_backward_passes_nothing_on_if_nothing_arrived():
    x = Value(-1.0)
    backward_by_hand(where(x > 0, sqrt(x), 0))
    assert x.grad == 0


@pytest.mark.parametrize("flatten", [lambda h: h * 0, lambda h: (h - 100).relu(), lambda h: (-h).relu()])
def test_a_picture_has_gradients_after_a_pass_even_if_they_are_zero(flatten):
    h = Value(2.0, "x") * 3
    root = flatten(h)
    before = draw(h).svg
    draw(root)
    grad(lambda a: a * h)(1.0)
    assert draw(h).svg == before  # Looking is not a backward pass.
    root.backward()
    assert h.grad == 0
    assert "gradient" not in before
    assert "gradient" in draw(h).svg
    assert "gradient" in draw(pickle.loads(pickle.dumps(h))).svg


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
