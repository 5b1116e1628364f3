import math

import numpy as np
import pytest
import sympy

import nn
from autograd import Value, defop, explain, ops, total, where
from tests.views.explain.derivations import doubled, random_graph


def by_sympy(formula):
    return float(formula.expression.subs({sympy.Symbol(name): x for name, x in formula.values.items()}))


def cross_entropy_by_hand(a, y):
    return -(y * a.log() + (1 - y) * (1 - a).log())


@pytest.mark.parametrize("seed", range(60))
def test_the_formula_evaluates_to_the_gradient(seed):
    root, (p, _) = random_graph(seed, 3 + seed % 2)
    root.backward()
    formula = explain(root, p).formula()
    assert formula.evaluate() == pytest.approx(p.grad)
    assert by_sympy(formula) == pytest.approx(p.grad)


# A formula leaves out `largest`, the shift that cancels in a softmax.
@pytest.mark.parametrize("name", [name for name in ops.TABLE if name != "largest"])
@pytest.mark.parametrize("first", [0.3, 0.8])
def test_every_op_has_a_formula_for_its_value_and_its_slopes(name, first):
    op = ops.TABLE[name]
    count = 4 if op is ops.cross_entropy else 3 if isinstance(op, ops.VariadicOp) else len(op.partials)
    xs = [Value(x) for x in (first, 0.5, 0.7, 0.3)[:count]]
    scale = Value(2.0)
    root = op(*xs) * scale
    root.backward()
    for x in (*xs, scale):
        formula = explain(root, x).formula()
        assert formula.evaluate() == pytest.approx(x.grad)
        assert by_sympy(formula) == pytest.approx(x.grad)


def test_sympy_can_differentiate_a_row_that_it_does_not_know_and_run_it_on_arrays():
    x, w = Value(2.0), Value(3.0)
    expression, X = explain(x.softplus() * w, w).formula().expression, sympy.Symbol("x")
    assert sympy.simplify(expression.diff(X) - 1 / (1 + sympy.exp(-X))) == 0
    assert sympy.lambdify(X, expression)(np.array([0.0, 1000.0])) == pytest.approx([math.log(2), 1000])


@pytest.mark.parametrize("loss", [nn.binary_cross_entropy, cross_entropy_by_hand])
@pytest.mark.parametrize("sigmoid", [Value.sigmoid, lambda z: 1 / (1 + (-z).exp())])
@pytest.mark.parametrize("target", [0, 1])
def test_rows_10_and_11_written_by_hand(loss, sigmoid, target):
    x, w, b, y = Value(1.5, "x₁"), Value(0.5, "w₁₁"), Value(0.1), Value(target)
    z = w * x + b
    a = sigmoid(z)
    assert str(explain(loss(a, y), w).formula()) == "(a−y)·x₁"
    assert str(explain(loss(a, y), x).formula()) == "(a−y)·w₁₁"

    hidden, a.label, w.label = a, "a₁₁", "w₁₁⁽¹⁾"
    a = sigmoid(Value(1.5, "w₁₁⁽²⁾") * hidden + 0.3)
    assert str(explain(loss(a, y), w).formula()) == "(a−y)·w₁₁⁽²⁾·a₁₁(1−a₁₁)·x₁"


@pytest.mark.parametrize("target", [0, 1, 0.25, Value(1.0, "y")])
@pytest.mark.parametrize("wrap", [float, Value])
def test_rows_10_and_11_for_a_model(target, wrap):
    def formula(sizes, wrt):
        model = nn.MLP(2, sizes, activation="sigmoid", output="sigmoid", seed=0)
        answer = explain(nn.binary_cross_entropy(model([wrap(1.5), wrap(0.5)]), target), wrt)
        assert answer.formula().evaluate() == pytest.approx(answer.total)
        return answer.formula()

    assert str(formula([1], "w11")) == "(a−y)·x₁"
    assert str(formula([2, 1], "w11(1)")) == "(a−y)·w₁₁⁽²⁾·a₁₁(1−a₁₁)·x₁"
    assert formula([2, 1], "w11(1)").latex == (
        r"\left(a-y\right) \cdot w_{11}^{(2)} \cdot a_{11}\left({1}-a_{11}\right) \cdot x_{1}"
    )
    if wrap is Value:
        assert str(formula([1], "x1")) == "(a−y)·w₁₁"
        assert str(formula([2, 1], "x1")) == "(a−y)·(w₁₁⁽²⁾·a₁₁(1−a₁₁)·w₁₁⁽¹⁾ + w₂₁⁽²⁾·a₁₂(1−a₁₂)·w₁₂⁽¹⁾)"


