"""The models after the MLP, each written twice: on scalars as a student would, and on arrays for JAX.

JAX's form takes a whole batch. `p` holds the weights of each of the model's parts, by its name.
"""

import random
from functools import reduce

import jax
import jax.numpy as jnp

import nn
from autograd import Value, dot, maximum, total


def pieces(row, size):
    return [row[i : i + size] for i in range(0, len(row), size)]


def added(a, b):
    return [p + q for p, q in zip(a, b)]


def dense(layer, x):
    return x @ layer[0] + layer[1]


class HandLayer(nn.Module):
    """What `nn.Layer` does, from lists of Values and `dot`."""

    def __init__(self, inputs, units, activation, seed):
        chance = random.Random(seed)
        self.rows = [[Value(chance.gauss(0, inputs**-0.5)) for _ in range(inputs)] for _ in range(units)]
        self.biases = [Value(0.0) for _ in range(units)]
        self.activation = activation

    def __call__(self, x):
        sums = [dot(row, x) + bias for row, bias in zip(self.rows, self.biases)]
        if self.activation == "linear":
            return sums
        return [getattr(z, self.activation)() for z in sums]


class Letters(nn.Module):
    """The next letter from the last few, through an embedding and a hidden layer."""

    def __init__(self, letters, context, size, hidden, layer=nn.Layer):
        self.letter = nn.Embedding(letters, size, seed=0)
        self.hidden = layer(context * size, hidden, "tanh", seed=1)
        self.head = layer(hidden, letters, "linear", seed=2)

    def __call__(self, tokens):
        return self.head(self.hidden(self.letter(tokens)))


def letters_in_jax(model, p, tokens, one_hot):
    rows = jax.nn.one_hot(tokens, len(p["letter"])) @ p["letter"] if one_hot else p["letter"][tokens]
    return dense(p["head"], jnp.tanh(dense(p["hidden"], rows.reshape(len(tokens), -1))))


class RNN(nn.Module):
    def __init__(self, width, hidden, classes):
        self.width, self.hidden = width, hidden
        self.cell = nn.Layer(width + hidden, hidden, "tanh", seed=0)
        self.head = nn.Layer(hidden, classes, "linear", seed=1)

    def __call__(self, x):
        h = [0.0] * self.hidden
        for step in pieces(list(x), self.width):
            h = self.cell(step + h)
        return self.head(h)


def rnn_in_jax(model, p, x, unroll):
    def step(h, x):
        return jnp.tanh(dense(p["cell"], jnp.concatenate([x, h], axis=1))), None

    steps = x.reshape(len(x), -1, model.width).swapaxes(0, 1)
    h, _ = jax.lax.scan(step, jnp.zeros((len(x), model.hidden)), steps, unroll=unroll)
    return dense(p["head"], h)


