import math
import random

import pytest

from autograd import Value
from autograd.views.text.parsing import MAX_DEPTH, MAX_LENGTH, parse


def at(text, **numbers):
    """Return the formula's value and its derivative by x, which is 3 unless given."""
    variables = {name: Value(x) for name, x in {"x": 3, "y": 5, **numbers}.items()}
    root = parse(text, variables) + 0 * variables["x"]
    root.backward()
    return root.data, variables["x"].grad


@pytest.mark.parametrize(
    ("text", "value", "slope"),
    [
        ("2*x^2 + 1", 19, 12),
        ("-x^2", -9, -6),
        ("x^-1", 1 / 3, -1 / 9),
        ("2^x^2", 512, 512 * math.log(2) * 6),
        ("x**2 / y / 3", 0.6, 0.4),
        ("x - y - 1", -3, 1),
        ("ln(x) - log(x) + log10(100) + log2(8)", 5, 0),
        ("sin(pi*x/6)", 1, 0),
        ("2e^-x", 2 * math.exp(-3), -2 * math.exp(-3)),
        ("2e-1*x + 007", 7.6, 0.2),
        ("−2 × x ÷ 4 · y", -7.5, -2.5),
        ("3x² + 2x − x⁻¹", 33 - 1 / 3, 20 + 1 / 9),
        ("½(x − y)²", 2, -2),
        ("1/2 (x - y)^2", 2, -2),
        ("(1/2)x + x^2 y", 46.5, 30.5),
        ("x(1-x) + (x+1)(x-1)", 2, 1),
        ("2πx", 6 * math.pi, 2 * math.pi),
        ("√(x + 1)", 2, 0.25),
        ("𝜎(𝑥\u2062 − 3)", 0.5, 0.25),
        ("[x + 1]^{2}", 16, 8),
        ("max(x, 2) + min(x, 2) + abs(-x)", 8, 2),
        ("where(x > 4, x, -x) + (x ≤ 3)", -2, -1),
        ("leaky_relu(-x) + leaky_relu(-x, 0.5)", -1.53, -0.51),
        ("logsumexp(x, x, x)", 3 + math.log(3), 1),
        ("  +x\n", 3, 1),
    ],
)
def test_a_formula_means_what_it_does_on_paper(text, value, slope):
    assert at(text) == pytest.approx((value, slope))


def test_any_name_can_be_a_variable():
    assert at("lambda*x + e^2 + w₁x + y\u0302", e=4, w1=10, ŷ=100, **{"lambda": 2}) == (152, 12)


def test_arithmetic_never_raises_or_builds_a_huge_integer():
    assert parse("9^9^9^9", {}) == parse("1/0", {}) == math.inf
    assert math.isnan(parse("(-8)^0.5", {}))


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "▶", "missing"),
        ("x +", "x +▶", "missing"),
        ("x // 2", "x /▶/ 2", "missing"),
        ("x 2", "x ▶2", "operator"),
        ("2*(x + 1", "2*▶(x + 1", "never closed"),
        ("(x]", "(x▶]", "no partner"),
        ("−x × z", "−x × ▶z", "z has no value"),
        ("xy", "▶xy", "x*y?"),
        ("sinx", "▶sinx", "sin(x)?"),
        ("sin x", "▶sin x", "needs brackets"),
        ("sin²(x)", "▶sin²(x)", "sin(x)^2"),
        ("1 + sigmod(x)", "1 + ▶sigmod(x)", "sigmoid?"),
        ("log(x, 2)", "▶log(x, 2)", "does not take 2 inputs"),
        ("elu(x, 1, 2)", "▶elu(x, 1, 2)", "does not take 3 inputs"),
        ("1/2x", "1/2▶x", "fraction"),
        ("e^-2x", "e^-2▶x", "power"),
        ("|x|", "▶|x|", "abs(x)"),
        ("(x)*0,5", "(x)*0▶,5", "comma"),
        ("1 < x < 2", "1 < x ▶< 2", "two things"),
        ("1e999", "▶1e999", "too large"),
        ("x\n\x1b", "x ▶ ", r"no '\x1b'"),
        ("x.data", "x▶.data", "no '.'"),
        ("exit(1)", "▶exit(1)", "no function exit"),
        ("open('made', 'w')", "open(▶'made', 'w')", "has no"),
    ],
)
def test_a_mistake_is_pointed_at(text, place, cause):
    with pytest.raises(ValueError) as caught:
        at(text)
    assert str(caught.value).startswith(f'"{place}": ')
    assert cause in str(caught.value)


def test_the_limits_are_where_they_are_said_to_be():
    assert at("sin(" * MAX_DEPTH + "x" + ")" * MAX_DEPTH, x=0) == (0, 1)
    assert at("x" + "+x" * 499) == (1500, 500)
    assert at("x".ljust(MAX_LENGTH)) == (3, 1)
    with pytest.raises(ValueError, match="at most 1,000 characters"):
        at("x".ljust(MAX_LENGTH + 1))


@pytest.mark.parametrize(
    "text",
    ["(" * 499 + "x" + ")" * 499, "-" * 999 + "x", "x" + "^x" * 499],
)
def test_a_deep_formula_is_refused(text):
    with pytest.raises(ValueError, match="at most 100 brackets or powers deep") as caught:
        at(text)
    assert len(str(caught.value)) < 140


def test_any_text_gives_a_result_or_one_line_that_points():
    rng, results = random.Random(0), 0
    pieces = [*"xxxy2e()()+-*/^,<² .½√", "sin(", "max(", "**", "1.5", "<=", "if", "π"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        try:
            results += isinstance(parse(text, {"x": Value(3), "y": Value(5)}), Value | float)
        except ValueError as error:
            assert "▶" in str(error) and "\n" not in str(error), text
    assert results > 300
