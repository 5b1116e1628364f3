"""The names that learners give to the rows of the table."""

from __future__ import annotations

from autograd import ops

_SYNONYMS = {
    **{"add": "+", "plus": "+", "sub": "-", "subtract": "-", "minus": "-", "−": "-", "negative": "neg"},
    **{"mul": "*", "mult": "*", "multiply": "*", "times": "*", "×": "*", "·": "*", "sum": "total"},
    **{"div": "/", "truediv": "/", "divide": "/", "÷": "/", "pow": "**", "power": "**", "^": "**"},
    **{"ln": "log", "logistic": "sigmoid", "σ": "sigmoid", "swish": "silu", "√": "sqrt"},
    **{"max": "maximum", "min": "minimum", "arcsin": "asin", "arccos": "acos", "arctan": "atan"},
}


def plain(name: str) -> str:
    """Return a name without what differs from one writer to the next: LeakyReLU is leaky_relu."""
    return name.lower().replace("_", "")


#: Each row, by its plain names.
ROWS = {plain(name): row for name, row in ops.TABLE.items()}
ROWS |= {word: ops.TABLE[name] for word, name in _SYNONYMS.items()}
