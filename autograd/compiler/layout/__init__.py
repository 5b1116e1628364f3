"""From the scheduled steps of passes/ to a program for runtime/, with an address for every number.

There are two kinds of program. Read in this order:

1. scalar.py: a function of one point, for `jit`. listing.py prints it.
2. stretches.py: putting like work side by side, so that one example can fill vectors.
3. lanes.py: a function of many examples, for `fit` and `predict`.
4. placement.py, products.py and costs.py: its weights' addresses, its matrix steps, and its sizes.
"""
