"""A compiled answer is the function's own, whatever has changed, or else it is refused."""

import contextlib
import copy
import io
import itertools
import logging
import math
import os
import random
import subprocess
import sys
import time
import types
import warnings

import numpy as np
import pandas as pd
import pytest

import autograd
import nn
from autograd import CompileError, Value, grad, jit, tanh, value_and_grad, where
from autograd.compiler import EagerWarning
from tests.compiler.in_kernels import in_kernels
from tests.nn.models import Formula, by_hand, close, fit, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*traced again")


@pytest.mark.parametrize(
    ("setup", "reading", "edit"),
    [
        ("act = lambda x: x * x", "act(x)", "act = lambda x: x**3"),
        ("k = 2.0", "k * x", "k = 3.0"),
        ("k = 0.0", "np.arctan2(k, -1) * x", "k = -0.0"),
        ("a = types.SimpleNamespace(k=1)", "float('{0.k}'.format(a)) * x", "a.k = 2"),
        ("a = np.ones(2)", "a[1] * x", "a[1] = 5"),
        ("a = {'k': [1.0]}", "a['k'][0] * x", "a['k'][0] = 5"),
        ("a = pd.DataFrame({'k': [1.0]})", "a.k[0] * x", "a.loc[0, 'k'] = 5"),
        ("class A: k = 1\na = A()", "a.k * x", "A.k = 4"),
        ("class A: k = 1\na = A()", "a.k * x", "a.k = 4"),
        ("class A:\n def g(self, x): return x\na = A()", "a.g(x)", "A.g = lambda self, x: -x"),
        ("def g(x, k=1): return k * x", "g(x)", "g.__defaults__ = (2,)"),
        ("m = types.ModuleType('mine'); m.k = 1", "m.k * x", "m.k = 2"),
        ("d = {'k': 1}; ks = d.values()", "sum(ks) * x", "d['k'] = 2"),
        ("k = 1; g = np.frompyfunc(lambda a: k * a, 1, 1)", "g(2.0) * x", "k = 2"),
        ("import contextvars; k = contextvars.ContextVar('k')", "k.get(1) * x", "k.set(2)"),
        ("import weakref\nclass A: k = 1\na = A(); r = weakref.ref(a)", "r().k * x", "a.k = 2"),
        ("import weakref\nclass A: pass\nd = weakref.WeakKeyDictionary({A: 1})", "d[A] * x", "d[A] = 2"),
        (
            "import os",
            "float(os.getenv('PYTEST_CURRENT_TEST') == '') * x",
            "os.environ['PYTEST_CURRENT_TEST'] = ''",
        ),
        ("m = nn.Neuron(1); m.w[0].mask = 1", "m.w[0] * m.w[0].mask * x", "m.w[0].mask = 0"),
        ("w = nn.Neuron(1).b", "w - x * w.grad", "(w * 2).backward()"),
        ("m = nn.MLP(1, [2, 1], seed=1)", "m(x)", "m.layers[0].activation = 'tanh'"),
    ],
)
def test_jit_sees_what_has_changed(setup, reading, edit):
    scope = {"__name__": "notebook", "np": np, "pd": pd, "nn": nn, "types": types}
    exec(f"{setup}\nf = lambda x: {reading}", scope)
    fast = jit(scope["f"], numbers=True)
    before = fast(3.0)
    exec(edit, scope)
    with in_kernels():
        assert before != fast(3.0) == close((scope["f"](3.0) + Value(0)).data)


@pytest.mark.parametrize(
    "source",
    [
        lambda: time.time(),
        lambda: pd.Timestamp.now().year,
        lambda: np.datetime64("now") > np.datetime64("2020"),
        lambda: os.path.exists("stop.txt"),
        lambda: random.Random().random() < 0.999,
        lambda: os.urandom(1)[0] < 255,
        lambda: np.random.default_rng().random() < 0.999,
        lambda ticks=itertools.count(): next(ticks) >= 0,  # noqa: B008
    ],
)
def test_chance_and_time_are_refused(source):
    with pytest.raises(CompileError):
        jit(lambda x: x * source())(1.0)


@in_kernels()
def test_a_generator_made_from_a_fixed_seed_is_no_chance():
    assert jit(lambda x: x * random.Random(1).random())(1.0) == random.Random(1).random()


@pytest.mark.parametrize(
    "way", [value_and_grad, lambda f: jit(f).value_and_grad, lambda f: jit(value_and_grad(f))]
)
def test_variables_that_stand_for_numbers_compare_as_numbers(way):
    assert way(lambda x: where(x == x + 0, x * 3, x * x))(2.0) in [(6, 3), [6, 3]]


