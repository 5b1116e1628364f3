"""Write docs/api.md from the docstrings: python docs/make_api.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import autograd
import nn
from autograd.checks.gradcheck.gradients import GradientReport
from autograd.checks.review.reviewer import Review
from autograd.compiler.function import Compiled
from autograd.ops import Op
from autograd.views.draw.drawing import Picture
from autograd.views.explain.explanation import Explanation
from autograd.views.explain.formula import Formula
from autograd.views.explain.matrix_form import MatrixForm
from autograd.views.sheets.marks import Marks
from autograd.views.sheets.worksheet import Key, Worksheet
from nn.lessons.signals import Signals
from nn.train.diagnosis.causes import Cause, Diagnosis
from nn.widget.notebook_widget import Playground

INTRO = """\
# API reference

Every public name, with its docstring. `python docs/make_api.py` writes this page.
"""
OPS = """\
### Ops

Each returns a node if any argument is a Value, and otherwise a float. All but `where` are also methods
of `Value`. [Values and ops](engine.md#the-ops) has their kinks and edge cases.
"""
#: Classes that a user gets back and does not import. Each is shown after the function that returns it.
RETURNED = {
    "draw": [Picture],
    "explain": [Explanation, Formula, MatrixForm],
    "gradcheck": [GradientReport],
    "jit": [Compiled],
    "playground": [Playground],
    "review": [Review],
    "worksheet": [Worksheet, Key, Marks],
    "diagnose": [Diagnosis, Cause],
    "signals": [Signals],
}


def page():
    parts = [INTRO]
    for module in autograd, nn, nn.datasets, nn.plots:
        things = public(module)
        ops = {name: thing for name, thing in things.items() if isinstance(thing, Op)}
        named = [name for name in things if name not in ops and not inspect.ismodule(things[name])]
        parts += [f"## `{module.__name__}`\n", prose(module)]
        parts.append(" · ".join(f"[{name}](#{anchor(module, name)})" for name in named) + "\n")
        if ops:
            parts += [OPS, ", ".join(f"`{name}({operands(op)})`" for name, op in ops.items()) + "\n"]
        for name in named:
            parts += [f"### `{module.__name__}.{name}`\n", *entry(name, things[name])]
            for returned in RETURNED.get(name, []):
                parts += [f"#### `{returned.__name__}`\n", prose(returned), members(returned)]
    return "\n".join(filter(None, parts))


def public(module):
    """Return its names in alphabetical order: `__all__`, or else the functions that it defines."""
    own = [name for name, x in vars(module).items() if getattr(x, "__module__", None) == module.__name__]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    names = [*names, "abs"] if module is autograd else names
    return {name: getattr(module, name) for name in sorted(names, key=str.lower)}


def anchor(module, name):
    return (module.__name__.replace(".", "") + name).lower()


def operands(op):
    """Return the names of an op's inputs, as its last derivative spells them."""
    names = list(inspect.signature(op.partials[-1]).parameters)[:-1]
    return ", ".join(names or ["x"])


def entry(name, thing):
    is_class = isinstance(thing, type)
    if not (is_class and issubclass(thing, Exception)):
        yield f"```py\n{signature(name, thing)}\n```\n"
    yield prose(thing)
    if is_class:
        yield members(thing)


def signature(name, function):
    """Return a call with its defaults and without its types, on as many lines as it needs."""
    parameters = inspect.signature(function).parameters.values()
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    text = name + re.sub(r"^\(self(, )?", "(", str(bare))
    return re.sub(r"(.{1,96}(?:,|$)) ?", r"\1\n    ", text).rstrip()


def prose(thing):
    """Return a docstring as Markdown. Its examples run as doctests where they stand."""
    if not thing.__doc__:
        raise ValueError(f"{thing!r} is public, so it needs a docstring.")
    paragraphs = [p.replace("<BLANKLINE>", "") for p in inspect.cleandoc(thing.__doc__).split("\n\n")]
    fences = ["pycon" if p.startswith(">>>") else "text" if p.startswith("  ") else "" for p in paragraphs]
    shown = (f"```{fence}\n{p}\n```\n" if fence else escape(p) + "\n" for fence, p in zip(fences, paragraphs))
    return "\n".join(shown)


def escape(text):
    """Keep what is outside backticks from being read as emphasis or a tag."""
    return re.sub(r"`[^`]*`|[*<]", lambda m: m[0] if m[0][0] == "`" else "\\" + m[0], text)


def members(cls):
    """Return a list of the documented methods and properties that it has from our classes."""
    lines = {}
    for base in cls.__mro__:
        if base.__module__.partition(".")[0] not in ("autograd", "nn"):
            continue
        if base is nn.Module and cls is not base:
            lines["Module"] = "- Those of every [`Module`](#nnmodule).\n"
            continue
        for name, member in vars(base).items():
            is_method = inspect.isfunction(member)
            if (
                (is_method or isinstance(member, property | cached_property))
                and name[0] != "_"
                and member.__doc__
            ):
                words = " ".join(member.__doc__.partition(">>>")[0].split())
                call = signature(name, member) if is_method else name
                lines.setdefault(name, f"- `.{call}`: {escape(words)}\n")
    return "".join(lines.values())


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), "utf-8", newline="\n")
