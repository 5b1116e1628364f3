"""Scores follow the manual's rule, and what was not asked for is only advice."""

import pytest

from autograd import review
from tests.checks.review.learners import CLOSURES, NETWORK, PAIRS, edited, module_of

WRONG_TANH = r"1 - t \* t", "1 - t"
NO_WRAPPING = r"other if isinstance\(other, Value\) else Value\(other\)", "other"
ONLY_NODES = edited(PAIRS, *NO_WRAPPING, r"self \* -1", "self * Value(-1)")
RSUB = "\nValue.__rsub__ = lambda self, other: self - other"


def score(source, require=()):
    return review(module_of(source), require).score


def test_the_manuals_example():
    assert score(edited(CLOSURES, *WRONG_TANH), ["tanh", "exp", "MLP"]) == 0.85


def test_a_right_forward_pass_alone_earns_a_quarter():
    assert score(edited(CLOSURES, r"visit\(self\)", "return")) == 0.25


def test_a_broken_chain_rule_costs_more_than_a_rare_operator():
    no_upstream = edited(CLOSURES, r"(\+= \w+.data) \* out.grad", r"\1")
    assert score(no_upstream) < 0.5
    assert score(CLOSURES + RSUB) == pytest.approx(1 - 0.5 / 8, abs=1e-3)


@pytest.mark.parametrize("require", ["tanh", "exp", "tanh,MLP,numbers", "-,numbers", "Layer,**"])
@pytest.mark.parametrize(
    ("left_out", "tried"),
    [
        (edited(CLOSURES, "def tanh", "def other"), edited(CLOSURES, *WRONG_TANH)),
        (edited(CLOSURES, "def tanh", "def other"), edited(CLOSURES, "math.tanh", "tanh")),
        (CLOSURES, CLOSURES + RSUB),
        (CLOSURES, CLOSURES + "\nValue.__iadd__ = lambda self, other: self"),
        (CLOSURES, CLOSURES + edited(NETWORK, "import random", "")),
        (
            CLOSURES + "class MLP: pass",
            CLOSURES + edited(NETWORK, "in self.layers for", "in self.layers[1:] for"),
        ),
        (
            CLOSURES + edited(NETWORK, "parameters", "listed"),
            CLOSURES + edited(NETWORK, r" \+ \[self.b\]", ""),
        ),
        (
            CLOSURES + edited(NETWORK, "zero_grad", "clear"),
            CLOSURES + edited(NETWORK, "grad = 0", "grad == 0"),
        ),
        (edited(CLOSURES, r"visit\(self\)", "return"), edited(CLOSURES, r"visit\(self\)", "vist(self)")),
    ],
    ids=range(9),
)
def test_leaving_work_out_never_beats_trying_it(left_out, tried, require):
    assert score(left_out, require) <= score(tried, require)


SKELETON = """def __init__(self, nin, nouts): self.w = {weights}
    def __call__(self, x): return {output}
    def parameters(self): return self.w
"""


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        "def __init__(self, nin, nouts): pass",
        SKELETON.format(weights="[]", output="None"),
        SKELETON.format(weights="[]", output="x"),
        SKELETON.format(weights="[Value(1.0)]", output="self.w"),
        SKELETON.format(weights="[Value(1.0) for _ in range(46)]", output="None"),
    ],
)
def test_an_empty_model_scores_less_than_one_with_a_slip(body):
    report = review(module_of(f"{CLOSURES}class MLP:\n    {body}"))
    assert [mistake.kind for mistake in report.mistakes] == ["empty"]
    assert report.score < score(CLOSURES + edited(NETWORK, "in self.layers for", "in self.layers[1:] for"))


@pytest.mark.parametrize(("call", "credit"), [("layr(x)", 0), ("layer(x[:1])", 0.5)])
def test_a_stub_of_an_extra_op_hides_no_mistake_in_a_model(call, credit):
    source = CLOSURES + edited(NETWORK, r"= layer\(x\)", f"= {call}")
    stub = "\ndef sin(self): raise NotImplementedError\nValue.sin = sin"
    assert score(source + stub, ["MLP"]) == pytest.approx(0.5 + (2 + credit) / 6, abs=1e-3)


def test_a_required_op_loses_credit_for_the_op_that_it_is_built_from():
    assert score(edited(CLOSURES, r"\+= n \*", "+= 2 * n *"), ["/"]) == pytest.approx(1 - 0.25 / 3, abs=1e-3)


def test_required_models_are_found_beside_a_class():
    assert review(module_of(CLOSURES + NETWORK).Value, ["mlp", "Neuron"]).models == ("Neuron", "MLP")
    assert review(module_of(CLOSURES).Value, ["MLP"]).mistakes[0].title.endswith("missing: MLP")


def test_a_required_model_that_we_cannot_make_has_no_score():
    source = CLOSURES + edited(NETWORK, r"nin, nouts\)", "nin, nouts, act, seed, rate)")
    assert (score(source), score(source, ["MLP"])) == (1, None)


@pytest.mark.parametrize(
    ("source", "advice", "mistake"),
    [
        (ONLY_NODES, "numbers", "numbers"),
        (
            edited(PAIRS, r"else Value\(other\)", "or isinstance(other, float) else Value(other)"),
            "numbers",
            "numbers",
        ),
        (edited(PAIRS, r"    def __r(add|mul)__.*\n", ""), "left", "reflected"),
    ],
    ids=["only nodes", "only ints", "no reflected"],
)
def test_plain_numbers_are_advice_unless_they_are_required(source, advice, mistake):
    report = review(module_of(source))
    assert report and report.score == 1 and report.advice[0].kind == advice
    report = review(module_of(source), ["numbers"])
    assert [finding.kind for finding in report.mistakes] == [mistake]
    assert report.score == pytest.approx(0.5 + 0.5 * 2 / 3, abs=1e-3)


def test_an_op_that_needs_a_plain_number_and_raises_is_a_mistake():
    report = review(module_of(edited(PAIRS, *NO_WRAPPING)))
    assert [(mistake.kind, mistake.ops) for mistake in report.mistakes] == [("raises", ("neg",))]