@in_kernels()
def test_retracing_warns_once_and_names_the_cause():
    scale = 0
    fast = jit(lambda x: scale * x)
    with pytest.warns(UserWarning, match="because scale") as said:
        for scale in range(12):
            assert fast(2) == 2 * scale
    assert len(said) == 1


def test_each_output_is_one_node_on_the_values_closed_over():
    a, b = Value(2.0), Value(5.0)
    first, second = jit(lambda x: [a * b * x, b * b])(3)
    a.data = 9.0
    (first + second).backward()
    assert (first.inputs, a.grad, b.grad) == ((a, b), 15, 16)
    assert copy.deepcopy(second).data == 25
    assert grad(grad(jit(lambda x: b * x**3)))(1.0).data == 30
    assert jit(grad(lambda x: b * x * x, numbers=True))(1.0) + 0.0 == 10


@in_kernels()
def test_a_method_is_compiled_for_each_object():
    class Scale:
        def __init__(self, k):
            self.k = k

        @jit
        def times(self, x):
            return self.k * x

    assert [Scale(2).times(3), Scale(5).times(3), Scale(5).times.value_and_grad(3)] == [6, 15, (15, 5)]


def guarded(x):
    try:
        return 1 / (x[0] - x[1])
    except ZeroDivisionError:
        return 0.0


def logarithm(x):
    try:
        return math.log(x[0])
    except Exception:
        return 0.0


def count(state):
    state.calls += 1
    return min(state.calls / 5, 1)


TERMS = [
    lambda x, s: s.k * x[0],
    lambda x, s: x[1] if s.flag else -x[0],
    lambda x, s: s.helper(x[0]) * s.array[0],
    lambda x, s: where(x[0] == x[1], 3, x[1]),
    lambda x, s: s.table.get(x[0] + x[1], 0.5),
    lambda x, s: {"1.0": 2}.get(str(x[0]), 1) + (abs(x[1]) in {1, 2}),
    lambda x, s: 2 if isinstance(x[0], float) else 3,
    lambda x, s: (x[0] > 0) is True,
    lambda x, s: (x[0] > 0) + (x[1] > 0),
    lambda x, s: np.nan_to_num(np.divide(x[0], x[1]), posinf=0, neginf=0) if hasattr(x, "shape") else 0,
    lambda x, s: 0 if hasattr(x, "shape") else guarded(x),
    lambda x, s: logarithm(x),
    lambda x, s: count(s),
]
EDITS = [
    lambda s: setattr(s, "k", s.k + 1),
    lambda s: setattr(s, "flag", not s.flag),
    lambda s: setattr(s, "helper", lambda v: v * v),
    lambda s: s.array.fill(-2),
    lambda s: s.table.update({1.0: 7}),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(39))
def test_a_random_model_gives_the_eager_answer_or_is_refused(seed):
    draw = random.Random(seed)
    terms = TERMS[seed % len(TERMS)], draw.choice(TERMS[:4])
    rows = [[float(draw.randint(-2, 2)) for _ in range(2)] for _ in range(8)]
    X, y = np.array(rows) if seed % 2 else rows, [draw.random() for _ in rows]

    def make():
        s = types.SimpleNamespace(k=1.0, flag=True, helper=abs, array=np.ones(1), table={0.0: 2}, calls=0)
        s.term = terms[0]
        return Formula(lambda w, x: tanh(w[0] * s.term(x, s)) + w[1] * terms[1](x, s)), s

    (model, state), (twin, its_state) = make(), make()
    fast = jit(model)
    for edit in [*draw.sample(EDITS, 2), lambda s: setattr(s, "term", TERMS[0]), lambda s: None]:
        must_compile = state.term in TERMS[:4]  # In the last round it always must.
        with warnings.catch_warnings(action="error" if must_compile else "ignore", category=EagerWarning):
            assert nn.predict(model, X) == close([twin(x).data for x in X])
            fit(model, X, y, nn.squared_error, nn.SGD(model.w, 0.1), 2, seed=0)
        by_hand(twin, X, y, nn.squared_error, nn.SGD(twin.w, 0.1), 2)
        assert weights(model) == close(weights(twin))
        try:
            with in_kernels() if must_compile else contextlib.nullcontext():
                found = [fast(x).data for x in X]
        except CompileError:
            assert not must_compile
        else:
            assert found == close([twin(x).data for x in X])
        edit(state), edit(its_state)


class Decaying(nn.SGD):
    lr = property(lambda self: 0.1 / (1 + self.steps), lambda self, lr: None)


class Remembering(nn.SGD):
    def zero_grad(self):
        for p in self.parameters:
            p.grad /= 2


