"""Arguments of any form, and whole numbers as data: compiled equals eager, with few traces."""

import pickle
import random
from collections import namedtuple

import numpy as np
import pytest
from scipy import optimize

from autograd import CompileError, Value, grad, hessian, jacobian, jit, jvp, tanh, value_and_grad, where
from autograd.compiler import function
from autograd.derivatives.shapes import take_apart
from tests.compiler.in_kernels import in_kernels
from tests.graphs import close

Pair = namedtuple("Pair", "left right")


@pytest.fixture
def programs(monkeypatch):
    """The programs that are made during a test."""
    made, runner = [], function.Runner
    monkeypatch.setattr(function, "Runner", lambda *args: made.append(1) or runner(*args))
    return made


def structure(draw, number, depth=3):
    """Return lists, tuples, dicts and arrays, nested at random."""
    kind = draw.choice("nav" if not depth else "ldp" if depth == 3 else "navldtp")
    if kind in "nv":
        return number() if kind == "n" else [number() for _ in range(draw.randint(0, 3))]
    if kind == "a":
        return np.array([[number() for _ in range(2)] for _ in range(draw.randint(1, 2))])
    parts = [structure(draw, number, depth - 1) for _ in range(2)]
    return {"l": [*parts, [number()]], "d": dict(zip("ba", parts)), "t": tuple(parts), "p": Pair(*parts)}[
        kind
    ]


def each(x):
    if isinstance(x, dict | list | tuple | np.ndarray):
        return [item for part in (x.values() if isinstance(x, dict) else x) for item in each(part)]
    return [x]


def outline(x):
    if isinstance(x, dict):
        return {key: outline(item) for key, item in x.items()}
    return (type(x), *map(outline, x)) if isinstance(x, list | tuple | np.ndarray) else None


@pytest.mark.parametrize("seed", range(25))
@in_kernels()
def test_any_structure_is_differentiated_and_compiled(seed, programs):
    def f(scale, p):
        assert outline(p) == outline(point)
        return scale * sum(k * x**2 for k, x in enumerate(each(p), 1))

    slope, fast, first = grad(f, argnums=1), jit(grad(f, argnums=1)), jit(lambda p, scale: f(scale, p))
    point = structure(random.Random(seed), random.Random(0).random)
    for turn in range(2):
        p = structure(random.Random(seed), random.Random(turn).random)
        expected = [6 * k * x for k, x in enumerate(each(p), 1)]
        for found in slope(3.0, p), fast(3.0, p), first.value_and_grad(p, 3.0)[1]:
            assert outline(found) == outline(p)
            assert each(found) == close(expected)
        assert jvp(lambda p: f(3.0, p), p, p)[1] == close(2 * f(3.0, p))
    assert len(programs) == 2


@in_kernels()
def test_a_tuple_of_argnums_gives_a_gradient_for_each():
    both = value_and_grad(lambda a, n, b: a * b[0] ** n, argnums=(2, 0))
    for way in both, jit(both), pickle.loads(pickle.dumps(value_and_grad(scaled_power, (2, 0)))):
        assert way(5.0, 2, [3.0]) == (45, ([30], 9))


def scaled_power(a, n, b):
    return a * b[0] ** n


@pytest.mark.parametrize("way", [lambda f: f, lambda f: in_kernels()(jit(f))])
def test_curve_fit_takes_a_jacobian_by_several_arguments(way):
    def f(t, a, b):
        return a * np.exp(b * t)

    t, slopes = np.linspace(0, 1, 5), way(jacobian(f, argnums=(1, 2)))
    assert slopes(t, 2, -1.0) == close(np.stack([np.exp(-t), 2 * t * np.exp(-t)], axis=1))
    assert optimize.curve_fit(way(f), t, f(t, 2, -0.5), [1, 0], jac=slopes)[0] == pytest.approx([2, -0.5])


@pytest.mark.parametrize("way", [lambda f: f, lambda f: in_kernels()(jit(f))])
def test_second_derivatives_follow_the_form(way):
    by_name = way(hessian(lambda p: p["a"] ** 2 * p["b"][0]))({"a": 3.0, "b": [1.0]})
    assert by_name == {"a": {"a": 2, "b": [6]}, "b": [{"a": 6, "b": [0]}]}
    assert way(hessian(lambda a, b: a**2 * b[0], (0, 1)))(3.0, [1.0]).tolist() == [[2, 6], [6, 0]]
    assert way(jacobian(lambda m: m @ [1.0, 2.0]))(np.ones((2, 2))).tolist()[1] == [[0, 0], [1, 2]]


