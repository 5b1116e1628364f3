"""Judging the gradients in a learner's graph, through `review(node)`."""

import math
import random
from fractions import Fraction

import pytest

from autograd import Stepper, Value, draw, explain, review
from autograd.learners.nodes import attributes_and_properties, layout_of
from tests.checks.review.learners import CLOSURES, PAIRS, SWITCH
from tests.learners.engines import MICROGRAD, NO_CONSTANTS, SOURCES, SUBTRACTS, engine

every_engine = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
WRONG_TANH = r"1 - t \* t", "1 - t"


def words(report):
    return " ".join(repr(report).split())


def neuron(Engine):
    x, w, b = Engine(0.7), Engine(-1.3), Engine(1.6)
    z = x * w + b
    a = z.tanh()
    loss = (a - 0.25) ** 2 + x * x / b.exp()
    loss.backward()
    return locals()


def random_loss(Engine, seed, numbers):
    rng = random.Random(seed)
    nodes = [Engine(numbers(rng)) for _ in range(3)]
    for _ in range(10):
        a, b, c = rng.choice(nodes[-3:]), rng.choice(nodes), numbers(rng)
        made = [a + b, a * b, a - b, a * c, c + a, a / (b * b + 1), a**2, a**3, a.tanh(), a.tanh().exp()]
        nodes.append(rng.choice([x for x in made if abs(layout_of(x).number_of(x)) < 50] or [a.tanh()]))
    nodes[-1].backward()
    return nodes[-1]


@every_engine
def test_a_right_engine_passes(source):
    report = review(neuron(engine(source))["loss"])
    assert report
    assert (report.mistakes, report.unchecked) == ((), ())


@every_engine
def test_a_wrong_tanh_is_found_with_the_true_gradients(source):
    theirs, ours = neuron(engine(source, *WRONG_TANH)), neuron(Value)
    report = review(theirs["loss"])
    assert not report
    for name in "xwb":
        (found,) = [mistake for mistake in report.mistakes if mistake.node is theirs[name]]
        assert found.expected == pytest.approx(ours[name].grad, rel=1e-5)
    if "type(self) is Value" not in source:
        assert report.mistakes[0].node is theirs["z"]
        assert "The first wrong edge is from theirs['a'] = tanh(theirs['z'])" in words(report)


@every_engine
def test_a_right_engine_is_never_blamed_where_small_whole_numbers_coincide(source):
    Engine = engine(source)
    reports = [review(random_loss(Engine, seed, lambda rng: float(rng.randint(-2, 2)))) for seed in range(12)]
    assert [report for report in reports if report.mistakes] == []


@every_engine
def test_nothing_of_theirs_changes(source):
    loss = neuron(engine(source, *WRONG_TANH))["loss"]
    nodes = layout_of(loss).graph(loss)
    before = [{name: id(held) for name, held in attributes_and_properties(node).items()} for node in nodes]
    review(loss), draw(loss), Stepper(loss).run(), explain(loss, nodes[-1])
    assert [
        {name: id(held) for name, held in attributes_and_properties(node).items()} for node in nodes
    ] == before


def test_micrograd_itself():
    pytest.importorskip("micrograd")
    from micrograd.nn import MLP

    random.seed(0)
    model = MLP(2, [4, 4, 1])
    loss = sum((model(x) - y) ** 2 for x, y in [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]) / 4
    loss.backward()
    assert review(loss)
    model.layers[2].neurons[0].b.grad += 1
    assert [mistake.name for mistake in review(loss).mistakes] == ["model.layers[2].neurons[0].b"]


@pytest.mark.parametrize(
    ("edit", "first_wrong"),
    [
        ((r"grad \+=", "grad ="), "z"),
        ((r"self.grad = 1.0", "self.grad = 2.0"), "y"),
        ((r" \* out.grad", ""), "s"),
        ((r"\+= 1.0", "-= 1.0"), "a"),
        ((r"reversed\(order\)", "order"), "s"),
        (WRONG_TANH, "z"),
    ],
)
def test_a_slip_is_found_at_the_first_node_that_it_spoils(edit, first_wrong):
    Engine = engine(CLOSURES, *edit)
    z = Engine(0.5) * 3
    a = z.tanh()
    s = a + z
    y = (s * 2) * 3
    y.backward()
    assert review(y).mistakes[0].name == first_wrong


def test_the_first_wrong_edge_is_told_with_its_arithmetic():
    Engine = engine(CLOSURES, r"n \* self.data \*\* \(n - 1\)", "self.data ** (n - 1)")
    x = Engine(3.0)
    h = x**2
    y = h * 5
    y.backward()
    assert "from h = x² to x. It should pass upstream × local = 5 × 6 = 30, but x.grad is 15" in words(
        review(y)
    )


def test_a_gradient_that_is_a_node_does_not_pass():
    x = engine(CLOSURES, r"other.data \* out.grad", "other * out.grad")(2.0)
    y = x * 3
    y.backward()
    assert not review(y)
    assert "the .grad of x is a node" in words(review(y))


# What cannot be known


def test_nothing_behind_an_unknown_op_is_judged():
    Engine = engine()
    x, w = Engine(0.3), Engine(2.0)
    s = x.squash()
    y = s * w
    y.backward()
    report = review(y)
    assert (bool(report), report.mistakes, report.unchecked) == (False, (), ("x",))
    assert "s = squash(x) is not checked" in words(report)
    w.grad = 7.0
    assert [mistake.name for mistake in review(y).mistakes] == ["w"]


