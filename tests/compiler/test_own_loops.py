"""The zero_grad, backward, step loop gives the same weights with `@jit` as without, on one trace a shape."""

import math
import random

import numpy as np
import pytest

import nn
from autograd import CompileError, Value, detach, exp, grad, jit, pick, relu, sqrt, total, where
from tests.compiler.in_kernels import in_kernels
from tests.compiler.test_arguments import programs  # noqa: F401 (a fixture)
from tests.graphs import close


def batch_norm(model, X, y):
    columns = []
    for column in zip(*map(model.layers[0], X)):
        centred = [z - total(column) / len(column) for z in column]
        columns.append([z / sqrt(total([z * z for z in centred]) + 1e-5) for z in centred])
    return sum(nn.cross_entropy(model.layers[1](list(h)), label) for h, label in zip(zip(*columns), y))


def physics(model, X, y):
    def u(t, s):
        return model([t, s])[0]

    return sum((grad(u, argnums=1)(*x) - grad(grad(u))(*x) + u(*x)) ** 2 for x in X)


def policy_gradient(model, X, y):
    return -sum(x[0] * pick(nn.softmax(model(x)), action).log() for x, action in zip(X, y))


def by_hand(model, optimizer):
    for p in model.parameters():
        p.data -= 0.1 * p.grad / (1 + abs(p.grad))


@pytest.mark.parametrize("step", [by_hand, lambda model, optimizer: optimizer.step()])
@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("loss", [batch_norm, physics, policy_gradient])
@in_kernels()
def test_a_loop_trains_as_it_does_eagerly(loss, kind, step, programs):  # noqa: F811
    draw = random.Random(0)
    X, y = [[draw.gauss(0, 1), draw.gauss(0, 1)] for _ in range(8)], [draw.randrange(3) for _ in range(8)]

    def train(compile):
        model = nn.MLP(2, [3, 3], "tanh", seed=0)
        optimizer, batch_loss = nn.SGD(model.parameters(), 0.1), compile(lambda X, y: loss(model, X, y))
        batches = nn.batches(kind(X), kind(y), 3, seed=0)
        for batch in [*batches, *batches]:
            model.zero_grad()
            batch_loss(*batch).backward()
            step(model, optimizer)
        return [p.data for p in model.parameters()]

    assert train(jit) == close(train(lambda f: f))
    assert len(programs) == 2  # The last batch is short.


@pytest.mark.parametrize("way", [lambda f: f, jit, lambda f: lambda x: jit(lambda x: [x, f(x)])(x)[1]])
def test_zero_times_inf_raises_unless_the_edge_was_blocked(way):
    w, other = Value(-2.0), Value(0.0)
    for blocked in lambda x: relu(w * x), lambda x: where(x > 5, w, other):
        sqrt(way(blocked)(1.0)).backward()
        assert w.grad == 0
    for flat in lambda x: w * x, lambda x: -(w * x), lambda x: relu(other - w) * -x:
        with pytest.raises(FloatingPointError):
            sqrt(way(flat)(0.0)).backward()


@in_kernels(every_call=False)
def test_backward_from_a_compiled_node_adds_up_and_passes_through_inner_nodes():
    w = Value(1.0)
    inner = 3 * w
    on_a_leaf, on_a_node = jit(lambda x: w * x)(2.0), jit(lambda x: inner * x)(2.0)
    for root in on_a_leaf, on_a_leaf, on_a_node:
        root.backward()
    assert (w.grad, on_a_leaf.grad) == (2 + 2 + 6, 1)
    w.grad = -math.inf
    with pytest.raises(FloatingPointError):
        jit(lambda x: w * exp(x))(1000.0).backward()
    assert w.grad == -math.inf


