from collections import deque
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import nn
from autograd import Value, jit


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


class Helper:
    def __init__(self, layer):
        self.layer = layer

    def run(self, x):
        return self.layer(x)


@dataclass(frozen=True, slots=True)
class Slotted:
    layer: object


@pytest.mark.parametrize(
    "hold",
    [
        Helper,
        Slotted,
        lambda layer: SimpleNamespace(inner=[Helper(layer)]),
        lambda layer: lambda x: layer(x),
        lambda layer: lambda x, part=layer: part(x),
        lambda layer: partial(Helper.run, Helper(layer)),
        lambda layer: Helper(layer).run,
        lambda layer: type("Own", (nn.Module,), {"layer": layer})(),
        lambda layer: type("Own", (nn.Module,), {"__call__": lambda self, x: layer(x)})(),
        jit,
    ],
)
def test_a_layer_is_found_however_it_is_held_and_after_what_is_held_directly(hold):
    model, layer = nn.Module(), nn.Layer(2, 1)
    model.held, model.last = hold(layer), Value(1.0)
    assert model.parameters() == [model.last, *layer.parameters()]
    assert layer in model.modules()


def test_a_part_that_refers_to_its_model_does_not_take_the_models_parameters():
    class Own(nn.Module):
        def __init__(self):
            self.slope = Value(0.1)
            self.layer = nn.Layer(1, 1, lambda z: z * self.slope)

        def parameters(self):
            return [self.slope, *self.layer.parameters()]

    model = Own()
    assert (len(model.layer.parameters()), len(model.parameters())) == (2, 3)
    model.layer.helper = Helper(model)
    assert len(set(model.parameters())) == 3


def test_an_optimiser_a_long_chain_and_a_list_that_holds_itself_add_nothing():
    model = nn.Neuron(1)
    model.optimizer, model.chain, model.loop = nn.SGD([Value(1.0)]), None, []
    model.loop.append(model.loop)
    for _ in range(5000):
        model.chain = Helper(model.chain)
    assert model.parameters() == [*model.w, model.b]


def test_a_model_that_adds_its_helpers_parameters_has_each_once():
    class Own(nn.Module):
        def __init__(self):
            self.helper, self.gain = Helper(nn.Neuron(1)), Value(1.0)

        def parameters(self):
            return super().parameters() + self.helper.layer.parameters()

    model = Own()
    assert model.parameters() == [model.gain, *model.helper.layer.parameters()]