@pytest.mark.parametrize("target", [0, 1, 0.25])
def test_squared_errors_plain_target_is_y(target):
    model = nn.MLP(2, [2, 1], activation="sigmoid", output="sigmoid", seed=0)
    answer = explain(nn.squared_error(model([1, 0.5]), target), "w11(2)")
    assert str(answer.formula()) == "(a−y)·a(1−a)·a₁₁"
    assert answer.formula().evaluate() == pytest.approx(answer.total)

    w, x = Value(0.5), Value(2.0)
    a = (w * x).sigmoid()
    assert str(explain(nn.squared_error(a, target), w).formula()) == "(a−y)·a(1−a)·x"
    assert str(explain(0.5 * (x - 3) ** 2, x).formula()) == "x−3"


def test_each_of_several_outputs_has_its_own_target():
    loss = nn.squared_error(nn.MLP(2, [2], seed=0)([Value(1), Value(2)]), [0, 1])
    assert str(explain(loss, "x1").formula()) == "(z₁₁−y₁)·w₁₁ + (z₁₂−y₂)·w₁₂"


def test_cross_entropy_comes_out_in_terms_of_the_softmax():
    model = nn.MLP(2, [2], output="softmax", seed=0)
    loss = nn.cross_entropy(model([1, 2]), 1)
    for wrt, text in ("z11", "p₁"), ("z12", "p₂−1"), ("w12", "(p₂−1)·x₁"):
        answer = explain(loss, wrt)
        assert str(answer.formula()) == text
        for expand in False, True:
            assert answer.formula(expand=expand).evaluate() == pytest.approx(answer.total)
    batch = explain(loss + nn.cross_entropy(model([3, -1]), 0), "w12")
    assert batch.formula().evaluate() == pytest.approx(batch.total)


def test_row_10_factor_by_factor():
    y, z = Value(1.0), Value(0.3)
    a = z.sigmoid()
    assert str(explain(a, z).formula()) == "a(1−a)"
    A, Y = sympy.symbols("a y")
    slope = explain(nn.binary_cross_entropy(a, y), a).formula()
    assert sympy.simplify(sympy.sympify(slope) - ((1 - Y) / (1 - A) - Y / A)) == 0


def test_a_plain_target_in_a_loss_written_by_hand_is_its_number():
    w, x = Value(0.5), Value(2.0)
    a = (w * x).sigmoid()
    assert str(explain(cross_entropy_by_hand(a, 1), w).formula()) == "(a−1)·x"
    assert str(explain(cross_entropy_by_hand(a, 0), w).formula()) == "a·x"


def test_a_batch_does_not_mix_up_its_examples():
    model = nn.MLP(1, [1], output="sigmoid", seed=0)
    answer = explain(total(nn.binary_cross_entropy(model([x]), y) for x, y in [(2, 0), (3, 1)]), "w11")
    assert answer.formula().evaluate() == pytest.approx(answer.total)
    assert set(answer.formula().values) == {"a", "a#2"}


def test_expanding_leaves_only_the_leaves():
    w, x, y = Value(0.5), Value(2.0), Value(1.0)
    z = w * x
    a = z.sigmoid()
    formula = explain(nn.binary_cross_entropy(a, y), w).formula(expand=True)
    assert str(formula) == "(σ(w·x) − y)·x"
    assert formula.evaluate(w=0, y=0) == 1
    with pytest.raises(ValueError, match="No node is called 'a'"):
        formula.evaluate(a=0)


def test_a_variable_that_looks_like_a_made_up_name_is_kept():
    x = Value(2.0)
    v1 = x.exp()
    assert str(explain(v1.sin(), x).formula()) == "cos(v1)·v1"