def test_an_unknown_name_is_not_identified_by_a_coincidence():
    Engine = engine(MICROGRAD, r"self.data / \(1 \+ abs\(self.data\)\), ", "self.data + 6, ")
    x = Engine(3.0)
    y = x.squash()  # 9, as 3 × 3 is
    y.backward()
    assert review(y).unchecked == ("x",)


@pytest.mark.parametrize(
    ("source", "compute", "unchecked"),
    [
        (PAIRS, lambda a, b: a * b, {"a", "b"}),  # 2 + 2 or 2 × 2
        (CLOSURES, lambda a, b: a * b, set()),
        (SUBTRACTS, lambda a, b: a - b, {"a", "b"}),  # a − b or b − a
        (SUBTRACTS.replace("set(children)", "children"), lambda a, b: a - b, set()),
        (NO_CONSTANTS, lambda a, b: a * math.pi + math.e, set()),
        (SOURCES["hidden exponent"], lambda a, b: (a * 0.5) ** 3, {"a", "v1", "v2"}),  # 1ⁿ
        (SWITCH, lambda a, b: (a * -1) ** 2, set()),  # The exponent is a node, and gets no gradient.
    ],
)
def test_candidates_with_different_slopes_are_not_chosen_between(source, compute, unchecked):
    Engine = engine(source)
    a, b = Engine(2.0), Engine(2.0)
    y = compute(a, b)
    y.backward()
    report = review(y)
    assert (bool(report), report.mistakes, set(report.unchecked)) == (not unchecked, (), unchecked)


@pytest.mark.parametrize("test", ["self.data > 0", "self.data >= 0"])
def test_either_slope_will_do_at_a_kink(test):
    x = engine(MICROGRAD, "self.data > 0", test)(0.0)
    y = x.relu() * 3 + x
    y.backward()
    assert review(y)


@pytest.mark.parametrize(
    "edit", [(r'\(self,\), "tanh"', '(), "tanh"'), (r'\(self, other\), "\*"', '(self,), "*"')]
)
def test_a_graph_with_an_input_left_out_does_not_pass(edit):
    Engine = engine(CLOSURES, *edit)
    y = (Engine(0.5) * Engine(3.0)).tanh() + 1
    y.backward()
    assert not review(y)
    assert "is not checked" in words(review(y))


# Graphs at other moments


def test_before_the_backward_pass_nothing_is_wrong_or_right():
    w = engine()(2.0)
    (w * 5).backward()  # This leaves w the gradient of an earlier graph.
    y = w * 3 + 1
    report = review(y)
    assert (bool(report), report.mistakes) == (False, ())
    assert "no gradient has been passed back yet" in words(report)


def test_a_second_pass_or_zeroing_leaves_wrong_gradients():
    nodes = neuron(engine())
    nodes["loss"].backward()
    assert review(nodes["loss"]).mistakes
    nodes = neuron(engine())
    nodes["w"].grad = nodes["b"].grad = 0.0
    assert {mistake.name for mistake in review(nodes["loss"]).mistakes} == {"nodes['w']", "nodes['b']"}


@pytest.mark.parametrize("source", [CLOSURES, PAIRS, NO_CONSTANTS])
def test_after_a_weight_update_nothing_is_blamed(source):
    Engine = engine(source)
    w = Engine(0.37)
    zero = Engine(1.3) * 0
    y = zero * w + w * 1.9
    y.backward()
    w.data -= 0.1 * w.grad
    report = review(y)
    assert (bool(report), report.mistakes) == (False, ())
    assert "as in a weight update" in words(report)


@pytest.mark.parametrize("view", [review, draw, Stepper])
def test_a_cycle_is_refused_by_name(view):
    a = engine()(2.0)
    y = a * 3
    a._prev = {y}
    with pytest.raises(ValueError, match="cycle: y is computed from itself"):
        view(y)


@pytest.mark.parametrize("view", [review, draw, Stepper])
def test_a_thing_that_adds_but_is_no_node_is_refused(view):
    class Money:
        def __add__(self, other):
            return self

    for thing in Fraction(1, 2), Money():
        with pytest.raises(TypeError, match=type(thing).__name__):
            view(thing)


def test_a_graph_deeper_than_the_recursion_limit():
    Engine = engine(SOURCES["tape"], *WRONG_TANH)
    x = Engine(0.5)
    y = x.tanh()
    for _ in range(3000):
        y = y + 1
    y.backward()
    assert [mistake.name for mistake in review(y).mistakes] == ["x"]
    assert "near the first wrong edge" in draw(y).notes[0]


def test_one_of_our_own_values_can_be_reviewed():
    nodes = neuron(Value)
    assert review(nodes["loss"])
    nodes["w"].grad += 1
    assert not review(nodes["loss"])


@pytest.mark.parametrize("number", [0.0, 0.5])
def test_a_close_up_shows_the_wrong_term_of_a_long_sum_whatever_its_value(number):
    Engine = engine(MICROGRAD, r"set\((_?children)\)", r"tuple(\1)")  # A 0 in a set would not be checked.
    terms = [Engine(k + 1.0).tanh() for k in range(30)]
    culprit = Engine(number)
    total = Engine(sum(term.data for term in terms) + number, (*terms, culprit), "sum")
    for term in terms:
        term.grad = 1.0
        term._backward()
    total.grad = 1.0
    culprit.grad = 7.0
    assert "should pass 1 " in draw(total).source
