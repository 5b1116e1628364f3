"""No right engine fails, whatever its layout, and a planted mistake is the only one that is named."""

# ruff: noqa: E501 (a planted mistake is one row)

import itertools
import runpy

import pytest

from autograd import review
from tests.checks.review.learners import CLOSURES, DESIGNS, NAMES, NETWORK, PAIRS, edited, module_of, renamed

EVERY = list(DESIGNS)
OWN_RULES, ONE_RULE = ["closures", "switch"], ["pairs", "tape", "functions"]
SORTED, METHODS = ["closures", "pairs", "switch", "functions"], ["closures", "pairs", "tape", "switch"]
BACKWARD, SIMPLE = ["backward"], ["+", "*", "**", "exp", "tanh"]
CHAIN = r"child.grad \+= local \* node.grad"
SEED = r"( +)self.grad = 1.0\n"
PASS = r"        order, seen = (?s:.*)"
PUSH = "        for child, local in self._prev:\n            child.grad += local * self.grad\n"
UNARY = r"self.grad \+= (n \*.*|other.data \* self.*|math.*|\(1.*) \* out.grad"

# The designs to plant it in, the edit, and the kind and place that must be reported.
MISTAKES = {
    "NameError in a root": (EVERY, [r"self.data\*\*n", "self.data**n if n != 0.5 else sqrt(self.data)"], "raises", ["**"]),
    "wrong tanh": (EVERY, [r"1 - t \* t", "1 - t"], "local", ["tanh"]),
    "wrong Tanh": (EVERY, [r"1 - t \* t", "1 - t", "def tanh", "def Tanh"], "local", ["Tanh"]),
    "tanh raises": (EVERY, [r"math.tanh\(self.data\)", "math.tanh(self)"], "raises", ["tanh"]),
    "tanh needs 1 - a": (METHODS, [r"def tanh\(self\):", "def tanh(self): return 1 - 2 * ((2 * self).exp() + 1) ** -1\n    def old(self):"], "raises", ["tanh"]),
    "no .data": (OWN_RULES, [r"\+= other.data \* out", "+= other * out"], "node", ["*"]),
    "no .data in a local": (ONE_RULE, [r"\(self, other.data\)", "(self, other)"], "node", ["*"]),
    "keeps seen": (SORTED, [r"backward\(self\)", "backward(self, seen=set())", r"order, seen = \[\], set\(\)", "order = []"], "state", []),
    "keeps ids": (SORTED, [r"backward\(self\)", "backward(self, seen=set())", r"order, seen = \[\], set\(\)", "order = []", "node not in", "id(node) not in", r"add\(node\)", "add(id(node))"], "state", []),
    "keeps a flag": (SORTED, ["node not in seen", "not hasattr(node, 'seen')", r"seen.add\(node\)", "node.seen = True"], "state", []),
    "no seed": (EVERY, [SEED, ""], "root", []),
    "starts at 1": (OWN_RULES, ["data, 0.0", "data, 1.0"], "start", []),
    "not reversed": (SORTED, [r"reversed\(order\)", "order"], "direction", []),
    "recursion after": (["pairs"], [PASS, f"        self.grad = 1.0\n{PUSH}            child.backward()\n"], "reseeded", BACKWARD),
    "recursion before": (["pairs"], [PASS, "        self.grad = 1.0\n" + PUSH.replace(":\n", ":\n            child.backward()\n")], "reseeded", BACKWARD),
    "recursion into ops": (["pairs"], [PASS, f"        self.grad = 1.0\n{PUSH}            if child._prev: child.backward()\n"], "reseeded", BACKWARD),
    "recursion by rules": (["closures"], [PASS, "        self.grad = 1.0\n        self._backward()\n        for x in self._prev: x.backward()\n"], "reseeded", BACKWARD),
    "-= in backward": (ONE_RULE, [CHAIN, "child.grad -= local * node.grad"], "minus", BACKWARD),
    "grad + local": (ONE_RULE, [CHAIN, "child.grad += local + node.grad"], "plus", BACKWARD),
    "no local": (ONE_RULE, [CHAIN, "child.grad += node.grad"], "unscaled", BACKWARD),
    "no upstream": (ONE_RULE, [CHAIN, "child.grad += local"], "upstream", BACKWARD),
    "self's grad": (ONE_RULE, [CHAIN, "child.grad += local * self.grad"], "upstream", BACKWARD),
    "node's data": (ONE_RULE, [CHAIN, "child.grad += local * node.data"], "number", BACKWARD),
    "= in backward": (ONE_RULE, [CHAIN, "child.grad = local * node.grad"], "overwrite", BACKWARD),
    "*= in backward": (ONE_RULE, [CHAIN, "child.grad *= local * node.grad"], "direction", []),
    "wrong way round": (ONE_RULE, [CHAIN, "node.grad += local * child.grad"], "direction", []),
    "self's edges": (["pairs", "functions"], ["local in node._prev", "local in self._prev"], "backward", BACKWARD),
    "self's edges in the sort": (["pairs", "functions"], ["_ in node._prev", "_ in self._prev"], "direction", []),
    "self's rule": (["closures"], [r"node._backward\(\)", "self._backward()"], "backward", BACKWARD),
    "zeroes each node": (SORTED, [r"( +)for node in reversed\(order\):\n", r"\g<0>\1    node.grad = 0.0\n"], "zeroed", BACKWARD),
    "zeroes each input": (ONE_RULE, [CHAIN, r"child.grad = 0; \g<0>"], "overwrite", BACKWARD),
    "zeroes the inputs": (["closures"], [r"node._backward\(\)", r"[setattr(x, 'grad', 0) for x in node._prev]; \g<0>"], "zeroed", BACKWARD),
    "rule on self": (["closures"], ["out._backward =", "self._backward ="], "misplaced", SIMPLE),
    "rule on self in *": (["closures"], ["out(._backward = rule  # mul)", r"self\1"], "misplaced", ["*"]),
    "rule on self in exp": (["closures"], ["out(._backward = rule  # exp)", r"self\1"], "misplaced", ["exp"]),
    "rule called": (["closures"], ["= rule  # (pow|exp|tanh)", "= rule()"], "raises", SIMPLE[2:]),
    "one rule not stored": (["closures"], ["out._backward = rule  # tanh", "pass"], "nothing", ["tanh"]),
    "no rule for *": (["closures"], ["out._backward = rule  # mul", "pass"], "nothing", ["*"]),
    "no rule for +": (["closures"], ["out._backward = rule  # add", "pass"], "nothing", ["+"]),
    "abs of upstream": (OWN_RULES, [r"(1 - t \* t\) \*) out.grad", r"\1 abs(out.grad)"], "negative", ["tanh"]),
    "abs in backward": (ONE_RULE, [CHAIN, "child.grad += local * abs(node.grad)"], "negative", BACKWARD),
    "upstream cut at 0": (OWN_RULES, [r"(exp\(self.data\) \*) out.grad", r"\1 max(0, out.grad)"], "negative", ["exp"]),
    "rule not stored": (["closures"], ["out._backward = rule  # (pow|exp|tanh)", "pass"], "nothing", SIMPLE[2:]),
    "no return": (["closures"], ["# (exp|tanh)\n.*", ""], "raises", SIMPLE[3:]),
    "-= in every op": (OWN_RULES, [r"\.grad \+=", ".grad -="], "minus", SIMPLE),
    "= in every op": (OWN_RULES, [r"\.grad \+=", ".grad ="], "overwrite", SIMPLE),
    "+ in four ops": (OWN_RULES, [r"(?<!1.0) \* out.grad", " + out.grad"], "plus", SIMPLE[1:]),
    "out.data in three ops": (OWN_RULES, [UNARY, r"self.grad += \1 * out.data"], "number", SIMPLE[2:]),
    "no upstream in three ops": (OWN_RULES, [UNARY, r"self.grad += \1"], "upstream", SIMPLE[2:]),
    "no upstream in *": (OWN_RULES, [r"(\+= \w+.data) \* out.grad", r"\1"], "upstream", ["*"]),
    "= in +": (OWN_RULES, [r"\+= 1.0", "= 1.0"], "overwrite", ["+"]),
    "+ forgets an input": (["closures"], [r'\(self, other\), "\+"', '(self,), "+"'], "inputs", ["+"]),
    "* forgets its inputs": (["closures"], [r'\(self, other\), "\*"', '(), "*"'], "inputs", ["*"]),
    "one input of two": (OWN_RULES, [r"other.grad \+= .*", "pass"], "half", ["+", "*"]),
    "listed for each input": (SORTED, ["order.append", r"    \g<0>"], "twice", []),
    "one-line loop": (SORTED, [r"visit\(self\)", "while True: pass"], "hangs", BACKWARD),
    "behind a decorator": (["closures"], [r"\+= other.data", "+= self.data", "class Value", r"def wrap(f): return lambda x, y: f(x, y)\n\g<0>", "    def __(add|mul|sub|truediv)__", r"    @wrap\n\g<0>"], "local", ["*"]),
    "+= changes the node": (EVERY, ["    def __neg__", r"    def __iadd__(self, x): self.data += x.data; return self\n\g<0>"], "in_place", ["__iadd__"]),
    "divides by zero": (["closures"], [r"n \* self.data \*\* \(n - 1\)", "n * out.data / self.data"], "raises", ["**"]),
}  # fmt: skip


