"""Graphs that the sheets' tests share."""

import nn
from autograd import Value


def neuron():
    """E = (σ(wx + b) − 1)² where σ is ½: z = 0, ∂E/∂a = −1 and ∂E/∂z = −¼."""
    w, x, b = Value(1.5, label="w"), Value(2.0, label="x"), Value(-3.0, label="b")
    p = w * x
    z = p + b
    a = z.sigmoid()
    d = a - 1
    E = d**2
    for node, label in zip((p, z, a, d, E), "pzadE"):
        node.label = label
    return E


def lecture():
    """The lectures' 2-2-1 network of sigmoids, with its cross-entropy."""
    model = nn.MLP(2, [2, 1], "sigmoid", "sigmoid")
    model.layers[0].weights, model.layers[0].biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    model.layers[1].weights, model.layers[1].biases = [[1.5, -2]], [0.3]
    E = nn.binary_cross_entropy(model([Value(1.0), Value(0.5)]), 1)
    E.label = "E"
    return E
