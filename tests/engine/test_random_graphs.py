from hypothesis import given, settings

from autograd import Value, topological_order
from tests.graphs import close, recipes


@settings(derandomize=True, deadline=None, max_examples=200)
@given(recipes())
def test_values_and_gradients_match_mpmath(recipe):
    leaves = [Value(x) for x in recipe.point]
    root = recipe(leaves)
    root.backward()
    assert root.data == recipe(recipe.point) == close(recipe.exact())
    assert [leaf.grad for leaf in leaves] == close(recipe.exact_gradient())


@settings(derandomize=True, deadline=None, max_examples=50)
@given(recipes())
def test_each_edge_is_stepped_once_and_only_when_its_upstream_is_complete(recipe):
    root, steps = recipe([Value(x) for x in recipe.point]), []
    root.backward(on_step=steps.append)
    order = topological_order(root)
    position = {node: i for i, node in enumerate(order)}
    assert len(position) == len(order) >= len(recipe.point) + len(recipe.steps)
    assert [(s.node, s.input) for s in steps] == [(node, x) for node in order[::-1] for x in node.inputs]
    for step in steps:
        assert position[step.input] < position[step.node]
        assert step.upstream == step.node.grad
        assert step.after == step.before + step.contribution
