"""The same job as with_buthow.py, in JAX. One scan trains, and NumPy does the rest, to save compiling."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
data, epochs = dict(np.load(sys.argv[1])), int(sys.argv[2])
draw, count = np.random.default_rng(0), len(data["X"])
start = [draw.normal(0, 0.18, (64, 32)), np.zeros(32), draw.normal(0, 0.18, (32, 10)), np.zeros(10)]
batches = np.concatenate([draw.permutation(count)[: count // 32 * 32] for _ in range(epochs)]).reshape(-1, 32)


def logits(w, x, library=jnp):
    return library.maximum(x @ w[0] + w[1], 0) @ w[2] + w[3]


@jax.jit
def train(weights, X, one_hot, batches):
    def step(state, rows):
        weights, means, squares, t = state
        grads = jax.grad(lambda w: -(jax.nn.log_softmax(logits(w, X[rows])) * one_hot[rows]).sum() / 32)(
            weights
        )
        means = [0.9 * m + 0.1 * g for m, g in zip(means, grads)]
        squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, grads)]
        rate = 0.01 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        weights = [w - rate * m / (jnp.sqrt(v) + 1e-8) for w, m, v in zip(weights, means, squares)]
        return (weights, means, squares, t + 1), None

    zeros = [jnp.zeros_like(w) for w in weights]
    return jax.lax.scan(step, (weights, zeros, zeros, 1.0), batches)[0][0]


weights = [np.asarray(w) for w in train(start, data["X"], np.eye(10)[data["y"]], batches)]
print((logits(weights, data["held_X"], np).argmax(1) == data["held_y"]).mean())
