"""The zero_grad, backward, step loop with `@jit` on the batch's loss, against PyTorch's and our eager one."""

import numpy as np
import torch
import torch.nn.functional as functional

import nn
from autograd import jit, sqrt, total
from benchmarks.timing import faster, per_call, within

RATE = 0.05


def batch_norm(rows):
    """Give each column of a batch a mean of 0 and a variance of 1."""
    columns = []
    for column in zip(*rows):
        mean = total(column) / len(column)
        centred = [z - mean for z in column]
        scale = 1 / sqrt(total([z * z for z in centred]) / len(column) + 1e-5)
        columns.append([z * scale for z in centred])
    return list(zip(*columns))


def our_step(sizes, normed, X, y, compile, outside=None):
    """Return the function that takes one step and gives its loss, and the model."""
    model = nn.MLP(sizes[0], sizes[1:], "linear" if normed else "tanh", seed=0)
    loss_of = nn.squared_error if sizes[-1] == 1 else nn.cross_entropy
    optimizer = nn.SGD(model.parameters(), RATE)

    @compile
    def batch_loss(X, y):
        for layer in model.layers[:-1]:
            X = [layer(x) for x in X]
            if normed:
                X = [[z.relu() for z in row] for row in batch_norm(X)]
        return sum(loss_of(model.layers[-1](x), target) for x, target in zip(X, y)) / len(X)

    def step():
        optimizer.zero_grad()
        loss = batch_loss(X, y)
        if outside is not None:
            loss = outside(loss, optimizer.parameters[0])
        loss.backward()
        optimizer.step()
        return loss.data

    return step, model


def torch_step(model, normed, X, y):
    layers = [
        [torch.tensor(np.array(part), requires_grad=True) for part in (layer.weights, layer.biases)]
        for layer in model.layers
    ]
    optimizer = torch.optim.SGD([part for layer in layers for part in layer], lr=RATE)
    X, y = torch.tensor(X), torch.tensor(y)

    def step():
        optimizer.zero_grad()
        h = X
        for layer in layers[:-1]:
            h = functional.linear(h, *layer)
            h = functional.batch_norm(h, None, None, training=True).relu() if normed else h.tanh()
        z = functional.linear(h, *layers[-1])
        loss = 0.5 * functional.mse_loss(z[:, 0], y) if z.shape[1] == 1 else functional.cross_entropy(z, y)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def contenders(sizes, batch, normed):
    """Return the three steps, after checking that their first few losses agree."""
    draw = np.random.default_rng(0)
    X = draw.normal(size=(batch, sizes[0]))
    y = draw.normal(size=batch) if sizes[-1] == 1 else draw.integers(sizes[-1], size=batch)
    compiled, model = our_step(sizes, normed, X, y, jit)
    eager, _ = our_step(sizes, normed, X.tolist(), y.tolist(), lambda f: f)
    steps = compiled, eager, torch_step(model, normed, X, y)
    for _ in range(3):
        first, *others = (step() for step in steps)
        np.testing.assert_allclose(others, first, rtol=1e-9)
    return steps


def changed_loss(name, outside):
    """Return the row for a loss that is changed outside `jit`, so that the compiled call is not the root."""
    draw = np.random.default_rng(0)
    X = draw.normal(size=(32, 2))
    y = draw.normal(size=32)
    plain, _ = our_step([2, 16, 16, 1], False, X, y, jit)
    changed, _ = our_step([2, 16, 16, 1], False, X, y, jit, outside)
    eager, _ = our_step([2, 16, 16, 1], False, X.tolist(), y.tolist(), lambda f: f, outside)
    for _ in range(3):
        np.testing.assert_allclose(changed(), eager(), rtol=1e-9)
    times = per_call({"plain": plain, "changed": changed})
    return within(f"A loop with @jit, 2-16-16-1, on {name}", times["changed"], times["plain"], 1.25)


def rows():
    yield changed_loss("0.5 * loss", lambda loss, w: 0.5 * loss)
    yield changed_loss("loss + w * w", lambda loss, w: loss + w * w)
    for sizes, batch, normed, by_torch, by_eager in [
        ([2, 16, 16, 1], 32, False, 2, None),
        ([4, 12, 3], 16, False, None, None),
        ([8, 32, 32, 1], 32, False, None, None),
        ([64, 32, 10], 32, True, None, 20),
    ]:
        compiled, eager, theirs = contenders(sizes, batch, normed)
        rounds = []
        for threads in 1, 2:
            torch.set_num_threads(threads)
            rounds.append(per_call({"ours": compiled, "PyTorch": theirs}))
        times = min(rounds, key=lambda times: times["PyTorch"])
        name = f"A loop with @jit, {'-'.join(map(str, sizes))}, batch {batch}" + ", batch norm" * normed
        yield faster(name, times["ours"], "PyTorch", times["PyTorch"], by_torch)
        times = per_call({"ours": compiled, "eager": eager}, rounds=3)
        yield faster(name, times["ours"], "our eager loop", times["eager"], by_eager)
