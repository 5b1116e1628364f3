"""Neural networks made of Values: models, losses, optimisers and training."""

from typing import TYPE_CHECKING

from autograd.lazy import lazy_names
from nn.activations import softmax
from nn.layers import MLP, Layer, Neuron
from nn.losses import binary_cross_entropy, cross_entropy, hinge, squared_error
from nn.module import Module
from nn.optim import SGD, Adam

if TYPE_CHECKING:
    from nn import datasets, plots
    from nn.constructions import approximate, from_truth_table, gate, indicator
    from nn.history import History
    from nn.inference import accuracy, classify, predict
    from nn.inspection import example_gradients, signals
    from nn.perceptron import perceptron_rule
    from nn.shuffling import batches
    from nn.storage import load, save
    from nn.training import fit
    from nn.widget import playground
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "constructions": "approximate from_truth_table gate indicator",
            "datasets": "datasets",
            "history": "History",
            "inference": "accuracy classify predict",
            "inspection": "example_gradients signals",
            "perceptron": "perceptron_rule",
            "plots": "plots",
            "shuffling": "batches",
            "storage": "load save",
            "training": "fit",
            "widget": "playground",
        },
    )

__all__ = [
    "MLP", "SGD", "Adam", "History", "Layer", "Module", "Neuron", "accuracy", "approximate", "batches",
    "binary_cross_entropy", "classify", "cross_entropy", "datasets", "example_gradients", "fit",
    "from_truth_table", "gate", "hinge", "indicator", "load", "perceptron_rule", "playground", "plots",
    "predict", "save", "signals", "softmax", "squared_error",
]  # fmt: skip