@pytest.mark.parametrize("kind", [Decaying, Remembering])
def test_an_optimisers_own_code_is_run(kind):
    model, twin = (Formula(lambda w, x: w[0] * x[0], [0.3]) for _ in range(2))
    with pytest.warns(EagerWarning, match="of its own"):
        fit(model, [1, 2], [2, 4], nn.squared_error, kind(model.w), 4)  # The flat X becomes rows.
    by_hand(twin, [[1], [2]], [2, 4], nn.squared_error, kind(twin.w), 4)
    assert weights(model) == close(weights(twin))


def test_plain_divergence_gives_the_error_alone():
    w = Value(1.0)
    with warnings.catch_warnings(action="error"), pytest.raises(FloatingPointError, match="diverged"):
        fit(lambda x: w, [0], [0], lambda a, y: a * a, nn.SGD([w], 1.5), 2000)


@in_kernels()
def test_a_model_may_call_a_scaler():
    scaler = pytest.importorskip("sklearn.preprocessing").StandardScaler().fit([[0.0], [4.0]])
    assert jit(lambda x: x * scaler.transform([[6.0]])[0, 0])(3.0) == 6
    w = Value(0.5)
    with pytest.warns(EagerWarning):
        assert nn.predict(lambda x: w * scaler.transform([x])[0, 0], [[6.0], [0.0]]).tolist() == [1, -0.5]


@in_kernels()
def test_naming_the_table_of_modules_does_not_watch_them_all(monkeypatch):
    mine, other = types.ModuleType("mine"), types.ModuleType("other")
    mine.k, other.k = 2, itertools.count()
    monkeypatch.setitem(sys.modules, "mine", mine)
    monkeypatch.setitem(sys.modules, "other", other)
    fast = jit(lambda x: sys.modules["mine"].k * x)
    assert fast(3.0) == 6
    mine.k = 5
    assert fast(3.0) == 15


@in_kernels()
def test_a_values_attributes_that_are_not_read_are_no_change():
    w = Value(3.0)
    w.m = 0.0
    fast = jit(lambda x: autograd.grad(lambda t: w * t * t)(x))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for step in range(1, 10):
            fast(1.0).backward()
            w.m = w.data = w.data + 1
            assert w.grad == 2 * step


@in_kernels()
def test_an_input_may_be_printed_or_logged(capsys, caplog):
    def f(x):
        print("at", x, f"{x[0]:.1f}", str(x[1]))
        logging.getLogger("mine").warning("x is %s", x[0])
        logging.getLogger("mine").debug(f"x is {x}")
        return x[0] * x[1]

    fast = jit(f)
    assert fast([2.0, 3.0]) == 6
    assert "at [2.0, 3.0] 2.0 3.0" in capsys.readouterr().out and "x is 2.0" in caplog.text
    assert fast([4.0, 5.0]) == 20


def test_text_that_is_used_after_a_print_is_still_refused():
    def f(x):
        print(x)
        return x * {"7.5": 2}.get(str(x), 1)

    with pytest.raises(CompileError, match="into text"):
        print(jit(f)(1.0))


@pytest.mark.parametrize("is_two", [lambda v: isinstance(v, float) and v == 2, lambda v: (v == 2) is True])
def test_a_type_test_is_caught_on_a_category_that_is_no_extreme(is_two):
    w, X = Value(0.5), [[1.0], [0.0], [3.0], [2.0], [4.0]]
    with pytest.warns(EagerWarning):
        assert nn.predict(lambda x: w * (6 if is_two(x[0]) else 2), X).tolist() == [1, 1, 1, 3, 1]


def test_a_function_may_display_something_in_a_notebook():
    """A shell takes over its process, so it gets one of its own."""
    pytest.importorskip("IPython")
    cell = "import autograd; print(autograd.jit(lambda x: display('here') or 1 / x)(4.0))"
    shell = f"import IPython; IPython.InteractiveShell.instance().run_cell({cell!r})"
    done = subprocess.run([sys.executable, "-c", shell], capture_output=True, text=True, check=True)
    assert done.stdout.split()[-1] == "0.25"


def test_a_large_model_with_a_loss_of_its_own_runs_only_twice_on_the_engine():
    class Long(nn.Module):
        def __init__(self):
            self.w = Value(0.0)

        def __call__(self, x):
            return sum(self.w * k * x[0] for k in range(2000))

    model, X = Long(), np.linspace(-1, 1, 20)[:, None]
    before = Value(0.0).age
    history = nn.fit(
        model, X, X[:, 0] ** 2, lambda a, y: (a - y) ** 2, nn.SGD([model.w], lr=1e-15), 10, progress=False
    )
    assert history.compiled
    assert Value(0.0).age - before < 3 * 6000  # once on numbers and once traced, at 6,000 nodes each


def test_code_that_reads_the_keyboard_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n" * 100))
    with pytest.raises(CompileError, match="reads a file or the keyboard"):
        jit(lambda x: x * float(input()))(1.0)
