"""Only a learner's own class counts, and one that cannot be read gets a note in place of a score."""

import pytest

from autograd import Value, review
from tests.checks.review.learners import CLOSURES, FUNCTIONS, PAIRS, edited, module_of, renamed

GRAD_METHOD = renamed(PAIRS, {"grad": "d"}) + "\nValue.grad = lambda self: self.d"
FLAG = edited(
    PAIRS,
    r"edges=\(\)\):",
    "edges=(), req_grad=False):\n        self.req_grad = req_grad or bool(edges)",
    r"child.grad \+=",
    r"if child.req_grad: \g<0>",
)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (renamed(PAIRS, {"grad": "slope"}), {"grad": "slope"}),
        (renamed(PAIRS, {"grad": "slope"}) + "\nValue.grad_fn = None", {"grad": "slope"}),
        (GRAD_METHOD, {"grad": "grad"}),
        (renamed(PAIRS, {"backward": "go_back"}), {"backward": "go_back"}),
        (renamed(FUNCTIONS, {"backward": "sweep"}), {"backward": "sweep"}),
        (renamed(CLOSURES, {"backward": "sweep", "_backward": "backward"}), {"backward": "sweep"}),
    ],
    ids=range(6),
)
def test_unusual_names_cannot_be_judged_until_they_are_given(source, names):
    report = review(module_of(source))
    assert not report and report.score is None
    assert "cannot be judged" in report.note and "backward=" in report.note
    report = review(module_of(source), **names)
    assert (report.score, report.note) == (1, "")


def test_the_usual_names_still_serve_a_class_that_lacks_the_given_ones():
    assert review(module_of(PAIRS), grad="slope", backward="go_back")


def test_a_flag_that_turns_gradients_on_is_named():
    report = review(module_of(FLAG))
    assert report.score is None and "req_grad=True" in report.note


def test_no_method_is_called_to_see_what_it_does():
    methods = "".join(
        f"\nValue.{name} = lambda self: calls.append(1)" for name in ["plot", "save", "backup", "step"]
    )
    for source in PAIRS, renamed(PAIRS, {"backward": "sweep"}):
        module = module_of(f"{source}\ncalls = []{methods}")
        review(module)
        assert module.calls == []


@pytest.mark.parametrize("body", ["pass", "def backward(self): super().backward()"])
def test_a_subclass_of_our_value_is_not_the_students_engine(body):
    report = review(module_of(f"import autograd\nclass Value(autograd.Value):\n    {body}"))
    assert (report.score, report.mistakes[0].kind) == (0, "borrowed")


def test_a_subclass_with_no_op_of_its_own_scores_nothing_when_it_is_given_itself():
    class Mine(Value):
        pass

    class Decorated(Value):
        def describe(self):
            return "mine"

    assert review(Mine).score == 0
    assert review(Decorated).score == 0


def test_imported_ops_and_models_are_not_the_students():
    report = review(module_of(f"from autograd import *\nfrom nn import MLP\n{PAIRS}"), ["sin", "MLP"])
    assert [(mistake.kind, mistake.ops) for mistake in report.mistakes] == [("missing", ("sin", "MLP"))]


@pytest.mark.parametrize("line", ["self.data = dat", "raise NotImplementedError"])
def test_a_constructor_that_is_broken_scores_0(line):
    assert review(module_of(edited(PAIRS, "self.data, self.grad, .*", line))).score == 0


def test_a_name_must_be_a_name():
    with pytest.raises(ValueError, match="backward must be a name alone"):
        review(Value, backward="go_back()")


def test_a_graph_whose_nodes_record_their_users_is_not_called_right():
    class Forward:
        def __init__(self, data):
            self.data, self.grad, self.users = data, 0.0, []

        def __add__(self, other):
            out = Forward(self.data + other.data)
            self.users.append(out)
            other.users.append(out)
            return out

    y = Forward(2.0) + Forward(3.0)
    y.grad = 1.0
    assert not review(y)
    assert "Nothing was checked" in str(review(y))
