"""The snapshot sees a change wherever it is held, and puts back only what is its own to put back."""

import random
import sys
import threading
import types
import warnings

import networkx
import numpy as np
import pandas as pd
import pytest

import nn
from autograd import CompileError, Value, jit
from autograd.compiler import EagerWarning, function
from autograd.compiler.watching.code_names import is_installed
from tests.compiler.in_kernels import in_kernels
from tests.nn.models import by_hand, close, fit

IMPORTS = """
import argparse, array, collections, contextvars, dataclasses, functools, threading, types, weakref
import networkx, numpy as np, pandas as pd, PIL.Image, scipy.interpolate, scipy.sparse
from autograd import Value
class Plain:
    def __init__(self, k): self.k = k
class Slotted:
    __slots__ = ("k",)
    def __init__(self, k): self.k = k
@dataclasses.dataclass
class Settings:
    k: object
def with_k(holder, k):
    holder.k = k
    return holder
def closure(k):
    return lambda: k
def boxed(k):
    box = np.empty(1, object)
    box[0] = k
    return box
def module(k):
    return with_k(types.ModuleType("mine"), k)
"""

#: Each is how to make a holder around something, and how to get that out again.
HOLDERS = [
    ("[0, {}]", "{}[1]"),
    ("(0, {})", "{}[1]"),
    ("dict(k={})", "{}['k']"),
    ("collections.OrderedDict(k={})", "{}['k']"),
    ("collections.ChainMap(dict(k={}))", "{}['k']"),
    ("collections.UserDict(k={})", "{}['k']"),
    ("collections.UserList([{}])", "{}[0]"),
    ("collections.deque([{}])", "{}[0]"),
    ("collections.namedtuple('Pair', 'j k')(0, {})", "{}.k"),
    ("types.MappingProxyType(dict(k={}))", "{}['k']"),
    ("types.SimpleNamespace(k={})", "{}.k"),
    ("argparse.Namespace(k={})", "{}.k"),
    ("Plain({})", "{}.k"),
    ("Plain({})", "getattr({}, 'K'.lower())"),
    ("functools.partial(getattr, Plain({}), 'k')", "{}()"),
    ("Slotted({})", "{}.k"),
    ("Settings({})", "{}.k"),
    ("type('Kind', (), dict(k=[{}]))()", "{}.k[0]"),
    ("module({})", "{}.k"),
    ("with_k(lambda: 0, {})", "{}.k"),
    ("with_k(Value(0.0), {})", "{}.k"),
    ("with_k(threading.local(), {})", "{}.k"),
    ("closure({})", "{}()"),
    ("(lambda k={}: k)", "{}()"),
    ("functools.partial(lambda k: k, {})", "{}()"),
    ("functools.cache(closure({}))", "{}()"),
    ("dict(k={}).get", "{}('k')"),
    ("boxed({})", "{}[0]"),
]

#: Each is how to make something that holds a number, how to read the number, and how to change it.
NUMBERS = [
    ("[1.0]", "{}[0]", "{}[0] = 5.0"),
    ("{1.0}", "sum({})", "{}.add(4.0)"),
    ("dict(a=1.0)", "{}.get('a', 5.0)", "{0}['b'] = {0}.pop('a')"),
    ("Plain(1.0)", "{}.k", "{}.k = 5.0"),
    ("Plain(1.0)", "getattr({}, 'later', 1.0)", "{}.later = 5.0"),
    ("Slotted(1.0)", "{}.k", "{}.k = 5.0"),
    ("Value(0.0)", "getattr({}, 'mask', 1.0)", "{}.mask = 5.0"),
    ("np.ones(3)", "{}[1]", "{}[1] = 5"),
    ("np.ones(2, [('k', float)])[1]", "float({}['k'])", "{}['k'] = 5"),
    ("np.ma.ones(2)", "float({}.sum())", "{}[0] = np.ma.masked"),
    ("array.array('d', [1])", "{}[0]", "{}[0] = 5"),
    ("bytearray([1])", "{}[0]", "{}[0] = 5"),
    ("collections.UserList([1.0])", "{}[0]", "{}[0] = 5.0"),
    ("collections.Counter(a=1)", "{}['a']", "{}.update('aa')"),
    ("functools.cache(lambda: dict(k=1.0))", "{}()['k']", "{}()['k'] = 5.0"),
    ("functools.lru_cache(lambda: dict(k=1.0))", "{}()['k']", "{}()['k'] = 5.0"),
    ("pd.Series([1.0, 2.0])", "{}.iloc[0]", "{}.iloc[0] = 5.0"),
    ("pd.DataFrame(dict(k=[1.0]))", "{}.k[0]", "{}.loc[0, 'k'] = 5.0"),
    ("scipy.interpolate.CubicSpline([0, 1, 2], [1, 2, 0])", "float({}(0.5))", "{}.c[:] *= 5"),
    ("scipy.sparse.csr_array([[1.0]])", "float({}.sum())", "{}[0, 0] = 5"),
    ("PIL.Image.new('L', (1, 1), 1)", "{}.getpixel((0, 0))", "{}.putpixel((0, 0), 5)"),
    ("networkx.path_graph(2)", "sum(b for a, b in {}.edges)", "{}.add_edge(1, 4)"),
]


