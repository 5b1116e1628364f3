"""One training job, written for PyTorch and for JAX, in float64."""

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as functional

jax.config.update("jax_enable_x64", True)

TORCH_ACTIVATIONS = {"tanh": torch.tanh, "relu": torch.relu, "sigmoid": torch.sigmoid}
TORCH_LOSSES = {
    "binary_cross_entropy": lambda z, y: functional.binary_cross_entropy_with_logits(z[:, 0], y),
    "cross_entropy": functional.cross_entropy,
    "hinge": lambda z, y: torch.relu(1 - z[:, 0] * y).mean(),
    "squared_error": lambda z, y: 0.5 * functional.mse_loss(z[:, 0], y),
}
JAX_ACTIVATIONS = {"tanh": jnp.tanh, "relu": jax.nn.relu, "sigmoid": jax.nn.sigmoid}
JAX_LOSSES = {
    "binary_cross_entropy": lambda z, y: jax.nn.softplus(z[:, 0]) - y * z[:, 0],
    "cross_entropy": lambda z, y: -(jax.nn.log_softmax(z) * jax.nn.one_hot(y, z.shape[-1])).sum(axis=-1),
    "hinge": lambda z, y: jax.nn.relu(1 - z[:, 0] * y),
    "squared_error": lambda z, y: 0.5 * (z[:, 0] - y) ** 2,
}


def torch_forward(activation, weights, x):
    for k in range(0, len(weights), 2):
        x = functional.linear(TORCH_ACTIVATIONS[activation](x) if k else x, weights[k], weights[k + 1])
    return x


def jax_forward(activation, weights, x):
    for k in range(0, len(weights), 2):
        x = (JAX_ACTIVATIONS[activation](x) if k else x) @ weights[k] + weights[k + 1]
    return x


def torch_trainer(job, threads):
    """Return the function from a number of epochs to the trained weights."""
    batches = list(zip(torch.tensor(job.X).split(job.batch), torch.tensor(job.y).split(job.batch)))

    def train(epochs):
        torch.set_num_threads(threads)
        weights = [torch.tensor(w, requires_grad=True) for w in job.weights]
        optimizer = (torch.optim.Adam if job.adam else torch.optim.SGD)(weights, lr=job.rate, fused=True)
        for _ in range(epochs):
            for x, y in batches:
                optimizer.zero_grad()
                TORCH_LOSSES[job.loss](torch_forward(job.activation, weights, x), y).backward()
                optimizer.step()
        return [w.detach().numpy() for w in weights]

    return train


def compiled_torch_trainer(job, threads):
    """The same, with the whole step, the optimiser's part included, under `torch.compile`."""
    batches = list(zip(torch.tensor(job.X).split(job.batch), torch.tensor(job.y).split(job.batch)))

    def mean_loss(weights, x, y):
        return TORCH_LOSSES[job.loss](torch_forward(job.activation, weights, x), y)

    @torch.compile(fullgraph=True, dynamic=False)
    def step(weights, means, squares, t, x, y):
        grads, loss = torch.func.grad_and_value(mean_loss)(weights, x, y)
        t.add_(1)
        for w, m, v, g in zip(weights, means, squares, grads):
            if job.adam:
                m.copy_(0.9 * m + 0.1 * g)
                v.copy_(0.999 * v + 0.001 * g * g)
                g = m / (1 - 0.9**t) / (torch.sqrt(v / (1 - 0.999**t)) + 1e-8)
            w.sub_(job.rate * g)
        return loss

    def train(epochs):
        torch.set_num_threads(threads)
        weights = [torch.tensor(w) for w in job.weights]
        means, squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
        t = torch.zeros((), dtype=torch.float64)
        for _ in range(epochs):
            for x, y in batches:
                step(weights, means, squares, t, x, y)
        return [w.numpy() for w in weights]

    return train


def jax_trainer(job, unroll=1):
    """The same, as one compiled scan over all the steps."""

    def losses(weights, x, y):
        return JAX_LOSSES[job.loss](jax_forward(job.activation, weights, x), y)

    train = jax_descent(job, [w.T for w in job.weights], losses, unroll)
    return lambda epochs: [w.T for w in train(epochs)]


def jax_descent(job, start, loss_of, unroll):
    """Return the function from a number of epochs to the weights, descending on `loss_of(weights, x, y)`."""
    count = len(job.X) // job.batch
    X, y = (jnp.array(table.reshape(count, job.batch, *table.shape[1:])) for table in (job.X, job.y))
    start, structure = jax.tree.flatten(jax.tree.map(jnp.array, start))

    def run(weights, X, y, epochs):
        def mean_loss(weights, i):
            return loss_of(structure.unflatten(weights), X[i], y[i]).mean()

        def step(state, t):
            weights, means, squares = state
            loss, grads = jax.value_and_grad(mean_loss)(weights, t % count if count > 1 else 0)
            if job.adam:
                means = [0.9 * m + 0.1 * g for m, g in zip(means, grads)]
                squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, grads)]
                root = jnp.sqrt(1 - 0.999 ** (t + 1.0))
                gain = root / (1 - 0.9 ** (t + 1.0))
                grads = [gain * m / (jnp.sqrt(v) + 1e-8 * root) for m, v in zip(means, squares)]
            return ([w - job.rate * g for w, g in zip(weights, grads)], means, squares), loss

        zeros = [jnp.zeros_like(w) for w in weights] if job.adam else []
        (weights, _, _), losses = jax.lax.scan(
            step, (weights, zeros, zeros), jnp.arange(epochs * count), unroll=unroll
        )
        return weights, losses

    compiled = jax.jit(run, static_argnums=3)
    return lambda epochs: structure.unflatten(map(np.asarray, compiled(start, X, y, epochs)[0]))