def found(report):
    return [(mistake.kind, list(mistake.ops)) for mistake in report.mistakes]


def told(names):
    """Return the options that tell review these names, where they are not usual ones."""
    unusual = {"derivative", "ableitung", "differentiate", "rueckwaerts"}
    return {option: name for option, name in names.items() if name in unusual}


def engine_in(module, names):
    return getattr(module, names.get("Value", "Value"))


@pytest.mark.parametrize("names", NAMES, ids=lambda names: names.get("data", "data"))
@pytest.mark.parametrize("design", DESIGNS)
def test_a_right_engine_passes_whatever_it_calls_things(design, names):
    report = review(module_of(renamed(DESIGNS[design], names)), require=["tanh", "exp", "/"], **told(names))
    assert report and report.score == 1, report
    first, *advice = str(report).splitlines()
    assert "passes" in first and len(advice) == len(report.advice)
    assert (report.advice[0].kind, report.advice[0].ops) == ("left", ("__rsub__", "__rtruediv__"))


PLANTED = [(name, design) for name, (designs, *_) in MISTAKES.items() for design in designs]


@pytest.mark.parametrize(
    ("case", "names"), list(zip(PLANTED, itertools.cycle(NAMES[:3]))), ids=lambda x: str(x)[:40]
)
def test_a_planted_mistake_is_named_once_and_in_its_place(case, names):
    _, edits, kind, place = MISTAKES[case[0]]
    report = review(
        engine_in(module_of(renamed(edited(DESIGNS[case[1]], *edits), names)), names), **told(names)
    )
    assert found(report) == [(kind, place)], str(report)
    assert 0 < report.score < 1


