import math

from autograd import Value
from autograd.views.record import Record, why_blocked


def test_a_record_starts_from_zero_and_leaves_every_grad_alone():
    x = Value(3.0)
    x.grad = 100.0
    record = Record(x * x + x)
    assert record.grads[x] == 7.0  # 2x + 1
    assert [step.after for step in record.into(x)] == [1.0, 4.0, 7.0]
    assert x.grad == 100.0


def test_an_edge_knows_its_position_among_operands_that_include_plain_numbers():
    x = Value(3.0)
    h = 2 - x
    y = h * h
    edges = [(edge.step.node is y, edge.position) for edge in Record(y).edges()]
    assert edges == [(True, 0), (True, 1), (False, 1)]


def test_an_edge_is_blocked_by_its_op_or_because_nothing_reached_it():
    x = Value(-1.0)
    y = (x * 2).relu() + 1
    assert [why_blocked(step) for step in Record(y).steps] == [None, "unselected", "unreached"]


def test_a_record_knows_the_op_that_made_a_nan():
    x = Value(-1.0)
    h = x.log()
    record = Record(h + 1)
    assert math.isnan(record.numbers[h])
    assert record.nan_cause.node is h
    assert Record(x + 1).nan_cause is None
