"""The second thread changes the speed and nothing else."""

import threading

import numpy as np
import pytest

import nn
from autograd.compiler import learner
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


@pytest.mark.parametrize(("sizes", "optimizer", "options"), JOBS)
def test_one_core_and_two_give_the_same_bits(sizes, optimizer, options, monkeypatch):
    served, serve = [], second_thread.Helper._serve
    monkeypatch.setattr(second_thread.Helper, "_serve", lambda self: (served.append(self), serve(self)))
    monkeypatch.setattr(second_thread, "cores", lambda: 1)
    alone = trained(sizes, optimizer, **options)
    assert not served
    monkeypatch.setattr(second_thread, "cores", lambda: 2)
    assert trained(sizes, optimizer, **options) == alone
    assert served


@pytest.mark.parametrize(("sizes", "optimizer", "options"), JOBS)
def test_splitting_a_batch_changes_only_rounding(sizes, optimizer, options, monkeypatch):
    split = trained(sizes, optimizer, **options)
    monkeypatch.setattr(lanes, "pays_to_split", lambda *_: False)
    whole = trained(sizes, optimizer, **options)
    assert split != whole
    for ours, theirs in zip(split, whole):
        assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-9)


def test_a_batch_of_many_stints_has_the_same_mean(monkeypatch):
    whole = trained([2, 16, 16, 1], nn.SGD)
    monkeypatch.setattr(learner, "SLICE", 1)
    monkeypatch.setattr(lanes, "block_size", lambda *_: 8)
    for ours, theirs in zip(trained([2, 16, 16, 1], nn.SGD), whole):
        assert ours == pytest.approx(theirs, rel=1e-9)


def test_the_helper_leaves_when_training_ends():
    trained([2, 16, 16, 1], nn.SGD)
    helpers = [thread for thread in threading.enumerate() if thread.name == "buthow helper"]
    for thread in helpers:
        thread.join(10)
    assert not any(thread.is_alive() for thread in helpers)


def test_a_workers_thread_limit_is_kept(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert second_thread.cores() == 1