@pytest.mark.parametrize(
    ("f", "text"),
    [
        (lambda x, b: x**b, "b·x^(b−1)"),
        (lambda x, b: x**3, "3·x²"),
        (lambda x, b: x.sqrt(), "1/(2·√x)"),
        (lambda x, b: (b - x) ** 2, "2·(x−b)"),
        (lambda x, b: 0.5 * (x - b) ** 2, "x−b"),
        (lambda x, b: (b * x).relu(), "[x·b > 0]·b"),
        (lambda x, b: 0.3 * x.step() + b, "0"),
        (lambda x, b: b * 2, "0"),
        (lambda x, b: x, "1"),
        (lambda x, b: x / 0, "∞"),
        (lambda x, b: doubled(x, 100), "1.26765e30"),
        (lambda x, b: ops.logsumexp(x, b), "exp(x)/(exp(x) + exp(b))"),
        (lambda x, b: (2 * x) ** 1e9, "4.61298e301030004·x⁹⁹⁹⁹⁹⁹⁹⁹⁹"),
    ],
)
def test_formulas_read_as_in_a_textbook(f, text):
    x, b = Value(2.0), Value(3.0)
    assert str(explain(f(x, b), x).formula()) == text


@pytest.mark.parametrize(
    "f",
    [
        lambda x, b: -(x / b - b / x),
        lambda x, b: (x - b).sin() / (x * b + 1) - x / 3,
        lambda x, b: -(x - b) * x.cos() - (x + b) * x.sin(),
        lambda x, b: (x * b) ** -b + 0.125 * x.log(),
        lambda x, b: b ** (x / b),
    ],
)
def test_the_printed_text_means_the_same(f):
    x, b = Value(2.0), Value(3.5)
    answer = explain(f(x, b), x)
    text = str(answer.formula()).replace("²", "^2").replace("³", "^3")
    python = text.translate(str.maketrans({"·": "*", "−": "-", "^": "**"}))
    assert eval(python, {**vars(math), "ln": math.log, "x": 2.0, "b": 3.5}) == pytest.approx(answer.total)


def test_guards_and_blocked_edges_hold_at_awkward_points():
    x, b = Value(0.0), Value(3.0)
    assert explain(x**b, b).formula().evaluate() == 0
    assert explain(x.relu().sqrt(), x).formula().evaluate() == 0
    assert explain(where(x, x.log(), b * x), x).formula().evaluate() == 3
    assert explain(ops.logsumexp(x + 1000, b + 997), x).formula().evaluate() == 0.5


def test_an_op_of_your_own_has_a_formula_unless_it_calls_math():
    x = Value(2.0)
    cube = defop("cube", lambda x: x**3, lambda x, out: 3 * out / x)
    ramp = defop("ramp", lambda x: x * x if x > 0 else 0.0, lambda x, out: 2 * x if x > 0 else 0.0)
    wave = defop("wave", math.sin, lambda x, out: math.cos(x))
    assert str(explain(cube(x), x).formula()) == "3·x²"
    assert str(explain(ramp(x), x).formula()) == "2·x"
    with pytest.raises(ValueError, match=r"The op wave has no formula.* = -0\.416"):
        explain(wave(x), x).formula()


def tangle(x, times):
    for _ in range(times):
        x = (x * x).sin() + x / 2
    return x


def nest(x, times):
    for _ in range(times):
        x = x.sin()
    return x


@pytest.mark.parametrize(
    "f",
    [
        lambda x: tangle(x, 100),
        lambda x: doubled(x * 1e-300, 1500),
        lambda x: nest(x, 500),
        lambda x: (x * 0.49876543) ** 1e30,
        lambda x: x * nest(Value(1.0), 500),
        lambda x: x * nest(Value(1.0), 5000),
        lambda x: total(Value(k) * x for k in range(900)),
    ],
)
def test_too_large_a_formula_is_refused_and_the_number_given(f):
    x = Value(0.5)
    answer = explain(f(x), x)
    with pytest.raises(ValueError, match="too large to help") as refusal:
        answer.formula()
    assert repr(answer.total) in str(refusal.value)


def test_factors_keep_the_chains_order_when_an_earlier_sum_holds_them():
    w, x, y = Value(0.5), Value(2.0), Value(3.0)
    a = (w * x).sigmoid()
    assert str(explain((a - y) ** 2, w).formula()) == "2·(a−y)·a(1−a)·x"
    assert str(explain((w * x - y) ** 2, w).formula()) == "2·(w·x − y)·x"


@pytest.mark.parametrize(
    "f",
    [
        lambda x: ops.maximum(x.log(), x),
        lambda x: ops.maximum(x.sqrt(), x + 1),
        lambda x: ops.minimum(1 / x, 5) + x,
        lambda x: ops.where(x > 3, x / 0, x),
    ],
)
def test_an_infinite_slope_on_a_branch_not_taken_stays_out_of_the_value(f):
    x = Value(0.0)
    assert explain(f(x), x).formula().evaluate() == 1
