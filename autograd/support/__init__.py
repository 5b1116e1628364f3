"""What a Value or a row of the table needs besides calculus. A student can skip all of it.

Read floats.py (what counts as a number), then rows.py and base.py (the base classes of `Op` and `Value`).
The others each do one job for those, and can be read in any order:

- nodes.py: the parts of a Value that this folder uses, as a type.
- ancestry.py, steps.py and list_ops.py: a node's age, one edge of a backward pass, and ops on lists.
- undoing.py, nan_causes.py and figures.py: a backward pass that fails, and the error that explains it.
- copying.py and pickles.py: taking a graph apart for pickle or deepcopy, and making it again.
- numpy_names.py and micrograd_ops.py: running code that was written for NumPy or for micrograd.

engine.py imports this folder, so most of it cannot import `Value`. It knows a Value, or a symbol that stands
for one, by its method `_apply`.
"""
