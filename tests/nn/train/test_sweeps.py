"""Copies, processes and threads: each gives what one process gives in series."""

import copy
import itertools
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster
from joblib import Parallel, delayed

import nn
from autograd import Value, grad, hessian, jit
from tests.nn.models import AMOUNTS, THREE, Formula, X, fit, plane, weights

copies = pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
FRAME, NAMES = pd.DataFrame(X, columns=["a", "b"]), np.array(["ant", "bee", "cat"])[THREE]
SEEDS, RATES = zip(*itertools.product([0, 1], [0.01, 0.1]))


def bowl(x):
    return x[0] ** 2 * x[1]


@jit
def compiled_bowl(x):
    return bowl(x)


@copies
@pytest.mark.parametrize(
    ("make", "y"), [(lambda: nn.MLP(2, [4, 3], seed=0), NAMES), (lambda: Formula(plane), AMOUNTS)]
)
def test_a_copy_made_half_way_trains_on_alike_and_apart(make, y, duplicate):
    model = make()
    optimizer = nn.Adam(model.parameters())
    history = fit(model, FRAME, y, None, optimizer, 5, validation=(FRAME, y), record_gradients=True)
    twin, its_optimizer, its_history = duplicate((model, optimizer, history))
    assert vars(its_history) == vars(history)
    half_way = weights(model)
    later = fit(model, FRAME, y, optimizer=optimizer)
    assert weights(twin) == half_way
    assert fit(twin, FRAME[["b", "a"]], y, optimizer=its_optimizer).loss == later.loss
    assert (weights(twin), twin.classes_) == (weights(model), model.classes_)


@copies
def test_an_optimiser_copied_without_its_model_is_refused(duplicate):
    model = Formula(plane)
    with pytest.raises(ValueError, match="None of the optimiser's parameters"):
        fit(model, X, AMOUNTS, optimizer=duplicate(nn.SGD(model.parameters())))


@copies
@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (jit(bowl), 18),
        (compiled_bowl, 18),
        (jit(grad(bowl)), [12, 9]),
        (jit(hessian(bowl)), [[4, 6], [6, 0]]),
    ],
)
def test_a_jit_function_that_has_run_is_copied(f, expected, duplicate):
    assert f([3, 2]) == duplicate(f)([3, 2]) == expected


@copies
def test_a_jit_model_is_copied_with_its_weights(duplicate):
    fast = jit(Formula(plane, [1, 2, 3]))
    assert fast([1, 1]) == 6
    twin = duplicate(fast)
    twin.f.w[2] = Value(0.0)
    assert (fast([1, 1]), twin([1, 1])) == (6, 3)


@pytest.fixture
def trial():
    """A function that goes to the workers by value, as one from a notebook does."""

    def trial(seed, rate, X=FRAME, y=NAMES):
        model = nn.MLP(2, [8, 3], "tanh", seed=seed)
        optimizer = nn.Adam(model.parameters(), rate)
        return model, nn.fit(model, X, y, None, optimizer, 50, 4, seed=seed, progress=False)

    return trial


def summary(results):
    return [(weights(model), history.loss, nn.classify(model, FRAME).tolist()) for model, history in results]


def test_a_sweep_under_joblib_equals_the_series(trial):
    results = Parallel(n_jobs=2)(map(delayed(trial), SEEDS, RATES))
    assert summary(results) == summary(map(trial, SEEDS, RATES))


def test_a_sweep_on_a_dask_cluster_equals_the_series(trial, tmp_path):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster, Client(cluster) as client:
        results = client.gather(client.map(trial, SEEDS, RATES))
    assert summary(results) == summary(map(trial, SEEDS, RATES))


@pytest.fixture
def threads():
    """Threads that are switched between as often as can be."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(3) as pool:
        yield pool
    sys.setswitchinterval(interval)


@pytest.mark.filterwarnings("ignore::autograd.compiler.EagerWarning")
def test_threads_train_their_own_models_at_once_compiled_or_not(threads):
    def train(k):
        model = [
            nn.MLP(2, [8, 1], seed=k),
            Formula(plane, [k, 0, 0]),
            Formula(lambda w, x: plane(w, x) if x[0] > 0 else w[0], [k, 0, 0]),
        ][k % 3]
        histories = [fit(model, X, AMOUNTS, epochs=5, batch_size=4, seed=k) for _ in range(4)]
        return weights(model), [history.compiled for history in histories]

    assert list(threads.map(train, range(9))) == list(map(train, range(9)))


def test_threads_share_one_model_to_predict(threads):
    model = nn.MLP(2, [8, 1], seed=0)

    def use(k):
        return nn.predict(model, X + k).tolist(), grad(model, numbers=True)([k, 1])

    assert list(threads.map(use, range(60))) == list(map(use, range(60)))