@pytest.fixture
def programs(monkeypatch):
    """The programs that are made during a test."""
    made = []
    runner = function.Runner
    monkeypatch.setattr(function, "Runner", lambda *args: made.append(1) or runner(*args))
    return made


def notebook(cell):
    scope = {"__name__": "notebook"}
    exec(IMPORTS + cell, scope)
    return scope


@pytest.mark.parametrize("seed", range(4 * len(NUMBERS)))
@in_kernels()
def test_a_change_is_seen_inside_any_holders(seed, programs, monkeypatch):
    made, reading, edit = NUMBERS[seed % len(NUMBERS)]
    path = "held"
    holders = random.Random(seed).sample(HOLDERS, seed // len(NUMBERS))
    for wrap, _ in holders:
        made = wrap.format(made)
    for _, unwrap in reversed(holders):
        path = unwrap.format(path)
    scope = notebook(f"held = {made}\nf = lambda x: x**2 * {reading.format(path)}")
    fast = jit(scope["f"])
    monkeypatch.delattr(function.Compiled, "_eagerly")  # So each answer is a program's.

    before = scope["f"](3.0)
    assert [fast(3.0), fast(3.0), len(programs)] == [close(before), close(before), 1]
    exec(edit.format(path), scope)
    after = scope["f"](3.0)
    assert after != before
    assert [fast(3.0), fast(3.0), len(programs)] == [close(after), close(after), 2]


def test_a_method_that_is_added_to_value_may_be_redefined(monkeypatch):
    monkeypatch.setattr(Value, "bend", lambda v: v * 2, raising=False)
    fast = jit(lambda x: x.bend())
    assert fast(3.0) == 6
    monkeypatch.setattr(Value, "bend", lambda v: v * 5)
    assert fast(3.0) == 15


@pytest.mark.parametrize("edit", ["Plain.__init__ = new", "Plain.__init__.__code__ = new.__code__"])
@in_kernels()
def test_a_constructor_may_be_replaced(edit):
    scope = notebook("f = lambda x: Plain(2).k * x\ndef new(self, k): self.k = 5")
    fast = jit(scope["f"])
    assert fast(3.0) == 6
    exec(edit, scope)
    assert fast(3.0) == 15


@in_kernels()
def test_a_weight_may_be_frozen_at_its_own_number():
    weights = [Value(2.0), Value(3.0)]
    first = weights[0]
    fast = jit(lambda x: weights[0] * weights[1] * x)
    assert [fast(1.0).data, fast(1.0).data] == [6, 6]
    weights[0] = 2.0
    fast(1.0).backward()
    assert (first.grad, weights[1].grad) == (0, 2)


@in_kernels()
def test_what_the_code_does_not_name_causes_no_trace(programs, monkeypatch):
    class Trainer:
        def __init__(self):
            self.scale = 2.0
            self.losses = []
            self.batches = iter(range(9))

        @jit
        def loss(self, x):
            return self.scale * x

    trainer = Trainer()
    for step in range(3):
        monkeypatch.setitem(globals(), "scale", step)  # This is not `self.scale`.
        trainer.losses.append(trainer.loss(next(trainer.batches)))
    assert (trainer.losses, len(programs)) == ([0, 2, 4], 1)


def test_what_can_be_neither_opened_nor_copied_is_refused():
    view = memoryview(bytearray([2]))
    with pytest.raises(CompileError, match="view, whose changes cannot be watched"):
        jit(lambda x: x * view[0])(1.0)


def descend(w, X):
    w -= 0.1 * X[0]
    return w[0]


def descend_by_name(p, X):
    p["w"] = p["w"] - 0.1 * X[0]
    return p["w"][0]


@pytest.mark.parametrize(
    "call",
    [
        lambda w, X: jit(descend)(w, X),
        lambda w, X: jit(lambda X, w: descend(w, X))(X, w),
        lambda w, X: jit(lambda x, w: descend(w, X) * x)(1.0, w=w),
        lambda w, X: jit(descend_by_name)({"w": w}, X),
    ],
)
def test_editing_an_argument_is_refused_and_leaves_it_as_it_was(call):
    w = np.ones(2)
    with pytest.raises(CompileError, match="edits one of its arguments"):
        call(w, np.ones((1, 2)))
    assert w.tolist() == [1, 1]


def test_a_series_keeps_its_methods_and_its_labels():
    assert jit(lambda s: s.std())(pd.Series([1.0, 2, 4])) == close((7 / 3) ** 0.5)
    prices = pd.Series({"a": 1.0, "b": 10.0})
    cost = jit(lambda amounts: (amounts * prices).sum())
    assert [cost(pd.Series([1.0, 2.0], list(order))) for order in ("ab", "ba")] == [21, 12]


@pytest.mark.parametrize("make", [int, lambda step: pd.Series([float(step)])])
def test_an_argument_that_is_traced_on_each_call_is_warned_of_once(make):
    fast = jit(lambda x, k: x * np.sum(k))
    with pytest.warns(UserWarning, match="traced again on every call") as said:
        assert [fast(2.0, make(step)) for step in range(8)] == [2 * step for step in range(8)]
    assert len(said) == 1


def test_a_large_array_is_named_once():
    X = np.zeros((5000, 64))
    fast = jit(lambda x: x * len(X))
    with pytest.warns(UserWarning, match="all of X for changes") as said:
        assert [fast(1.0), fast(2.0), fast(np.array(3.0))] == [5000, 10000, 15000]
    assert len(said) == 1


def test_what_another_thread_appends_survives():
    items = []
    asked = threading.Semaphore(0)
    answered = threading.Semaphore(0)
    ask, wait = asked.release, answered.acquire

    def work():
        asked.acquire()
        items.extend(range(300))
        answered.release()

    def f(x):
        if not items:
            ask()
            wait()
        return x if x > 0 else -x

    threading.Thread(target=work, daemon=True).start()
    with pytest.raises(CompileError):
        jit(f)(1.0)
    assert items == list(range(300))


def test_a_loss_that_logs_to_a_data_frame_runs_on_the_engine():
    log = pd.DataFrame({"target": [0.0]})
    model = nn.Neuron(1, "linear", weights=[0.0])

    def loss(output, target):
        log.loc[len(log)] = [1.0]
        return (output - target) ** 2

    with pytest.warns(EagerWarning, match="changes log"):
        fit(model, [[1.0], [2.0]], [2.0, 4.0], loss, nn.SGD(model.w, 0.1), 1)
    assert model.w[0].data == close(1.0)  # The slope of the mean loss at 0 is −10.


@in_kernels()
def test_a_slider_is_read_and_may_move():
    from matplotlib.figure import Figure
    from matplotlib.widgets import Slider

    slider = Slider(Figure().add_subplot(), "k", 0, 9, valinit=2)
    fast = jit(lambda x: x * slider.val)
    assert fast(3.0) == 6
    slider.set_val(5)
    assert fast(3.0) == 15


def test_a_running_mean_in_a_value_is_updated_once_for_each_example():
    class Centred(nn.Module):
        def __init__(self):
            self.w = Value(0.5)
            self.mean = Value(0.0)

        def __call__(self, x):
            self.mean.data = 0.9 * self.mean.data + 0.1 * x[0]
            return self.w * (x[0] - self.mean.data)

    model = Centred()
    same = Centred()
    X = [[1.0], [2.0], [4.0]]
    with pytest.warns(EagerWarning):
        fit(model, X, [1, 2, 3], nn.squared_error, nn.SGD([model.w], 0.1), 2)
    by_hand(same, X, [1, 2, 3], nn.squared_error, nn.SGD([same.w], 0.1), 2)
    assert [model.w.data, model.mean.data] == close([same.w.data, same.mean.data])


@in_kernels()
def test_a_graph_of_networkx_may_hold_the_weights(programs):
    w = Value(2.0)
    graph = networkx.Graph([(0, 1, {"weight": w})])
    fast = jit(lambda x: sum(k * (x[a] - x[b]) ** 2 for a, b, k in graph.edges(data="weight")))
    with warnings.catch_warnings(action="error"):
        assert fast([1.0, 4.0]).data == 18
        w.data = 3.0
        assert (fast([1.0, 4.0]).data, len(programs)) == (27, 1)


@in_kernels()
def test_a_dict_that_the_code_stores_in_is_still_watched():
    w = Value(1.0)
    state = {"k": 2.0}

    def f(x):
        state["hidden"] = w * x
        return state["hidden"] * state["k"]

    fast = jit(f)
    assert fast(3.0).data == 6
    state["k"] = 5.0
    assert fast(3.0).data == 15
    f(7.0)
    assert fast(2.0).data == 10
    with pytest.raises(RuntimeError, match="out of date"):
        state["hidden"] + 1


@in_kernels()
def test_a_stored_input_raises_when_it_is_used():
    class Doubling:
        def __call__(self, x):
            self.x = x
            return 2 * x

    layer = Doubling()
    fast = jit(layer)
    assert [fast(1.0), fast(5.0)] == [2, 10]
    with pytest.raises(RuntimeError, match="out of date"):
        layer.x + 1


def test_a_log_that_grows_on_each_call_is_refused_and_left_as_it_was():
    log = ["start"]
    with pytest.raises(CompileError, match="adds to log on each call"):
        jit(lambda x: log.append(x * x) or x)(2.0)
    assert log == ["start"]


@in_kernels()
def test_formatting_a_message_does_not_watch_every_attribute(programs):
    scope = notebook("held = Plain(2.0); held.losses = []\nf = lambda x: len('{}'.format(7)) * held.k * x")
    fast = jit(scope["f"])
    for _ in range(3):
        scope["held"].losses.append(fast(3.0))
    assert (scope["held"].losses, len(programs)) == ([6, 6, 6], 1)


def test_a_package_is_installed_if_pip_lists_it_in_any_folder(tmp_path, monkeypatch):
    (tmp_path / "other_name-1.0.dist-info").mkdir()
    (tmp_path / "other_name-1.0.dist-info" / "RECORD").write_text("from_pip/__init__.py,sha256=x,0\n")
    for name in "from_pip", "beside_it":
        package = types.ModuleType(name)
        package.__path__ = [str(tmp_path / name)]
        monkeypatch.setitem(sys.modules, name, package)
    assert [is_installed("from_pip"), is_installed("beside_it")] == [True, False]


@in_kernels()
def test_a_context_manager_may_decorate_the_code():
    scope = notebook(
        "import contextlib\n@contextlib.contextmanager\ndef timed(): yield\n@timed()\ndef f(x): return 6 * x"
    )
    fast = jit(scope["f"])
    assert [fast(1.0), fast(2.0)] == [6, 12]


def test_predict_is_refused_since_its_numbers_would_not_follow_the_weights():
    teacher = nn.Neuron(1, "linear", weights=[3.0])
    with pytest.raises(CompileError, match=r"calls predict.*detach"):
        jit(lambda x: x * nn.predict(teacher, [[2.0]])[0])(1.0)


def test_a_generator_that_the_code_starts_is_refused():
    scales = (2.0 for _ in range(99))
    with pytest.raises(CompileError, match="iterator scales"):
        jit(lambda x: x * next(scales))(1.0)


@in_kernels()
def test_two_programs_that_store_in_one_dict_are_each_traced_once(programs):
    w = Value(1.0)
    state = {}
    fast = jit(lambda xs: state.update(hidden=w * sum(xs)) or state["hidden"])
    assert [fast([1.0] * n).data for n in (1, 2, 1, 2)] == [1, 2, 1, 2]
    assert len(programs) == 2
