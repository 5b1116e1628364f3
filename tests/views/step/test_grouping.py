"""The size of a step."""

import pytest

import nn
from autograd import Stepper, Value
from autograd.views.step.grouping import group_nodes
from tests.views.pictures import worked_loss, worked_network, written_network


def layers(root):
    return [(group.layer, len(group.nodes)) for group in group_nodes(Stepper(root).order, "layer")]


def test_a_layer_is_its_units_and_what_only_leads_to_them():
    assert layers(worked_loss()) == [(1, 4), (2, 2), (0, 1)]
    by_hand = written_network([2, 2, 1])([Value(1.0), Value(2.0)])
    assert layers(by_hand) == [(1, 10), (2, 5)]  # A unit is two products, two sums and a tanh.


def test_a_batch_goes_through_the_layers_once_for_each_example():
    model = worked_network()
    loss = sum(nn.squared_error(model(x), 1) for x in ([0, 1], [1, 0]))
    assert [layer for layer, _ in layers(loss)] == [1, 2, 0, 1, 2, 0]


@pytest.mark.parametrize(("by", "clicks"), [("edge", 28), ("node", 16), ("layer", 8)])
def test_every_size_of_step_ends_in_the_same_gradients(page, show, by, clicks):
    show(Stepper(worked_loss()), by=by)
    for _ in range(clicks):
        assert page.inner_text("#counter") != "Done"
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#counter") == "Done"
    assert "−0.1462" in page.inner_text("#order")


def test_a_layers_step_lists_and_lights_all_its_edges(page, show):
    steps = Stepper(worked_loss(), "ops", by="layer")
    steps.position = 3  # within the output layer
    show(steps)
    assert page.inner_text("h1") == "Backward 2 of 3Layer 2 passes its gradients back."
    assert "∂loss/∂w₁₁⁽²⁾ += −0.4688 × 0.525 = −0.2461" in page.locator(".lines p").all_inner_texts()
    assert page.locator(".lines p").count() == page.locator(".edge.lit").count() == 6
    assert "−0.1754" not in page.text_content("#stage")


def test_a_size_that_cannot_be_had_is_refused(tmp_path):
    y = Value(2.0) * 3
    with pytest.raises(ValueError, match='"edge", "node" or "layer"'):
        Stepper(y, by="unit")
    with pytest.raises(ValueError, match="no units"):
        Stepper(y, by="layer")
    with pytest.raises(ValueError, match="no units"):
        Stepper(y).save(tmp_path / "page.html", by="layer")
