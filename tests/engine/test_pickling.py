import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from autograd import Value, defop, ops, topological_order, total
from tests.graphs import recipes

cube = defop("cube", lambda x: x**3, lambda x, out: 3 * x**2)


def through_pickle(thing):
    return pickle.loads(pickle.dumps(thing))


either = pytest.mark.parametrize("duplicate", [through_pickle, copy.deepcopy])


def chain(length=3000):
    nodes = [Value(0.0)]
    for i in range(length):
        nodes.append(nodes[-1] + 1 if i % 2 else total([nodes[-1], 1, 0]))
    return nodes


def steps_of(root):
    steps = []
    root.backward(on_step=steps.append)
    return [(step.node.op, step.node.data, *step[2:]) for step in steps]


@either
@settings(derandomize=True, deadline=None, max_examples=30)
@given(recipes())
def test_a_copy_takes_the_same_steps_with_nodes_of_its_own(duplicate, recipe):
    root = recipe([Value(x) for x in recipe.point])
    twin = duplicate(root)
    assert not set(topological_order(twin)) & set(topological_order(root))
    assert steps_of(twin) == steps_of(root)


@either
def test_a_copy_keeps_labels_gradients_and_places(duplicate):
    w = Value(2.0, "w")
    w.place = (1, 2, 3)
    y = w * 3
    y.label = "y"
    y.backward()
    twin = duplicate(y)
    assert repr(twin.operands) == "(Value(data=2.0, grad=3.0, label='w'), 3.0)"
    assert (twin.label, twin.grad, twin.inputs[0].place) == ("y", 1, (1, 2, 3))


@either
@pytest.mark.parametrize("direction", [1, -1])
def test_nodes_copied_together_still_share(duplicate, direction):
    nodes = chain()
    nodes += [nodes[-1] * 2, nodes[1500] * 5]
    x, *_, double, quintuple = duplicate(nodes[::direction])[::direction]
    (double + quintuple).backward()
    assert (x.grad, nodes[0].grad) == (7, 0)


def test_a_pickle_grows_in_step_with_the_graph():
    assert len(pickle.dumps(chain(4000))) < 2.1 * len(pickle.dumps(chain(2000)))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_works(protocol):
    assert pickle.loads(pickle.dumps(chain()[-1], protocol)).data == 3000


def test_live_picklers_can_take_turns():
    first, second = chain(), chain()
    files = [io.BytesIO() for _ in range(3)]
    picklers = [pickle.Pickler(file) for file in files]
    turns = [(0, first[-1]), (1, second[-1]), (0, second[-1] + 1), (0, first[-1] + 1), (2, first[-2])]
    for i, node in turns:
        picklers[i].dump(node)
    readers = [pickle.Unpickler(io.BytesIO(file.getvalue())) for file in files]
    loaded = [readers[i].load() for i, _ in turns]
    assert [node.data for node in loaded] == [3000, 3000, 3001, 3001, 2999]
    assert loaded[3].inputs == (loaded[0],)


def test_a_failed_pickle_does_not_spoil_the_next():
    nodes = chain()
    pickler = pickle.Pickler(io.BytesIO())
    with pytest.raises(TypeError, match="generator"):
        pickler.dump([nodes[-1], (x for x in ())])
    assert through_pickle(nodes[-2]).data == 2999


def test_threads_can_copy_one_graph_at_once():
    root = chain()[-1]
    with ThreadPoolExecutor(4) as pool:
        assert [len(topological_order(twin)) for twin in pool.map(copy.deepcopy, [root] * 4)] == [3001] * 4


def test_a_shallow_copy_shares_its_inputs():
    x = Value(2.0)
    copy.copy(x * x).backward()
    assert x.grad == 4


@either
def test_an_op_that_a_module_holds_stays_itself(duplicate):
    for op in *ops.TABLE.values(), cube:
        assert duplicate(op) is op


def test_any_other_op_is_pickled_by_its_rules_and_never_deep_copied():
    op = defop("mine", ops.exp, max)  # max(x, eˣ) is eˣ
    x, y = through_pickle((x := Value(0.0), op(x)))
    y.op(x).backward()
    assert (y.op.name, x.grad) == ("mine", 1)
    assert copy.deepcopy(op) is op