def test_the_line_that_stores_the_rule_on_an_input_is_shown(tmp_path):
    (path := tmp_path / "mine.py").write_text(edited(CLOSURES, *MISTAKES["rule on self in exp"][1]))
    report = review(runpy.run_path(str(path))["Value"])
    assert "self._backward = rule  # exp" in report.mistakes[0].actual


def test_two_wrong_formulas_are_two_mistakes_and_score_less_than_one():
    one = edited(PAIRS, r"1 - t \* t", "1 - t")
    two = edited(one, r"\(self, math.exp\(self.data\)\)", "(self, self.data)")
    first, second = review(module_of(one)), review(module_of(two))
    assert found(second) == [("local", ["exp"]), ("local", ["tanh"])]
    assert (first.score, second.score) == pytest.approx((1 - 1 / 32, 1 - 2 / 32), abs=1e-3)


def test_a_wrong_gradient_does_not_hide_a_wrong_number():
    backwards = "    def __neg__", r"    def __rtruediv__(self, x): return self / x\n\g<0>"
    no_set = edited(CLOSURES, "node not in seen", "True", *backwards)
    assert found(review(module_of(no_set))) == [("twice", []), ("reversed", ["__rtruediv__"])]
    overwrites = edited(CLOSURES, r"\+= n \*", "= n *", *backwards)
    assert found(review(module_of(overwrites))) == [("reversed", ["__rtruediv__"]), ("overwrite", ["**"])]


def test_an_engine_that_must_be_asked_for_gradients_is_asked():
    asks = edited(
        PAIRS,
        r"edges=\(\)\):",
        "edges=(), requires_grad=False):\n        self.requires_grad = requires_grad or any(x.requires_grad for x, _ in edges)",
        CHAIN,
        r"if child.requires_grad: \g<0>",
    )
    module = module_of(asks)
    assert review(module)
    (mistake,) = review(module_of(edited(asks, r"1 - t \* t", "1 - t"))).mistakes
    assert mistake.ops == ("tanh",) and mistake.code.startswith("a = Value(0.5, requires_grad=True)")

    # The -target in this loss is made of constants alone, and rightly has no gradient.
    w, target = module.Value(0.7, requires_grad=True), module.Value(1.9)
    (loss := (w - target).tanh()).backward()
    assert review(loss)


@pytest.mark.parametrize(("slope", "mistakes"), [("math.cos", []), ("math.sin", [("local", ["Sin"])])])
def test_an_op_may_be_a_subclass(slope, mistakes):
    sine = (
        f"class Sin(Value):\n  def __init__(y, x): super().__init__(math.sin(x.data), [(x, {slope}(x.data))])"
    )
    report = review(module_of(f"{PAIRS}\n{sine}"), require=["sin"])
    assert found(report) == mistakes


def test_a_right_operator_in_place_passes():
    assert review(module_of(f"{PAIRS}\nValue.__iadd__ = Value.__add__"))