class CNN(nn.Module):
    """3×3 filters on a square image, then the largest of each 2×2, then a layer."""

    def __init__(self, side, filters, classes, layer=nn.Layer):
        self.side = side
        self.filters = layer(9, filters, "relu", seed=0)
        self.head = layer((side // 2 - 1) ** 2 * filters, classes, "linear", seed=1)

    def __call__(self, x):
        image, pooled = pieces(list(x), self.side), []

        def at(i, j):
            return self.filters([image[i + a][j + b] for a in range(3) for b in range(3)])

        for i in range(0, self.side - 2, 2):
            for j in range(0, self.side - 2, 2):
                square = at(i, j), at(i, j + 1), at(i + 1, j), at(i + 1, j + 1)
                pooled += [reduce(maximum, channel) for channel in zip(*square)]
        return self.head(pooled)


def cnn_in_jax(model, p, x, slices):
    image, n = x.reshape(len(x), model.side, model.side, 1), model.side - 2
    if slices:
        patches = [image[:, a : a + n, b : b + n] for a in range(3) for b in range(3)]
        maps = dense(p["filters"], jnp.concatenate(patches, axis=3))
    else:
        kernel, order = p["filters"][0].reshape(3, 3, 1, -1), ("NHWC", "HWIO", "NHWC")
        maps = jax.lax.conv_general_dilated(image, kernel, (1, 1), "VALID", dimension_numbers=order)
        maps += p["filters"][1]
    pooled = jax.nn.relu(maps).reshape(len(x), n // 2, 2, n // 2, 2, -1).max(axis=(2, 4))
    return dense(p["head"], pooled.reshape(len(x), -1))


def attend(query, keys, values):
    shares = nn.softmax([dot(query, key) / len(query) ** 0.5 for key in keys])
    return [dot(shares, column) for column in zip(*values)]


def attend_in_jax(q, k, v, causal=False):
    scores = q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5
    if causal:
        scores = jnp.where(jnp.tri(q.shape[-2], dtype=bool), scores, -jnp.inf)
    return jax.nn.softmax(scores) @ v


class Attention(nn.Module):
    """One block, of attention and then two layers, each with a shortcut. Its mean is classified."""

    def __init__(self, width, classes):
        self.width = width
        self.query, self.key, self.value = (nn.Layer(width, width, "linear", seed=k) for k in range(3))
        self.up = nn.Layer(width, 2 * width, "relu", seed=3)
        self.down = nn.Layer(2 * width, width, "linear", seed=4)
        self.head = nn.Layer(width, classes, "linear", seed=5)

    def __call__(self, x):
        xs = pieces(list(x), self.width)
        keys, values = [self.key(x) for x in xs], [self.value(x) for x in xs]
        xs = [added(x, attend(self.query(x), keys, values)) for x in xs]
        xs = [added(x, self.down(self.up(x))) for x in xs]
        return self.head([sum(column) / len(xs) for column in zip(*xs)])


def attention_in_jax(model, p, x, _):
    x = x.reshape(len(x), -1, model.width)
    x += attend_in_jax(*(dense(p[name], x) for name in ("query", "key", "value")))
    x += dense(p["down"], jax.nn.relu(dense(p["up"], x)))
    return dense(p["head"], x.mean(axis=1))


def normalised(x):
    scale = (dot(x, x) / len(x) + 1e-5) ** -0.5
    return [scale * item for item in x]


def normalised_in_jax(x):
    return x * jax.lax.rsqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5)


class GPT(nn.Module):
    """One layer of causal attention with several heads. It scores the next letter at every position."""

    def __init__(self, letters, positions, width, heads, hidden, layer=nn.Layer):
        self.letters, self.size = letters, width // heads
        self.letter, self.place = nn.Embedding(letters, width, seed=6), nn.Embedding(positions, width, seed=7)
        self.query, self.key, self.value, self.mix = (layer(width, width, "linear", seed=k) for k in range(4))
        self.up = layer(width, hidden, "relu", seed=4)
        self.down = layer(hidden, width, "linear", seed=5)
        self.head = layer(width, letters, "linear", seed=8)

    def __call__(self, tokens):
        keys, values, scores = [], [], []
        for place, token in enumerate(tokens):
            x = added(self.letter(token), self.place(place))
            n = normalised(x)
            keys.append(pieces(self.key(n), self.size))
            values.append(pieces(self.value(n), self.size))
            heads = map(attend, pieces(self.query(n), self.size), zip(*keys), zip(*values))
            x = added(x, self.mix([item for head in heads for item in head]))
            x = added(x, self.down(self.up(normalised(x))))
            scores += self.head(x)
        return scores

    def loss(self, scores, targets):
        return total(map(nn.cross_entropy, pieces(scores, self.letters), targets)) / len(targets)


def gpt_in_jax(model, p, tokens, _):
    x = p["letter"][tokens] + p["place"]
    n = normalised_in_jax(x)
    split = (dense(p[name], n).reshape(*tokens.shape, -1, model.size) for name in ("query", "key", "value"))
    heads = attend_in_jax(*(part.swapaxes(1, 2) for part in split), causal=True)
    x += dense(p["mix"], heads.swapaxes(1, 2).reshape(x.shape))
    x += dense(p["down"], jax.nn.relu(dense(p["up"], normalised_in_jax(x))))
    return dense(p["head"], x)


IN_JAX = {
    Letters: letters_in_jax,
    RNN: rnn_in_jax,
    CNN: cnn_in_jax,
    Attention: attention_in_jax,
    GPT: gpt_in_jax,
}
