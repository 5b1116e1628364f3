import math
import sys
import threading
import time

import pytest

from autograd import Value, review
from autograd.checks.review import timed_calls
from tests.checks.review.engines import closures, edge_lists, every_path, tape

DESIGNS = [closures, edge_lists, tape]
FLAWS = {
    "assigns": "overwrite",
    "breadth first": "order",
    "depth first": "order",
    "not reversed": "direction",
    "no visited set": "twice",
    "no upstream": "upstream",
    "no seed": "root",
    "swapped": "swapped",
    "sign": "sign",
    "wrong exp": "local",
}


def kinds(findings):
    return [finding.kind for finding in findings]


def patched(design=edge_lists, **methods):
    cls = design()
    for name, method in methods.items():
        setattr(cls, name, method)
    return cls


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (closures, ["again", "depth", "overflow"]),
        (edge_lists, ["again", "depth", "overflow"]),
        (tape, ["overflow"]),
        (every_path, ["paths", "depth", "overflow"]),
        (lambda: Value, []),
    ],
)
def test_a_right_engine_passes_and_its_weaknesses_are_advice(make, advice):
    report = review(make())
    assert report, report
    assert kinds(report.advice) == advice


def test_the_ops_that_a_class_has_are_found():
    assert set(review(closures()).ops) == {"+", "-", "*", "/", "**", "neg", "exp", "tanh"}


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("design", DESIGNS)
def test_a_planted_mistake_is_named_and_nothing_else_is(design, flaw):
    report = review(design(flaw))
    assert not report
    assert kinds(report.mistakes) == [FLAWS[flaw]], report


@pytest.mark.parametrize(
    ("flaw", "code", "expected", "actual"),
    [
        ("assigns", "y = a + a", "a.grad = 2", "a.grad = 1"),
        ("swapped", "y = a * b", "a.grad = 3, b.grad = 2", "a.grad = 2, b.grad = 3"),
        ("no visited set", "h = a * b\ny = h + h", "a.grad = 6, b.grad = 4", "a.grad = 12, b.grad = 8"),
        ("sign", "y = a - b", "b.grad = -1", "b.grad = 1"),
    ],
)
def test_the_program_shown_is_the_smallest_and_reproduces_the_numbers(flaw, code, expected, actual):
    engine = tape(flaw)
    (finding,) = review(engine).mistakes
    assert finding.code.splitlines()[1:-1] == code.splitlines()
    assert (finding.expected, finding.actual) == (expected, actual)
    for cls, numbers in (engine, actual), (Value, expected):
        scope = {"Taped": cls}
        exec(finding.code, scope)
        assert all(eval(claim.replace("=", "=="), scope) for claim in numbers.split(", "))


@pytest.mark.parametrize("design", DESIGNS)
def test_independent_mistakes_are_reported_together(design):
    report = review(design("wrong exp", "sign", "no reflected", "no visited set"), require=["numbers"])
    assert {"local", "reflected", "twice"} <= set(kinds(report.mistakes))


def test_the_review_sees_past_a_root_that_is_not_set():
    assert kinds(review(closures("no seed", "wrong exp")).mistakes) == ["root", "local"]


@pytest.mark.parametrize(
    ("kind", "rule"),
    [
        ("overwrite", lambda x, out: math.cos(x.data) * out.grad),
        ("upstream", lambda x, out: x.grad + math.cos(x.data)),
        ("local", lambda x, out: x.grad + math.cos(out.data) * out.grad),
        ("gradient", lambda x, out: x.grad + math.cos(x.data) * out.grad**2),
    ],
)
def test_a_mistake_in_one_op_is_pinned_on_that_op(kind, rule):
    def sin(self):
        out = type(self)(math.sin(self.data), (self,))
        out.push = lambda: setattr(self, "grad", rule(self, out))
        return out

    assert [(m.kind, m.ops) for m in review(patched(closures, sin=sin)).mistakes] == [(kind, ("sin",))]


@pytest.mark.parametrize(
    ("methods", "kind"),
    [
        ({"relu": lambda x: x.node(max(x.value, 0), (x, 1))}, "local"),
        ({"leaky_relu": lambda x: x.node(max(x.value, 0.1 * x.value), (x, x.value > 0))}, "local"),
        ({"log": lambda x: x.node(math.log10(x.value), (x, 1 / x.value))}, "value"),
        ({"exp": lambda x: x.node(math.nan, (x, math.nan))}, "value"),
        ({"__rsub__": lambda x, other: x - other}, "sign"),
        ({"__rtruediv__": lambda x, other: x / other}, "reversed"),
        ({"__eq__": lambda x, y: x.value == y.value, "__hash__": lambda x: hash(x.value)}, "identity"),
        ({"backprop": lambda x: setattr(x, "gradient", 1)}, "direction"),
    ],
)
def test_other_common_mistakes(methods, kind):
    report = review(patched(**methods))
    assert kinds(report.mistakes) == [kind], report


def test_an_input_that_is_not_recorded_is_named():
    engine = closures()
    exp = engine.exp

    def forgetful(self):
        out = exp(self)
        out.parents.clear()
        return out

    engine.exp = forgetful
    assert [(m.kind, m.ops) for m in review(engine).mistakes] == [("inputs", ("exp",))]


