from collections import deque

import numpy as np
import pytest

import nn
from autograd import Value


def test_parameters_are_found_once_each_in_any_container():
    a, b, c, d, e = leaves = [Value(i) for i in range(5)]
    model = nn.Module()
    model.one, model.nested, model.named = a, [(b, 2.0), [a]], {"c": c, "back": model}
    model.array, model.queue, model.data, model.derived = np.array([[d]]), deque([e]), np.ones(3), a * b
    assert model.parameters() == leaves


def test_a_part_that_lists_its_own_parameters_is_believed():
    class HalfFrozen(nn.Module):
        def __init__(self):
            self.free, self.frozen = Value(1), nn.Neuron(1)

        def parameters(self):
            return [self.free]

    model = nn.Module()
    model.part = HalfFrozen()
    assert model.parameters() == [model.part.free]
    assert model.modules() == [model, model.part, model.part.frozen]


def test_a_subclass_keeps_the_parameters_that_it_adds():
    model = nn.MLP(2, [1])
    model.scale = Value(2.0)
    assert model.parameters()[3:] == [model.scale]


def test_zero_grad_clears_every_parameter():
    model = nn.Neuron(2, "linear")
    model([2, 3]).backward()
    assert [p.grad for p in model.parameters()] == [2, 3, 1]
    model.zero_grad()
    assert [p.grad for p in model.parameters()] == [0, 0, 0]


def test_a_module_without_a_call_says_so():
    with pytest.raises(NotImplementedError, match="must define __call__"):
        nn.Module()([1])
