"""`fit` against JAX on the models after the MLP."""

from functools import partial

import jax
import numpy as np

import nn
from benchmarks import peers
from benchmarks.architectures import CNN, GPT, IN_JAX, RNN, Attention, HandLayer, Letters
from benchmarks.timing import faster, mean_ratio, medians


class ModelJob:
    """A model that Adam trains to classify. `ways` lists the forms of it that JAX tries."""

    adam, rate = True, 0.001

    def __init__(self, name, make, columns, classes, batch, steps, ways=(None,), letters=False):
        self.name, self.model, self.batch, self.steps = f"{name}, batch {batch}", make, batch, steps
        self.ways, random, rows = ways, np.random.default_rng(0), batch * steps
        shape = rows, columns
        self.X = random.integers(classes, size=shape) if letters else random.normal(size=shape)
        self.y = random.integers(classes, size=shape if hasattr(make(), "loss") else rows)

    def fit(self, model, epochs):
        loss = getattr(model, "loss", nn.cross_entropy)
        optimizer = nn.Adam(model.parameters(), lr=self.rate)
        assert nn.fit(
            model, self.X, self.y, loss, optimizer, epochs, self.batch, False, progress=False
        ).compiled
        return model

    def in_jax(self, way, unroll=1):
        """Return the function from a number of epochs to the trained weights."""
        model = self.model()

        def losses(weights, x, y):
            return peers.JAX_LOSSES["cross_entropy"](IN_JAX[type(model)](model, weights, x, way), y)

        return peers.jax_descent(self, weights_by_name(model), losses, unroll)


def weights_by_name(model):
    def numbers(rows):
        return np.array([[w.data for w in row] for row in rows])

    def weights(part):
        if isinstance(part, nn.Embedding):
            return numbers(part.rows)
        if isinstance(part, HandLayer):
            return numbers(part.rows).T, np.array([bias.data for bias in part.biases])
        return np.array(part.weights).T, np.array(part.biases)

    return {name: weights(part) for name, part in vars(model).items() if isinstance(part, nn.Module)}


def check(ours, theirs):
    """Adam magnifies the rounding in a gradient that should be 0, such as that of a key's bias."""
    jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-6, atol=1e-7), weights_by_name(ours), theirs)


def jobs():
    letters = partial(Letters, 27, 3, 8, 64)
    hand_letters = partial(Letters, 40, 5, 6, 50, HandLayer)
    hand_cnn = partial(CNN, 12, 5, 7, HandLayer)
    hand_block = partial(GPT, 30, 12, 20, 5, 60, HandLayer)
    return [
        ModelJob("3 letters of 8, 64 units", letters, 3, 27, 32, 20, ways=(False, True), letters=True),
        ModelJob("an RNN of 24 units over 12 steps", partial(RNN, 4, 24, 5), 48, 5, 32, 20, ways=(1, True)),
        ModelJob("a CNN of 6 filters on 8×8", partial(CNN, 8, 6, 10), 64, 10, 32, 20, ways=(False, True)),
        ModelJob("attention over 8 positions of 16", partial(Attention, 16, 4), 128, 4, 1, 200),
        ModelJob("attention over 12 positions of 12", partial(Attention, 12, 4), 144, 4, 1, 200),
        ModelJob("attention over 8 positions of 16", partial(Attention, 16, 4), 128, 4, 16, 20),
        ModelJob(
            "5 letters of 6, 50 units, by hand", hand_letters, 5, 40, 20, 20, (False, True), letters=True
        ),
        ModelJob("a CNN of 5 filters on 12×12, by hand", hand_cnn, 144, 7, 12, 20, ways=(False, True)),
        ModelJob("a transformer block of 12 positions, by hand", hand_block, 12, 30, 1, 200, letters=True),
    ]


def step_times(job, seconds=0.3):
    """Return the seconds a step. `fit` traces these in every call, so a call of no epochs is taken off."""
    ours, others = partial(job.fit, job.model()), [job.in_jax(way) for way in job.ways]
    trained = job.fit(job.model(), 1)
    for train in others:
        check(trained, train(1))
    epochs = (
        int(seconds / min(medians({i: partial(train, 1) for i, train in enumerate(others)}, 3).values())) + 1
    )
    runs = {i: partial(train, epochs) for i, train in enumerate(others)}
    for run in runs.values():
        run()  # JAX compiles for each number of epochs.
    times = medians({"long": partial(ours, 3 * epochs), "short": partial(ours, 0), **runs})
    steps = epochs * job.steps
    return (times["long"] - times["short"]) / (3 * steps), min(times[i] for i in runs) / steps


def gpt_job():
    return ModelJob("a GPT of 16 positions", partial(GPT, 27, 16, 16, 4, 64), 16, 27, 1, 1000, letters=True)


def whole_gpt():
    job, found = gpt_job(), {}

    def theirs():
        jax.clear_caches()
        found["JAX"] = job.in_jax(None)(1)

    times = medians({"ours": lambda: found.update(ours=job.fit(job.model(), 1)), "JAX": theirs}, 3)
    check(found["ours"], found["JAX"])
    what = f"1,000 steps of {job.name}, {len(found['ours'].parameters()):,} parameters, compiling included"
    yield faster(what, times["ours"], "JAX", times["JAX"], 3)


def rows():
    ratios = []
    for job in jobs():
        ours, theirs = step_times(job)
        ratios.append(theirs / ours)
        yield faster(f"fit per step, {job.name}", ours, "JAX", theirs, 1.2)
    yield mean_ratio("These models, geometric mean against JAX", ratios, 2.5)
    yield from whole_gpt()
