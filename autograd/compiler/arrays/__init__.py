"""Running a graph with NumPy, for wherever the kernels are missing, as they are in a browser.

It takes the place of layout/ and runtime/, and starts from the same passes. Read in this order:

1. forms.py: each op as a function of arrays.
2. steps.py: the kinds of step, each of which works on many nodes and examples at once.
3. program.py: which steps a graph needs, and in what order.
4. jobs.py: evaluating and training with such a program.
"""