@pytest.mark.parametrize(
    "helper",
    [
        "def sigmoid(x): return 1 / (1 + math.exp(-x))",
        "def log(message): print(message)",
        "def step(parameters):\n    for p in parameters: p.data -= p.grad",
        "class Dual:\n    def __init__(self, x, dx): self.x = x\ndef sin(d): return Dual(math.sin(d.x), d.data)",
        "class ReLU(Value): pass",
        "Value.step = lambda self, rate=0.1: None",
    ],
)
def test_a_helper_with_an_ops_name_is_not_blamed(helper):
    report = review(module_of(f"{PAIRS}\n{helper}"))
    assert report and len(report.ops) == 8, report


def test_a_rule_may_close_over_a_variable_that_is_never_set():
    edits = (
        "        def rule",
        r"        if False: note = 1\n\g<0>",
        r"rule\(\):",
        "rule():\n            if False: note",
    )
    assert review(module_of(edited(CLOSURES, *edits) + NETWORK))


def test_a_pass_in_no_fixed_order_blames_no_op():
    shuffled = edited(
        CLOSURES,
        r"reversed\(order\)",
        "rng.sample(order, len(order))",
        "import math",
        "import math, random\nrng = random.Random(0)",
    )
    assert found(review(module_of(shuffled))) == [("chance", BACKWARD)]


def test_a_function_that_only_mentions_backward_is_not_called():
    module = module_of(edited(PAIRS, SEED, "") + "calls = []\ndef show_backward(x): calls.append(x)")
    assert found(review(module)) == [("root", [])] and module.calls == []


def test_a_required_op_must_be_there():
    report = review(module_of(PAIRS), require="Tanh, ReLU,log")
    assert (found(report), report.score) == ([("missing", ["relu", "log"])], 0.5 + 0.5 * 3 / 5)
    with pytest.raises(ValueError, match="knows no op 'tahn'"):
        review(module_of(PAIRS), require=["tahn"])


def test_a_module_with_no_engine_scores_nothing():
    report = review(module_of("from fractions import Fraction\nfrom autograd import Value"))
    assert (found(report), report.score) == ([("borrowed", [])], 0)


@pytest.mark.parametrize("design", METHODS)
def test_right_models_pass(design):
    report = review(module_of(DESIGNS[design] + NETWORK))
    assert report and report.models == ("Neuron", "Layer", "MLP"), report


@pytest.mark.parametrize(
    "edits",
    [
        [r"self, nin, nouts\):", "self, sizes, activation='tanh'):\n        nin, *nouts = sizes"],
        [r"self, nin, nout\)", "self, nout, nin)", r"Layer\(i, j\)", "Layer(j, i)"],
        [
            r"\.tanh\(\)",
            ".relu()",
            "import random",
            r"\g<0>\nValue.relu = lambda x: x * 1 if x.data > 0 else Value(0)",
        ],
        ["__call__", "forward", r"(neuron|layer)\(x\)", r"\1.forward(x)"],
    ],
)
def test_models_of_other_shapes_pass(edits):
    report = review(module_of(CLOSURES + edited(NETWORK, *edits)))
    assert report and len(report.models) == 3, report


@pytest.mark.parametrize(
    ("edits", "kind", "model"),
    [
        ([r"\) for _ in range\(nin\)\]", ")] * nin"], "repeated", "Neuron"),
        ([r" for _ in range\(nout\)\]", "] * nout"], "repeated", "Layer"),
        ([r"self.w \+ \[self.b\]", "self.w"], "parameters", "Neuron"),
        ([r"self.w \+ \[self.b\]", "[self.w, self.b]"], "parameters", "Neuron"),
        ([r"return self.w \+ \[self.b\]", "return self.w + self.w + [self.b]"], "parameters", "Neuron"),
        (["in self.layers for", "in self.layers[1:] for"], "parameters", "MLP"),
        ([r", self.b\).tanh", ").tanh"], "unused", "Neuron"),
        ([r"x = layer\(x\)\n        return x", "y = layer(x)\n        return y"], "unused", "MLP"),
        ([r"p in self.parameters\(\):", "p in self.parameters()[:-1]:"], "zero_grad", "Neuron"),
        (["import random", ""], "raises", "Neuron"),
        (["p.grad = 0.0", "p.grad == 0.0"], "zero_grad", "Neuron"),
        ([r"self.b\).tanh", "self.b).relu"], "raises", "Neuron"),
    ],
)
def test_a_mistake_in_a_model_is_named_once(edits, kind, model):
    report = review(module_of(CLOSURES + edited(NETWORK, *edits)))
    assert found(report) == [(kind, [model])], str(report)


def test_a_relu_that_also_cuts_off_the_upstream_gradient_is_caught():
    relu = """
def relu(self):
    out = Value(max(0.0, self.data), (self,), "relu")
    def rule():
        self.grad += (out.data > 0) * max(0, out.grad)
    out._backward = rule
    return out
Value.relu = relu
"""
    assert found(review(module_of(CLOSURES + relu))) == [("negative", ["relu"])]
