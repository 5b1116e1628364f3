import pytest

import nn

FEATURES = nn.Layer(1, 2, "tanh", seed=0)


class Head(nn.Module):
    def __init__(self):
        self.last = nn.Layer(2, 1, "linear", seed=0)

    def __call__(self, x):
        return self.last(FEATURES(x))


def test_fit_names_a_layer_that_the_model_does_not_hold():
    with pytest.raises(ValueError, match=r"4 weight.* in the global variable FEATURES"):
        nn.fit(Head(), [[1.0], [2.0]], [0.5, 0.7], progress=False)


def test_save_names_it_too(tmp_path):
    with pytest.warns(UserWarning, match="the global variable FEATURES are not in"):
        nn.save(Head(), tmp_path / "head.safetensors")


def test_a_model_that_lists_its_parameters_may_use_a_fixed_layer():
    class Fixed(Head):
        def parameters(self):
            return self.last.parameters()

    history = nn.fit(Fixed(), [[1.0], [2.0]], [0.5, 0.7], epochs=20, progress=False)
    assert history.loss[-1] < history.loss[0]