@in_kernels()
def test_a_neuron_that_is_edited_is_seen():
    model = nn.MLP(1, [2, 1], "tanh", seed=0)
    fast, neuron = jit(model), model.layers[0].neurons[0]
    for edit in lambda: None, lambda: setattr(neuron, "b", 2.0), lambda: neuron.w.__setitem__(0, 0.5):
        edit()
        assert [fast(1.0).data, fast(1.0).data] == close([model(1.0).data] * 2)
    neuron.extra = Value(1.0)
    assert len(model.parameters()) == 7 and neuron.extra in model.parameters()


def test_a_loss_may_take_no_arguments_or_only_keywords():
    w = Value(3.0)
    whole_set, by_name = jit(lambda: (w - 1) ** 2), jit(lambda X, k=2: sum(w * x for x in X) ** k)
    for w.data in 3.0, 5.0:
        w.grad = 0.0
        whole_set().backward()
        assert w.grad == 2 * (w.data - 1) and whole_set().inputs == (w,)
        assert by_name(X=[1.0, w.data]).data == (w.data + w.data**2) ** 2


@in_kernels()
def test_going_between_train_and_eval_does_not_trace_each_time():
    model = nn.Sequential(nn.Dropout(1), nn.Neuron(1, "linear", weights=[2], bias=1))
    fast = jit(lambda x: model(x))
    used = set()
    for mode in [False, True] * 6:
        model.train(mode)
        assert fast([3.0]).data == (1 if mode else 7)
        used.update(fast._versions.values())
    assert len(used) == 2


def test_it_says_once_when_every_call_runs_on_the_engine():
    mean, x = jit(lambda x, mask: (x * mask).sum() / mask.sum()), np.array([1.0, 2.0, 6.0])
    with pytest.warns(UserWarning, match="pass those as floats") as caught:
        assert [mean(x, x > 1) for _ in range(12)] == [4] * 12
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
@in_kernels()
def test_checking_a_trace_at_other_points_is_silent():
    assert jit(lambda r: r / r.std())(np.array([1.0, 3.0])).tolist() == [1, 3]
    assert jit(lambda v: 1 / np.sqrt(v))(np.array([4.0, 1.0])).tolist() == [0.5, 1]


@in_kernels()
def test_a_data_frame_is_indexed_by_column_as_it_is_eagerly():
    pd = pytest.importorskip("pandas")
    fast = jit(lambda X: X[0].sum())
    assert [fast(pd.DataFrame([[1.0, 2.0], [k, 4.0]])) for k in (10.0, 20.0)] == [11, 21]


@pytest.mark.parametrize(
    ("f", "advice"),
    [
        (lambda x: x.astype(float), "before you pass it in"),
        (lambda x: pick([[1], [2, 3]], x[0]), "Pad the rows"),
        (lambda x: (Value(2.0) * x[0]).backward() or x, "Return the loss"),
    ],
)
def test_a_refusal_says_what_to_do(f, advice):
    with pytest.raises(CompileError, match=advice):
        jit(f)(np.zeros(1))


@pytest.mark.parametrize("kept", [lambda z: z, detach])
@pytest.mark.parametrize("in_place", [False, True])
def test_batch_norms_running_mean_is_not_silently_frozen(kept, in_place):
    w, state = Value(2.0), {"means": [0.0]}

    def loss(X):
        mean = sum(w * x for x in X) / len(X)
        means = state["means"] if in_place else state["means"].copy()
        means[0] = 0.9 * means[0] + 0.1 * kept(mean)
        state["means"] = means
        return sum((w * x - mean) ** 2 for x in X)

    with pytest.raises(CompileError, match="running mean"):
        jit(loss)([1.0, 2.0])
    assert state == {"means": [0.0]}


