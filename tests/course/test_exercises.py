"""Whatever a student passes, `check` replies in a few lines and shows nothing of itself."""

import importlib
import inspect
import math
import sys
import warnings

import numpy as np
import pytest

import nn
from autograd import Value, defop, explain
from tests.course.answers import ANSWERS
from tests.course.runs import FOLDER

OWN_LINES = {line.strip() for line in (FOLDER / "exercises.py").read_text("utf-8").splitlines()}


@pytest.fixture
def check(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module("exercises").check


def endless(*arguments):
    return endless(*arguments)


def raising(error):
    def answer(*arguments):
        raise error

    return answer


def engine_whose_ops(do):
    def __init__(self, data, edges=()):
        self.data, self.edges = data, edges

    return type("Odd", (), {"__init__": __init__, "tanh": do, "__truediv__": do})


def odd_answers():
    x, loop = Value(2.0), []
    loop.append(loop)
    things = [
        *(None, True, "1.5", "x\n" * 5000, b"", 1j, math.nan, math.inf, 1e299, 10**400, object(), int, np),
        *(
            [],
            [-1.5],
            [1, None],
            ["1", "1"],
            [[1, 2], [3]],
            (1, 2),
            [1e299] * 3,
            {1: 2},
            {1, 2},
            range(9),
            loop,
        ),
        *(np.array(7.0), np.zeros(2), np.ones((2, 2)), np.ones((300, 300)), np.array(["a", "b", "c"])),
        *(x, [x, x], explain(x * x, x), nn.MLP, nn.MLP(3, [2]), nn.Neuron(2), Value),
    ]
    functions = [lambda *_, thing=thing: thing for thing in things]
    functions += [
        endless,
        lambda *_: sys.exit(1),
        *map(raising, [KeyboardInterrupt, ValueError("long\n" * 999)]),
    ]
    locals = [lambda *nodes, thing=thing: type(nodes[0])(1, [(x, thing) for x in nodes]) for thing in things]
    ops = [defop("odd", lambda x: x / (1 + x * x) ** 0.5, function) for function in functions]
    return [*things, *functions, *map(engine_whose_ops, functions + locals), *ops, lambda: 0]


@pytest.mark.parametrize("number", ANSWERS)
def test_any_answer_gets_a_short_hint(number, check, capsys):
    count = len(inspect.signature(sys.modules["checker"].CHECKS[number][1]).parameters)
    well_formed = {"1.1": [1, 1], "1.2": [1, 1, 1], "1.3": np.eye(2), "5.2": [1] * 4, "5.3": nn.MLP(64, [10])}
    odd = odd_answers()
    calls = [[], [1] * 5, *([answer] * count for answer in odd)]
    if count > 1:
        calls += [[well_formed[number], *[answer] * (count - 1)] for answer in odd]
    for answer in calls:
        with warnings.catch_warnings(record=True, action="always") as warned:
            check(number, *answer)
        reply, errors = capsys.readouterr()
        assert reply.startswith(f"✗ Exercise {number}, not yet. ") and not errors and not warned, reply
        assert len(reply.splitlines()) <= 4 and len(reply) < 600, reply
        assert [line for line in OWN_LINES if len(line) > 15 and line in reply] == []


def test_an_error_shows_the_students_own_line(check, capsys):
    def slope_of_product(a, a_slope, b, b_slope):
        return math.log(-a)

    check(3.3, slope_of_product)
    assert capsys.readouterr().out.endswith("\nIn slope_of_product: return math.log(-a)\n")


def test_an_unknown_exercise_gets_the_list(check, capsys):
    check("9.1", 0)
    assert "Choose from 1.1, 1.2" in capsys.readouterr().out
