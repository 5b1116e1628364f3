"""The second thread changes the speed and nothing else."""

import threading

import numpy as np
import pytest

import nn
from autograd.compiler import many_rows
from autograd.compiler.layout import lanes
from autograd.compiler.runtime import second_thread


def trained(sizes, optimizer, **options):
    X = np.random.default_rng(0).normal(size=(300, sizes[0]))
    model = nn.MLP(sizes[0], sizes[1:], "tanh", seed=0)
    history = nn.fit(
        model,
        X,
        np.sin(X[:, 0]),
        None,
        optimizer(model.parameters(), lr=0.01),
        60,
        148,
        seed=0,
        progress=False,
        **options,
    )
    return (
        [p.data for p in model.parameters()],
        history.loss,
        np.ravel(history.gradient_norms if options else []).tolist(),
    )


JOBS = [
    ([2, 16, 16, 1], nn.SGD, {}),
    ([40, 60, 1], nn.Adam, {"l1": 1e-4, "l2": 1e-3, "clip": 0.5, "record_gradients": True}),
]


@pytest.fixture
def helpers(monkeypatch):
    """The threads that have been started. Two cores are on offer, and any job is worth a thread."""
    threads, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (threads.append(thread), start(thread)))
    monkeypatch.setattr(second_thread, "cores", lambda: 2)
    monkeypatch.setattr(many_rows, "CYCLES_A_SECOND", 1)
    return threads


@pytest.mark.parametrize(("sizes", "optimizer", "options"), JOBS)
def test_one_core_and_two_give_the_same_bits(sizes, optimizer, options, helpers, monkeypatch):
    together = trained(sizes, optimizer, **options)
    assert helpers
    helpers.clear()
    monkeypatch.setattr(second_thread, "cores", lambda: 1)
    assert trained(sizes, optimizer, **options) == together
    assert not helpers


@pytest.mark.parametrize(("sizes", "optimizer", "options"), JOBS)
def test_splitting_a_batch_changes_at_most_rounding(sizes, optimizer, options, helpers, monkeypatch):
    split = trained(sizes, optimizer, **options)
    assert helpers  # Only a split batch has a side for one.
    helpers.clear()
    monkeypatch.setattr(lanes, "pays_to_split", lambda *_: False)
    whole = trained(sizes, optimizer, **options)
    assert not helpers
    for ours, theirs in zip(split, whole):
        assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-9)


def test_a_batch_of_many_portions_has_the_same_mean(monkeypatch):
    whole = trained([2, 16, 16, 1], nn.SGD)
    monkeypatch.setattr(many_rows, "SLICE", 1)
    monkeypatch.setattr(lanes, "block_size", lambda *_: 8)
    for ours, theirs in zip(trained([2, 16, 16, 1], nn.SGD), whole):
        assert ours == pytest.approx(theirs, rel=1e-9)


def test_rows_shared_among_threads_give_the_same_bits(helpers, monkeypatch):
    model, X = nn.MLP(2, [4, 1], "tanh", seed=0), np.random.default_rng(0).normal(size=(1001, 2))
    alone = nn.predict(model, X)
    monkeypatch.setattr(many_rows, "cores", lambda: 3)
    monkeypatch.setattr(many_rows, "CYCLES_WORTH_A_THREAD", 1)
    monkeypatch.setattr(many_rows, "SLICE", 1000)
    assert nn.predict(model, -X).tolist() == (-alone).tolist()  # With biases of 0 the network is odd.
    assert len(helpers) == 2


def test_the_helper_leaves_when_training_ends(helpers):
    trained([2, 16, 16, 1], nn.SGD)
    assert helpers
    for thread in helpers:
        thread.join(10)
    assert not any(thread.is_alive() for thread in helpers)


def test_a_workers_thread_limit_is_kept(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert second_thread.cores() == 1