@pytest.mark.parametrize(
    "outside",
    [
        lambda f, w: 0.5 * f(2.0),
        lambda f, w: -(1 - f(2.0) / 4) + 2 ** f(0.5),
        lambda f, w: sum(f(x) for x in (1.0, 2.0, 3.0)) / 3,
        lambda f, w: sqrt(total([f(1.0), f(2.0)])),
        lambda f, w: relu(-f(2.0)),
        lambda f, w: f(2.0) + w * w,
        lambda f, w: w * f(2.0),
        lambda f, w: w * w + f(2.0) * f(1.0).tanh() * w,
        lambda f, w: f(2.0) * jit(lambda x: w * x)(3.0),
    ],
)
@in_kernels()
def test_arithmetic_on_compiled_calls_has_the_engines_gradients(outside):
    def gradients(compile):
        w, b = Value(1.5), Value(0.25)
        root = outside(compile(lambda x: (w * x + b) ** 2), w)
        root.backward()
        root.backward()  # Leaves add up, and other nodes start again.
        inner = [root, *(x for x in root.inputs if x.op is not None)]
        return [w.grad, b.grad, *(x.grad for x in inner), *(int(x.reached) for x in inner)]

    assert gradients(jit) == pytest.approx(gradients(lambda f: f))


def test_a_scaled_call_takes_its_edges_at_once_unless_it_is_watched(monkeypatch):
    w = Value(3.0)
    loss = 0.5 * jit(lambda x: w * w * x)(2.0)
    steps = []
    loss.backward(on_step=steps.append)
    assert steps[-1].input is w and w.grad == 6.0
    monkeypatch.delattr(Value, "backward")
    loss.backward()
    assert w.grad == 12.0
    (w * w + loss).backward()  # with a penalty
    assert w.grad == 12.0 + 6 + 6


def test_a_nan_after_a_compiled_call_raises_and_leaves_the_gradients():
    w = Value(0.0)
    w.grad = 7.0
    with pytest.raises(FloatingPointError):
        sqrt(jit(lambda x: w * w * x)(2.0)).backward()  # inf × 0
    with pytest.raises(FloatingPointError):
        (3 * w + sqrt(jit(lambda x: w * w * x)(2.0))).backward()
    assert w.grad == 7.0


def test_an_output_with_a_nan_slope_raises_only_if_the_gradient_reaches_it():
    w = Value(0.0)
    line, root_of_zero = jit(lambda x: [w * x + 1, sqrt(w * w * x)])(2.0)
    line.maximum(root_of_zero).backward()
    assert w.grad == 2.0
    with pytest.raises(FloatingPointError, match="jit"):
        (line + root_of_zero).backward()
    assert w.grad == 2.0


@pytest.mark.parametrize("z", [11.0, 36.0, 38.0, 800.0])
@in_kernels()
def test_binary_cross_entropy_of_a_compiled_sigmoid_is_exact(z):
    model = nn.Neuron(1, "sigmoid", weights=[1.0], bias=0.0)
    for x, target in (z, 0), (-z, 1):
        model.zero_grad()
        output = jit(model)([x])
        model.b.data = 5.0  # The loss is that of the weights which made the output.
        loss = nn.binary_cross_entropy(output, target)
        model.b.data = 0.0
        loss.backward()
        assert loss.data == close(z + math.log1p(math.exp(-z)))
        assert model.w[0].grad == close(z / (1 + math.exp(-z)))


@pytest.mark.parametrize("z", [40.0, 744.0, 2000.0])
@in_kernels()
def test_cross_entropy_of_a_compiled_softmax_is_exact(z):
    w = Value(1.0)
    loss = nn.cross_entropy(jit(lambda x: nn.softmax([w * x, 0.0]))(z), 1)
    loss.backward()
    assert [loss.data, w.grad] == close([z, z])


@in_kernels()
def test_shares_from_two_compiled_calls_are_not_taken_for_one_softmax():
    w = Value(1.0)
    fast = jit(lambda x: nn.softmax([w * x, 0.0]))
    mixed = [fast(0.0)[0], fast(5.0)[1]]
    assert nn.cross_entropy(mixed, 0, probabilities=True).data == close(math.log(2))


def test_cross_entropy_refuses_compiled_sigmoids_as_it_does_others():
    with pytest.raises(ValueError, match="got sigmoid outputs"):
        nn.cross_entropy(jit(nn.MLP(1, [3], output="sigmoid", seed=0))([1.0]), 0)
