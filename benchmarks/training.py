"""`fit` and `predict` against PyTorch and JAX. Our times are for the whole call."""

from functools import partial

import jax
import numpy as np
import torch

import nn
from benchmarks import peers
from benchmarks.jobs import Job, small_networks, weights_of
from benchmarks.timing import faster, mean_ratio, medians, per_call, show

#: Each peer's trainer, and the unrollings or thread counts of which the better counts.
PEERS = {
    "JAX": (peers.jax_trainer, (1, 4)),
    "PyTorch": (peers.torch_trainer, (1, 2)),
    "torch.compile": (peers.compiled_torch_trainer, (1, 2)),
}


def epochs_for(train, seconds, epochs=1):
    """Return how many epochs take about this long, and are at least as many as those given."""
    train(epochs)
    while (taken := medians({0: partial(train, epochs)}, 1)[0]) < 0.7 * seconds:
        epochs = int(epochs * min(200, seconds / taken)) + 1
    return epochs


def step_times(job, models=None, peer_names=("JAX", "PyTorch"), turn=0.2):
    """Return the seconds a step for each contender, after checking that the peers reach our weights."""
    trainers = {
        (name, 0): partial(job.fit, model) for name, model in (models or {"ours": job.model()}).items()
    }
    # JAX compiles for each number of epochs, so it takes ours. PyTorch would need minutes for as many.
    # A fit too short to learn anything would mostly time the search for why not.
    count = epochs_for(trainers["ours", 0], turn, 3000 // job.steps)
    others = {(name, way): PEERS[name][0](job, way) for name in peer_names for way in PEERS[name][1]}
    ours = weights_of(job.fit(job.model(), 3))
    for train in others.values():
        for mine, theirs in zip(ours, train(3), strict=True):
            np.testing.assert_allclose(mine, theirs, rtol=1e-7, atol=1e-9)
    trainers |= others
    epochs = {
        name: epochs_for(train, turn / 2) if name[0] in ("PyTorch", "torch.compile") else count
        for name, train in trainers.items()
    }
    runs = {name: partial(train, epochs[name]) for name, train in trainers.items()}
    for name, run in runs.items():
        if name[0] != "ours" and epochs[name] == count:  # The others ran while their epochs were counted.
            run()
    best = {}
    for name, total in medians(runs).items():
        best[name[0]] = min(best.get(name[0], np.inf), total / epochs[name] / job.steps)
    return best


def against_peers(jobs, title):
    ratios = {"JAX": [], "PyTorch": []}
    for job in jobs:
        step = step_times(job)
        for peer, found in ratios.items():
            found.append(step[peer] / step["ours"])
        yield (
            f"fit per step, {job.name}",
            f"{show(step['ours'])}: "
            + ", ".join(f"{found[-1]:.1f}x {peer}" for peer, found in ratios.items()),
            "≥ 1.5x, ≥ 5x",
            ratios["JAX"][-1] >= 1.5 and ratios["PyTorch"][-1] >= 5,
        )
    for peer, mean in ("JAX", 3), ("PyTorch", 20):
        yield mean_ratio(f"{title}, geometric mean against {peer}", ratios[peer], mean)


def large_network():
    for optimizer in "SGD", "Adam":
        job = Job([784, 128, 10], "relu", 64, "cross_entropy", optimizer, 16)
        step = step_times(job, turn=1.0)
        peer = min("JAX", "PyTorch", key=step.get)
        yield faster(f"fit per step, {job.name}", step["ours"], peer, step[peer], 1.2)


def prediction():
    job = Job([2, 16, 16, 1], "tanh", 100_000, "squared_error", "SGD")
    model, expected = job.model(), nn.predict(job.model(), job.X)
    in_jax = jax.jit(partial(peers.jax_forward, "tanh"))
    jax_arguments = [jax.numpy.array(w.T) for w in job.weights], jax.numpy.array(job.X)
    torch_arguments = [torch.tensor(w) for w in job.weights], torch.tensor(job.X)

    def in_torch(threads):
        torch.set_num_threads(threads)
        with torch.inference_mode():
            return peers.torch_forward("tanh", *torch_arguments)

    others = {
        "JAX": lambda: in_jax(*jax_arguments).block_until_ready(),
        "PyTorch, 1 thread": partial(in_torch, 1),
        "PyTorch, 2 threads": partial(in_torch, 2),
    }
    for run in others.values():
        np.testing.assert_allclose(np.asarray(run())[:, 0], expected, atol=1e-12)
    times = per_call({"ours": lambda: nn.predict(model, job.X), **others}, 0.1)
    peer = min(others, key=times.get)
    yield faster("predict, 100,000 rows of 2-16-16-1 tanh", times["ours"], peer, times[peer], 2)


def first_fit():
    for job in small_networks()[2:4]:
        times = medians(
            {"ours": lambda j=job: j.fit(j.model(), 1), "JAX": lambda j=job: peers.jax_trainer(j)(1)}
        )
        yield faster(f"First fit of a new model, {job.name}", times["ours"], "JAX", times["JAX"], 2)


def rows():
    yield from against_peers(small_networks(), "The eight small networks")
    yield from large_network()
    yield from prediction()
    yield from first_fit()