def test_a_method_with_other_arguments_is_left_alone():
    report = review(patched(log=lambda x, base: None))
    assert report
    assert "log" not in report.ops


@pytest.mark.parametrize(
    ("methods", "kind", "text"),
    [
        ({"__init__": lambda x: None}, "interface", "takes 1 positional argument"),
        ({"__init__": lambda x, value: None}, "interface", "no attribute"),
        ({"__mul__": None}, "interface", "y = a * b"),
        ({"backprop": lambda x: 1 / 0}, "raises", "ZeroDivisionError: division by zero\nin <lambda>, line"),
        ({"backprop": lambda x: sys.exit(3)}, "raises", "SystemExit: 3"),
        ({"exp": lambda x: None}, "raises", "NoneType, but an op must return a new node"),
        ({"__radd__": lambda x, other: other + x}, "raises", "RecursionError"),
    ],
)
def test_a_class_that_raises_gets_a_report(methods, kind, text):
    (finding,) = review(patched(**methods)).mistakes
    assert finding.kind == kind
    assert text in finding.code + finding.actual


def test_endless_recursion_is_stopped_whatever_pythons_limit():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**8)
    try:
        (finding,) = review(patched(__radd__=lambda x, other: other + x)).mistakes
    finally:
        sys.setrecursionlimit(limit)
    assert "RecursionError" in finding.actual


def spin(*_):
    while True:
        print("still here")


def stubborn(*_):
    while True:
        try:
            while True:
                pass
        except:  # noqa: E722
            pass


@pytest.mark.parametrize("loop", [spin, stubborn])
@pytest.mark.parametrize("method", ["__init__", "backprop", "exp"])
def test_an_endless_loop_is_stopped_with_no_thread_or_signal(method, loop, monkeypatch, capsys):
    monkeypatch.delattr("threading.Thread.start")
    monkeypatch.delattr("signal.setitimer", raising=False)
    tracer = sys.gettrace()
    (finding,) = review(patched(**{method: loop})).mistakes
    assert (finding.kind, capsys.readouterr().out, sys.gettrace()) == ("hangs", "", tracer)
    assert f"in {loop.__name__}, line" in finding.actual


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no alarm signal.")
@pytest.mark.parametrize("wait", [lambda x: time.sleep(60), lambda x: threading.Event().wait(60)])
def test_a_class_that_waits_is_woken(wait, monkeypatch):
    monkeypatch.setattr(timed_calls, "PATIENCE", 0.5)
    assert kinds(review(patched(backprop=wait)).mistakes) == ["hangs"]


def test_nothing_waits_for_the_keyboard():
    assert "input() gets no answer" in review(patched(exp=lambda x: input())).mistakes[0].actual


def test_a_class_that_is_only_too_slow_on_a_deep_graph_passes_with_advice():
    engine = tape()
    backward = engine.backward

    def slow(self):
        while self.value > 10_000:  # Only the sum of 4,000 terms is as large.
            pass
        backward(self)

    engine.backward = slow
    report = review(engine)
    assert report and kinds(report.advice) == ["depth", "overflow"]


def test_the_learners_text_stays_text():
    def exp(x):
        raise ValueError("</pre><script>R&D")

    engine = patched(exp=exp)
    engine.__name__ = "<b>"
    report = review(engine)
    assert "<b> has 1 mistake" in str(report)
    assert "ValueError: </pre><script>R&D" in str(report)


def test_a_finding_builds_its_program_again():
    engine = tape("swapped")
    nodes = review(engine).mistakes[0].nodes()
    assert {name: (type(node), node.value, node.grad) for name, node in nodes.items()} == {
        "a": (engine, 2, 2), "b": (engine, 3, 3), "y": (engine, 6, 1),
    }  # fmt: skip


def test_a_plain_number_is_refused():
    with pytest.raises(TypeError, match="class itself"):
        review(2.0)


def test_a_subclass_is_blamed_for_its_own_method_only():
    class Mine(Value):
        def __rsub__(self, other):
            return self - other

    assert [(m.kind, m.ops) for m in review(Mine).mistakes] == [("sign", ("__rsub__",))]


@pytest.mark.parametrize("keeps_seen", [True, False])
def test_an_order_kept_between_backward_calls_is_named(keeps_seen):
    def backward(self, topo=[], seen=set()):  # noqa: B006
        seen = seen if keeps_seen else set()

        def visit(node):
            if node not in seen:
                seen.add(node)
                for parent in node.parents:
                    visit(parent)
                topo.append(node)

        visit(self)
        self.grad = 1
        for node in reversed(topo):
            node.push()

    engine = patched(closures, backward=backward)
    (finding,) = review(engine).mistakes
    assert finding.kind == "state" and "topo=[]" in finding.cause
    assert (finding.expected, finding.actual) == ("a.grad = 3, b.grad = 2", "a.grad = 6, b.grad = 4")
    for cls, grad in (engine, 6), (Value, 3):
        scope = {"Scalar": cls}
        exec(finding.code, scope)
        assert scope["a"].grad == grad


@pytest.mark.parametrize("wrap", [property, lambda method: method])
def test_a_gradient_that_cannot_be_zeroed_by_assignment_is_no_mistake(wrap):
    assert review(patched(edge_lists, grad=wrap(lambda x: x.gradient)))
