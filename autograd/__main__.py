"""Differentiate a formula at a point, and show how."""

from __future__ import annotations

import argparse
import re
import sys
import textwrap
from collections.abc import Sequence
from typing import NoReturn

from autograd import Stepper, Value, debug, draw, explain, topological_order
from autograd.system.processes import write_utf8
from autograd.views.text.named_steps import named_root
from autograd.views.text.parsing import FUNCTIONS, NAME, as_typed, parse

_EPILOG = f"""\
examples:
  python -m autograd "sigmoid(w*x + b)" w=0.5 x=2 b=-1 --explain w
  python -m autograd "z = w*x + b; a = sigmoid(z); E = (a - y)^2" w=0.5 x=2 b=-1 y=1

A formula has numbers, variables, pi, e, + - * / ^, brackets and these functions:
{textwrap.fill(" ".join(sorted(FUNCTIONS)), 80, initial_indent="  ", subsequent_indent="  ")}
log and ln are both the natural logarithm. Angles are in radians."""


class _Arguments(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Leave with one line, where argparse would print the usage too."""
        self.exit(2, f"error: {message}\n")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _Arguments(
        prog="python -m autograd",
        description=__doc__,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("formula", help="in quotes")
    parser.add_argument("values", nargs="*", default=[], metavar="NAME=VALUE", help="such as x=2 or t=pi/4")
    parser.add_argument("--svg", nargs="?", const="formula.svg", metavar="FILE", help="draw the graph")
    parser.add_argument("--html", nargs="?", const="formula.html", metavar="FILE", help="save the stepper")
    parser.add_argument("--step", action="store_true", help="step through the backward pass at a prompt")
    parser.add_argument(
        "--explain", action="append", default=[], metavar="NAME", help="write a gradient as the chain rule"
    )
    words = sys.argv[1:] if arguments is None else arguments
    options = parser.parse_intermixed_args(_for_argparse(words) or ["-h"])
    try:
        _run(options)
    except (ValueError, FloatingPointError, OSError, RuntimeError) as error:
        parser.error(str(error))


def _for_argparse(given: Sequence[str]) -> list[str]:
    """Rewrite the two kinds of word that argparse would misread."""
    words = list(given)
    for i, word in enumerate(words[:-1]):
        if word in ("--svg", "--html"):
            # In `--svg x=3`, x=3 is a value and not the file. So is `x = 3`, which is several words.
            suffix = "." + word.removeprefix("--")
            is_value = re.match(rf"\s*{NAME}\s*=", " ".join(words[i + 1 : i + 3]))
            if is_value and not words[i + 1].lower().endswith(suffix):
                words[i] = f"{word}=formula{suffix}"
    # A space in front keeps argparse from taking the formula -x^2 for an option.
    starts_with_minus = re.compile(r"-(?!h$|-$|-[a-z][-a-z]+(=|$))")  # but is not -h, -- or --option
    return [f" {word}" if starts_with_minus.match(word) else word for word in words]


def _run(options: argparse.Namespace) -> None:
    if re.fullmatch(rf"({NAME})=[-+.\d]+", options.formula):
        raise ValueError('The formula comes first, and then the values, as in "x^2" x=3.')
    variables = _variables(options.values)
    root = named_root(options.formula, variables)
    explanations = [explain(root, variables.get(as_typed(name), name)) for name in options.explain]

    # Adding 0.0 prints −0.0 as 0.
    print(f"{root.label} = {root.data + 0.0:.10g}")
    failure = None
    try:
        root.backward()
        order = topological_order(root)
        used = set(order)
        # A step that is only a number, such as w = 0.5, is a variable too.
        given_as_steps = {x.label: x for x in order if x.op is None and x.label and x is not root}
        for name, x in (variables | given_as_steps).items():
            remark = "" if x in used else f"  ({root.label} is not computed from {name})"
            print(f"∂{root.label}/∂{name} = {x.grad + 0.0:.10g}{remark}")
    except FloatingPointError as error:
        failure = error  # It is raised after the views below, which show where the NaN comes from.

    for explanation in explanations:
        print(f"\n{explanation}\n")
        try:
            print(repr(explanation.formula()))
        except (ModuleNotFoundError, ValueError) as error:
            print(error)
    if options.svg:
        print(f"The graph is in {draw(root).save(options.svg).resolve()}")
    if options.html:
        print(f"The stepper is in {Stepper(root).save(options.html).resolve()}")
    if options.step:
        print()
        debug(root)
    if failure:
        raise failure


def _variables(words: Sequence[str]) -> dict[str, Value]:
    """Read x=2 y=3, with or without commas between them and spaces around the signs."""
    variables: dict[str, Value] = {}
    # Join the words with \0, which no word from a shell holds, and close the gaps around each =.
    text = re.sub(r"[\s\0]*=[\s\0]*", "=", "\0".join(words))
    # A pair ends with its word, or where the next name= begins.
    pairs = [part.strip(" ,;") for part in re.split(r"\0|[\s,;](?=\w+=)", text)]
    for pair in filter(None, pairs):
        name, _, number = pair.partition("=")
        if not number or not re.fullmatch(NAME, name):
            raise ValueError(
                f"Expected a value such as x=2, but got {pair!r:.60}. If it is part of the formula, "
                "put the formula in quotes."
            )
        name = as_typed(name)
        if name in variables:
            raise ValueError(f"{name} is given twice.")
        try:
            variables[name] = Value(float(parse(number, {})), name)
        except ValueError:
            raise ValueError(
                f"{name} must be a number such as 2, -0.5 or pi/4, but got {number!r:.60}. "
                'Named steps go inside one pair of quotes, as in "z = w*x; a = tanh(z)".'
            ) from None
    return variables


if __name__ == "__main__":
    write_utf8()
    main()
