import numpy as np
import pytest

import nn
from autograd import Value, topological_order
from autograd.views.names.naming import find_node, name_nodes
from autograd.views.names.variables import caller_variables
from tests.views.pictures import worked_loss, written_network


def named(root):
    return list(name_nodes(topological_order(root)).values())


def named_in(code, **namespace):
    """Return the names of the graph behind `loss`, as a script or a cell with this code sees them."""
    namespace |= {"Value": Value, "nn": nn, "name_nodes": name_nodes, "order": topological_order}
    exec(code + "\nresult = list(name_nodes(order(loss)).values())", namespace)
    return namespace["result"]


def test_nodes_take_the_callers_names():
    assert named_in("a = Value(2); loss = a * 3") == ["a", "loss"]


def test_a_label_wins_over_a_variable():
    assert named_in("a = Value(2, label='width'); loss = a * 3") == ["width", "loss"]


def test_lists_dicts_and_arrays_give_names():
    code = "w = [Value(1), [Value(2)]]; d = {'k': Value(3)}; A = np.array([Value(4)]); "
    names = named_in(code + "loss = w[0] * w[1][0] * d['k'] * A[0]", np=np)
    assert names[:4] == ["w[0]", "w[1][0]", "d['k']", "A[0]"]


def test_a_loops_leftover_variable_renames_nothing():
    assert named_in("w = [Value(1), Value(2)]\nfor wi in w: pass\nloss = w[0] * w[1]")[:2] == ["w[0]", "w[1]"]
    code = "m = nn.Neuron(1)\nparams = m.parameters()\nfor p in params: pass\nloss = m([1])"
    assert named_in(code)[:2] == ["w₁₁", "b₁"]


@pytest.mark.parametrize("name", ["w", "b", "wi", "w_ij", "weight", "theta"])
def test_a_parameter_keeps_the_lectures_name_against_one_that_could_be_any_parameters(name):
    code = f"m = nn.Neuron(1)\nall_of_them = m.parameters()\nfor {name} in m.parameters(): pass\n"
    assert named_in(code + "loss = m([1])")[:2] == ["w₁₁", "b₁"]
    assert named_in(code + "loss = m.b * 2")[0] != "v1"


def test_a_parameter_takes_a_name_that_is_meant_for_it():
    assert named_in("m = nn.Neuron(1); slope, b0 = m.parameters(); loss = m([1])")[:2] == ["slope", "b0"]


def test_a_result_keeps_its_own_name_when_a_list_also_holds_it():
    assert named_in("losses = []; loss = Value(1) * 2; losses.append(loss)")[-1] == "loss"


def test_ipythons_history_gives_no_names():
    code = "_ = _3 = Value(1); Out = _oh = {3: _}; loss = _ * 2"
    assert named_in(code) == ["v1", "loss"]


def test_a_model_written_by_hand_names_its_attributes():
    code = "line = nn.Module(); line.slope = Value(2); loss = line.slope * 3"
    assert named_in(code)[0] == "line.slope"


def test_a_local_hides_a_global_of_the_same_name():
    namespace = {"Value": Value, "find": caller_variables}
    exec("a = Value(1)\ndef f():\n    a = Value(2)\n    return find()\nfound = f()", namespace)
    assert namespace["found"]["a"].data == 2


def test_a_network_gets_the_lectures_names():
    assert set(name_nodes(topological_order(worked_loss())).values()) == {
        *("w₁₁⁽¹⁾", "w₂₁⁽¹⁾", "w₁₂⁽¹⁾", "w₂₂⁽¹⁾", "b₁⁽¹⁾", "b₂⁽¹⁾", "w₁₁⁽²⁾", "w₂₁⁽²⁾", "b₁⁽²⁾"),
        *("x₁", "x₂", "z₁₁", "z₁₂", "a₁₁", "a₁₂", "z", "a", "loss"),
    }


def test_a_weight_is_named_from_its_input_to_its_unit():
    names = name_nodes(topological_order(worked_loss()))
    assert find_node("w₂₁⁽¹⁾", names).data == -1  # W[0][1]
    assert find_node("w₁₂⁽¹⁾", names).data == -0.25


def test_layers_made_apart_are_numbered_by_depth():
    first, second = nn.Layer(2, 2, "tanh"), nn.Layer(2, 1, "tanh")
    names = name_nodes(topological_order(second(first([1, 2]))))
    assert names[first.neurons[1].w[0]] == "w₁₂⁽¹⁾"
    assert names[second.neurons[0].w[1]] == "w₂₁⁽²⁾"


def test_two_models_and_two_examples_keep_every_name_distinct():
    one, two = nn.MLP(2, [3, 1]), nn.MLP(2, [3, 1])
    names = named(one([1, 2]) * two([1, 2]) + one([3, 4]) + Value(1, "v1") + Value(1, "v1"))
    assert len(set(names)) == len(names)
    assert {"v1", "v1#2", "z₁₁#2"} <= set(names)


@pytest.mark.parametrize("flipped", [False, True])
def test_a_network_written_with_sum_is_recognised(flipped):
    names = name_nodes(topological_order(written_network([2, 3, 1], flipped)([Value(7.0), Value(8.0)])))
    assert find_node("x2", names).data == 8
    assert find_node("w13(1)", names).data == -2 / 50
    assert find_node("a13", names).op.name == "tanh"


def test_a_small_formula_is_not_taken_for_a_network():
    assert named_in("loss = (Value(1) * Value(2) + Value(3)).tanh()") == [
        "v1",
        "v2",
        "v3",
        "v4",
        "v5",
        "loss",
    ]


@pytest.mark.parametrize("typed", ["w₂₁⁽²⁾", "w21(2)", "w21^2", "w_21^(2)", "w_{21}^{(2)}", "w21_2"])
def test_a_name_can_be_typed_in_ascii(typed):
    assert find_node(typed, name_nodes(topological_order(worked_loss()))).data == -2


def test_a_wrong_name_lists_the_near_ones():
    names = name_nodes(topological_order(Value(1, "weight") * Value(2, "bias")))
    with pytest.raises(ValueError, match=r"No node is called 'wieght'\. The nearest names are weight"):
        find_node("wieght", names)
    with pytest.raises(ValueError, match="not in this graph"):
        find_node(Value(1), names)
