"""While a function is traced, a number leaves the graph only to be shown. Any other way out is refused."""

import copy
import logging
import math
import pickle
import re
from contextlib import suppress

import numpy as np
import pytest

import nn
from autograd import CompileError, Value, draw, jit, pick, value_and_grad, where
from autograd.compiler import EagerWarning, tracing

TABLE = {"7.5": 2.0, "k7.5": 2.0, "[7.5]": 2.0, 7.5: 2.0}
w = Value(2.0)


@pytest.mark.parametrize(
    ("f", "advice"),
    [
        (lambda x: x if (w * x).data > 0 else -x, "where"),
        (lambda x: x if w.data else -x, "where"),
        (lambda x: x * math.exp(w.data), "exp"),
        (lambda x: x * round(x), "rounds"),
        (lambda x: x * int(w.data), "rounds"),
        (lambda x: x * TABLE.get(w.data, 1), "a set or a dict"),
        (lambda x: x * TABLE.get(str(x), 1), "into text"),
        (lambda x: x * TABLE.get(f"k{x:.1f}", 1), "into text"),
        (lambda x: x * TABLE.get(str([x]), 1), "into text"),
        (lambda x: x * TABLE.get(f"{w * x:.1f}", 1), "into text"),
        (lambda x: print(x) or TABLE.get(str(x), 1), "into text"),
        (lambda x: float(f"{x}"), "into text"),
        (lambda x: x * ("-" in str(x)), "into text"),
        (lambda x: copy.deepcopy([x])[0] * 2, "copies"),
        (lambda x: copy.copy(w) * x, "copies"),
        (lambda x: pickle.loads(pickle.dumps(x)) * 2, "copies"),
        (lambda x: where(~(np.abs(x) > 5), x, 0), "opposite comparison"),
        (lambda x: np.floor(x), "floor"),
        (lambda x: np.isfinite(np.array([x, x])).sum(), "one number at a time"),
        (lambda x: np.round(np.array([x, x]))[0], "one number at a time"),
        (lambda x: np.linalg.inv(np.array([[x]]))[0, 0], "one number at a time"),
        (lambda x: x * x.is_integer(), "is_integer"),
        (lambda x: (x > 0) ^ (x > 1), r"\^"),
    ],
)
def test_a_way_out_of_the_graph_is_refused_with_its_line(f, advice):
    with pytest.raises(CompileError, match=r"test_tracing.py, line \d+") as raised:
        jit(f)(1.0)
    said = str(raised.value)
    said = said[: said.rindex("test_tracing.py")] + said[said.index("which compiled code") :]
    assert re.search(advice, said)
    assert "StandIn" not in said and "Condition" not in said


def test_data_is_read_on_each_call_and_passes_no_gradient():
    weight = Value(2.0)
    plain, mixed = jit(lambda x: x * weight.data), jit(lambda x: x * weight * weight.data)
    assert (plain(3.0), mixed(3.0).data) == (6, 12)
    weight.data = 5.0
    mixed(3.0).backward()
    assert (plain(3.0), type(plain(3.0)), weight.grad) == (15, float, 15)


def test_numbers_may_be_printed_in_any_way(capsys):
    def f(xs):
        y = w * xs[0]
        print(y.data, "%.2f" % xs[0], round(xs[0], 2), f"{y:.1f}")  # noqa: UP031
        print("xs:", *xs)
        print(
            [f"{x:.1f}" for x in xs],
            np.array(xs),
        )
        logging.getLogger("mine").debug(f"xs is {xs}")
        return y

    fast = jit(f)
    assert fast([1.5, 4.0]).data == 3
    assert "<3.0> 1.50 1.5 <3.0>\nxs: <1.5> <4.0>" in capsys.readouterr().out
    assert fast([2.5, 4.0]).data == 5
    assert capsys.readouterr().out == ""


def test_a_print_earlier_in_a_loop_does_not_excuse_a_later_use():
    def f(x):
        for last in (False, True):
            print(x)
            if last:
                return x
            x = x * float(x)

    with pytest.raises(CompileError, match=r"x = x \* float\(x\)"):
        jit(f)(2.0)


def test_a_model_that_copies_its_row_learns_on_the_engine():
    weight = Value(0.0)
    with pytest.warns(EagerWarning, match="copies"):
        model = lambda x: weight * copy.deepcopy(x)[0]  # noqa: E731
        nn.fit(model, [[1.0], [3.0]], [2.0, 6.0], nn.squared_error, nn.SGD([weight], 0.1), 60, progress=False)
    assert weight.data == pytest.approx(2)


def test_a_pick_that_first_finds_a_plain_number_still_gives_the_gradient():
    weight = Value(3.0)
    fast = jit(lambda i: 2 * pick([0.0, weight], i))
    assert fast(0.0).data == 0
    fast(1.0).backward()
    assert weight.grad == 2