def test_a_direction_is_matched_by_its_keys():
    assert jvp(lambda p: p["a"] * p["b"], {"a": 2, "b": 5}, {"b": 0, "a": 1}) == (10, 5)


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="hold itself"):
        take_apart(endless, "x")


@pytest.mark.parametrize(
    "kind", [np.array, list, lambda y: np.array(y, np.uint8), lambda y: list(np.array(y))]
)
@in_kernels()
def test_new_labels_cause_no_trace(kind, programs):
    further, first = jit(lambda x, y: where(y[0] == 1, x, -x) * y[1]), jit(lambda y: y[0] + 2.0 * y[1] - 9)
    for a, b in (0, 2), (1, 3), (2, 1):
        assert further(1.5, kind([a, b])) == (1.5 if a == 1 else -1.5) * b
        assert first(kind([a, b])) == a + 2 * b - 9
    assert len(programs) == 2


@in_kernels()
def test_only_what_is_needed_as_an_index_is_fixed_and_retracing_points_to_pick(programs):
    table = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0]
    fast = jit(lambda batch: table[batch["token"][0]] * batch["label"][0])
    assert [fast({"token": np.array([1]), "label": np.array([k])}) for k in range(3)] == [0, 3, 6]
    assert len(programs) == 1
    with pytest.warns(UserWarning, match=r"argument 1.*pick\(") as said:
        assert [fast({"token": np.array([i]), "label": np.array([1])}) for i in range(7)] == table
    assert len(said) == 1


@in_kernels()
def test_ints_in_the_first_argument_are_floats_unless_they_are_settings():
    assert jit(lambda p: p["x"] * sum(range(p["n"])) * len(p["name"]))({"x": 2.0, "n": 4, "name": "ab"}) == 24
    with pytest.raises(CompileError, match="branches"):
        jit(lambda x: x if x > 0 else -x)(1)


WHOLE_ARITHMETIC = [
    lambda y: y[0] // 2 + y[1] % 3,
    lambda y: y[0] - y[1],
    lambda y: -y[0],
    lambda y: y[0] + y[1],
    lambda y: y[0] * y[1] * y[2] / 2,
    lambda y: 2 * y[0] - 1,
    lambda y: (y[0] + 1) ** 12 - (y[0] + 1) ** 12 + 1,
    lambda y: y[0] ** 11 + 1 - y[0] ** 11,
    lambda y: (y[0] > y[1]) * y[2] * 100,
    lambda y: np.sum(y),
    lambda y: sum(range(y[0])),
    lambda y: y[0] & y[1],
    lambda y: np.eye(128)[y][0, 1],
    lambda y: y[0] * isinstance(y[0], int | np.integer),
    lambda y: y[0] * isinstance(y[0], float),
    lambda y: y[0] / 3 - 0.5 * y[1],
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*traced again")
@pytest.mark.parametrize("seed", range(3 * len(WHOLE_ARITHMETIC)))
@pytest.mark.filterwarnings("ignore:.*runs on the engine on every call")
@in_kernels(every_call=False)
def test_whole_numbers_give_the_eager_answer(seed):
    draw, term = random.Random(seed), WHOLE_ARITHMETIC[seed // 3]
    f, way = draw.choice(
        [
            (lambda x, y: tanh(x) + term(y), lambda f, y: f(0.5, y)),
            (lambda x, y: x.tanh() + term(y), lambda f, y: f(Value(0.5) if f is not fast else 0.5, y)),
            (lambda y: 0.5 + term(y), lambda f, y: f(np.asarray(y))),
        ]
    )
    fast = jit(f)
    for kind in draw.sample([np.uint8, np.int8, np.int32, np.int64, np.bool_, None], 3):
        for top in 1, 1, 127, 127:
            y = [draw.randint(0, top) for _ in range(3)]
            y = np.array(y, kind) if kind else y
            try:
                expected = (way(f, y) + Value(0)).data
            except (TypeError, IndexError):  # NumPy has no such arithmetic on bools.
                continue
            assert way(fast, y) == close(expected)


@in_kernels(every_call=False)
def test_whole_numbers_that_a_float_cannot_hold_stay_exact():
    fast = jit(lambda x, t: x * (t[1] - t[0]))
    for kind in np.array, list:
        assert [fast(1.0, kind([start, start + 1])) for start in (0, 2**60)] == [1, 1]
