"""`explain`: one gradient, written out as the chain rule. Every file reads a `Record` of the backward pass.

Start with `explanation.py`, which has `explain` itself. It gives one of three answers.

A sum over paths:
    `paths.py` counts the paths and finds the largest. `reasons.py` says why a gradient is 0, tiny or NaN.
A closed form, with SymPy:
    `symbolic.py` runs the ops' rules on symbols, `algebra.py` keeps the result factored, and `formula.py`
    prints it.
A layer's matrix form, with NumPy:
    `matrix_form.py` writes ∂loss/∂W = δxᵀ. `layer_uses.py` finds the layer in the graph, `error_signals.py`
    works out its δ, and `matrices.py` prints the equations.
"""