class Keeping(nn.Module):
    def __init__(self):
        self.w = Value(1.0)

    def __call__(self, x):
        h = self.w * x[0]
        self.kl = h * h
        self.activations = [x[0], h]
        return h


@pytest.mark.parametrize(
    "use",
    [
        lambda y, m: y + m.kl,
        lambda y, m: m.kl * 2,
        lambda y, m: m.kl.exp(),
        lambda y, m: m.kl.backward(),
        lambda y, m: m.activations[1].data,
    ],
)
def test_a_stored_value_raises_when_it_is_used(use):
    model = Keeping()
    fast = jit(model)
    for x in (1.0, 2.0):
        y = fast([x])
        with pytest.raises(RuntimeError, match="out of date"):
            use(y, model)
    use(model([3.0]), model)
    assert model.kl.data == 9


@pytest.mark.parametrize("first", [lambda x: x, lambda x: x.relu()])
def test_what_an_uncompiled_call_stored_is_not_taken_for_a_compiled_calls(first):
    model = Keeping()
    fast = jit(lambda x: model([first(x)]))
    for x in (1.0, 2.0):
        earlier = model([5.0]) + model.kl
        with pytest.raises(RuntimeError, match="out of date"):
            fast(x) + model.kl
        assert (earlier * 1).data == 30


def test_a_model_that_stores_values_is_fitted_copied_saved_and_drawn(tmp_path):
    model = Keeping()
    X = [[1.0], [3.0]]
    for _ in range(2):
        history = nn.fit(model, X, [2.0, 6.0], nn.squared_error, nn.SGD([model.w], 0.1), 30, progress=False)
        assert history.compiled
    assert nn.predict(model, X) == pytest.approx([2, 6])
    assert "<svg" in draw(model.kl).svg
    nn.save(model, tmp_path / "model.safetensors")
    for other in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
        assert other([2.0]).data == pytest.approx(4)
    nn.load(tmp_path / "model.safetensors", into=model)
    assert model([2.0]).data == pytest.approx(4)


def test_storing_a_data_is_refused():
    losses = []

    def f(x):
        losses.append(2 * (w * x).data)
        return x

    with pytest.raises(CompileError, match="losses"):
        jit(f)(1.0)


def test_a_handler_around_arithmetic_that_raises_nothing_compiles(capsys):
    def f(x):
        print("running")
        try:
            return x**2
        except Exception:
            return 0.0

    fast = jit(f)
    assert fast.value_and_grad(3.0) == (9, 6)
    capsys.readouterr()
    assert fast.value_and_grad(4.0) == (16, 8)
    assert capsys.readouterr().out == ""


def by_except(x):
    try:
        return 1 / (x - 7)
    except ZeroDivisionError:
        return -1.0


def by_bare_except(x):
    try:
        return helper(x)
    except:  # noqa: E722
        return -1.0


def helper(x):
    return 1 / (1 + 10.0 ** (x * x * x))


def by_suppress(x):
    with suppress(ArithmeticError):
        return (x - 7) ** -1
    return -1.0


@pytest.mark.parametrize("f", [by_except, by_bare_except, by_suppress])
def test_an_error_of_the_arithmetic_reaches_the_codes_handler(f):
    fast = jit(f)
    assert [fast(1.0), fast(7.0), fast(2.0)] == pytest.approx([f(1.0), -1, f(2.0)])


@pytest.mark.parametrize(
    "f",
    [
        lambda x: np.hypot(x[0], x[1]),
        lambda x: np.hypot(x, x[::-1]).sum(),
        lambda x: where(np.isfinite(x[0]), x[1], 0),
        lambda x: where(np.isnan(x[0]) | np.isinf(x[0]), 0, x[1]),
        lambda x: where(np.logical_and(x[0] > 0, np.logical_not(x[1] > 5)), x[1], 0),
    ],
)
def test_numpys_functions_of_inputs_compile(f):
    fast = jit(f)
    for point in np.array([[3.0, 4.0], [-5.0, 12.0], [3e200, 4e200], [math.inf, 1.0]]):
        assert fast(point) == pytest.approx(f(point))


def test_hypot_has_its_gradient():
    value, gradient = value_and_grad(lambda x: np.hypot(x[0], x[1]))([3.0, 4.0])
    assert [value, *gradient] == pytest.approx([5, 0.6, 0.8])


@pytest.mark.parametrize("start", [lambda x: x, lambda x: w, lambda x: x.tanh()])
def test_the_limit_stops_a_function_as_soon_as_it_is_passed(start, monkeypatch):
    def f(x):
        y = start(x)
        for _ in range(200_000):
            y = y * 1.0
        return y

    monkeypatch.setattr(tracing, "MAX_NODES", 1000)
    before = Value(0.0).age
    with pytest.raises(ValueError, match="limit, which is 1,000"):
        jit(f)(1.0)
    assert Value(0.0).age - before < 1100
