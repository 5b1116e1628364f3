"""What a review can find, in words, and the report that holds it."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from typing import NamedTuple

from autograd.checks.review.trials import Trial, same

# Each kind of finding, with its title and its cause.
CAUSES = {
    "interface": (
        "The class cannot be tested yet",
        "The review makes a node from one number, and needs .data, .grad, .backward(), + and *. "
        "A new node holds its number, and its gradient starts at 0.",
    ),
    "raises": ("An exception is raised", "This program should run. The error says where it stopped."),
    "hangs": (
        "The program never finishes",
        "Look for a loop whose list never empties, or a node that is among its own inputs. "
        "The review stopped here.",
    ),
    "root": (
        "The root's gradient is not set to 1",
        "Every gradient is a multiple of the root's, and ∂y/∂y is 1. Set that in backward(), before "
        "any node passes its gradient on.",
    ),
    "direction": (
        "The gradient does not reach the leaves",
        "Most likely the nodes are visited in the wrong direction, so each passes on its gradient while "
        "that is still 0. Walk the topological order in reverse, from the root. If you do, check that "
        "every node records its inputs, and that its rule is stored and then called.",
    ),
    "order": (
        "The nodes are not in topological order",
        "A node that is used twice passed its gradient on before all of it had arrived. Sort the graph so "
        "that each node comes after all of its inputs, and walk that list in reverse.",
    ),
    "twice": (
        "A node is visited twice",
        "A node passed its gradient on more than once, so part of it was counted again. Give each "
        "node one turn: build a topological order, with a set of the nodes already visited, and walk it "
        "in reverse.",
    ),
    "identity": (
        "Nodes with equal numbers are taken for one node",
        "The visited set must tell nodes apart by identity. Remove __eq__ and __hash__, or store id(node).",
    ),
    "state": (
        "One backward pass leaves something behind for the next",
        "The first graph is right, and a new one on the same zeroed leaves is wrong, so training would be "
        "too. A default argument such as topo=[] or seen=set() is made once and shared by every call, as "
        "is a global or a class attribute. Make those anew inside backward().",
    ),
    "inputs": (
        "An input is not recorded",
        "The gradient reached the op's input and went no further. The result must list every input, or "
        "backward() never gives that input its turn.",
    ),
    "overwrite": (
        "A gradient is overwritten",
        "A value that is used twice affects y along both paths, and the two contributions add up. Only one "
        "was kept. Write += where you have =, and count an input twice if an op gets it twice.",
    ),
    "upstream": (
        "The upstream gradient is forgotten",
        "The input got the local derivative alone. The chain rule multiplies that by the gradient of the "
        "op's result: input.grad += local * out.grad.",
    ),
    "swapped": (
        "The operands' derivatives are swapped",
        "Each operand got the other's derivative. In the product a * b, for example, the derivative "
        "by a is b, and the derivative by b is a.",
    ),
    "sign": (
        "The sign is wrong",
        "What is subtracted or negated has a local derivative of −1, and what it is subtracted from has +1. "
        "Mind that __rsub__(self, other) means other − self.",
    ),
    "local": (
        "A local derivative is wrong",
        "The op's value is right, but the derivative that it passes to its input is not. Work it out again; "
        "if the gradient is always 0, check that the result records its inputs and its rule.",
    ),
    "value": ("An op computes the wrong number", "The forward pass is wrong, before any gradient is taken."),
    "numbers": (
        "A plain number is not accepted",
        "Wrap the other operand in a node first, if it is not one already.",
    ),
    "reflected": (
        "A reflected operator is missing",
        "With a plain number on the left, Python calls __radd__, __rsub__, __rmul__ or __rtruediv__ on the "
        "node. sum() needs __radd__ too, because it starts from 0.",
    ),
    "reversed": (
        "A reflected operator has its operands the wrong way round",
        "In a reflected operator self is the right operand: __rtruediv__(self, other) means other / self.",
    ),
    "gradient": (
        "A gradient is wrong in a larger graph",
        "Each op is right alone, so look at how its rule uses the gradient of its result, and at how "
        "backward() joins the rules.",
    ),
    # Advice
    "depth": (
        "A deep graph is too much",
        "Recursion stops at Python's limit, and the sum of a few thousand losses is that deep. Sort the "
        "graph with a loop and a list of your own.",
    ),
    "paths": (
        "The time grows with the number of paths",
        "The gradients are right, but each path is walked separately, and a network has exponentially "
        "many. In topological order each edge is walked once.",
    ),
    "again": (
        "A second backward pass goes wrong",
        "Two passes should give the leaves twice the gradient. Inner nodes that keep theirs from the first "
        "pass send it down again, so reset those at the start of backward().",
    ),
    "overflow": (
        "Large numbers overflow",
        "Python raises where PyTorch gives inf. Catch OverflowError, and write tanh, sigmoid and softplus "
        "so that they only take exp of a number that is not positive.",
    ),
}


class Finding(NamedTuple):
    """One mistake or weakness, with the smallest program that we found to show it."""

    kind: str  # a key of CAUSES
    code: str
    expected: str
    actual: str
    ops: tuple[str, ...] = ()

    @classmethod
    def of(cls, kind: str, trial: Trial, *ops: str) -> Finding:
        """Return the finding that a failed trial shows. Of its numbers, only the wrong ones are kept."""
        count = len(trial.names)
        wrong = [i for i, x in enumerate(trial.actual) if not same([x], [trial.expected[i]])] or range(count)
        expected, actual = (
            ", ".join(f"{trial.names[i]} = {numbers[i]:.6g}" for i in wrong)
            if numbers
            else trial.outcome.error
            for numbers in (trial.expected, trial.actual)
        )
        return cls(kind, trial.code, expected, actual, ops)

    @property
    def title(self) -> str:
        return CAUSES[self.kind][0] + (f", in {', '.join(self.ops)}" if self.ops else "")

    @property
    def cause(self) -> str:
        return CAUSES[self.kind][1]


@dataclass(frozen=True, repr=False)
class Review:
    """The result of `review`. It is true when there are no mistakes, whatever the advice."""

    name: str
    ops: tuple[str, ...]
    mistakes: tuple[Finding, ...]
    advice: tuple[Finding, ...] = ()

    def __bool__(self) -> bool:
        return not self.mistakes

    def __repr__(self) -> str:
        count = len(self.mistakes)
        verdict = (
            f"has {count} mistake{'s' * (count > 1)}. One can hide another, so review again after each fix."
        )
        ops = textwrap.fill(f"Ops found: {' '.join(self.ops) or 'none'}", 88)
        parts = [f"{self.name} {verdict if count else 'passes.'}\n{ops}"]
        for n, finding in enumerate(self.mistakes + self.advice, 1):
            heading = f"{n}. {finding.title}" if n <= count else f"Advice: {finding.title}"
            cause = textwrap.indent(textwrap.fill(finding.cause, 85), " " * 3)
            actual = finding.actual.replace("\n", "\n" + " " * 10)
            evidence = f"{finding.code}\n\nexpected: {finding.expected}\ngot:      {actual}"
            parts += [f"{heading}\n{cause}", textwrap.indent(evidence, " " * 7)]
        return "\n\n".join(parts)
