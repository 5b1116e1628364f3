"""Neural networks made of Values: models, losses, optimisers and training.

Read `layers`, `losses` and `optim` first, which are all that a training loop needs. Then read `module`,
`activations` and `parts`. `fit` and `predict` are in train/, and they read X and y with data/.
The names under TYPE_CHECKING are imported on first use, so that `import nn` does not load NumPy.
"""

from typing import TYPE_CHECKING

from autograd.system.imports import lazy_names
from nn.activations import softmax
from nn.layers import MLP, Layer, Neuron
from nn.losses import binary_cross_entropy, cross_entropy, hinge, squared_error
from nn.module import Module
from nn.optim import SGD, Adam
from nn.parts import Dropout, Embedding, Sequential

if TYPE_CHECKING:
    from nn import datasets, plots
    from nn.data.shuffling import batches
    from nn.history import History
    from nn.lessons.constructions import approximate, from_truth_table, gate, indicator
    from nn.lessons.homework_sheets import homework
    from nn.lessons.perceptron import perceptron_rule
    from nn.lessons.signals import example_gradients, signals
    from nn.storage import load, save
    from nn.train.diagnosis.reports import diagnose
    from nn.train.fitting import fit
    from nn.train.inference import accuracy, classify, predict
    from nn.widget import playground
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        {
            "lessons.constructions": "approximate from_truth_table gate indicator",
            "train.diagnosis.reports": "diagnose",
            "lessons.homework_sheets": "homework",
            "datasets": "datasets",
            "history": "History",
            "train.inference": "accuracy classify predict",
            "lessons.signals": "example_gradients signals",
            "lessons.perceptron": "perceptron_rule",
            "plots": "plots",
            "data.shuffling": "batches",
            "storage": "load save",
            "train.fitting": "fit",
            "widget": "playground",
        },
    )

__all__ = [
    "MLP", "SGD", "Adam", "Dropout", "Embedding", "History", "Layer", "Module", "Neuron", "Sequential",
    "accuracy", "approximate", "batches", "binary_cross_entropy", "classify", "cross_entropy", "datasets",
    "diagnose", "example_gradients", "fit", "from_truth_table", "gate", "hinge", "homework", "indicator",
    "load", "perceptron_rule", "playground", "plots", "predict", "save", "signals", "softmax",
    "squared_error",
]  # fmt: skip
