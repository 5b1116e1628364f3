"""From a traced graph to scheduled steps, which layout/ and arrays/ turn into programs.

A node is a whole number here, and a pass works on NumPy arrays with an entry for each node, term or edge,
because a Python loop over a large network would take longer than training it. Read in this order:

1. graph.py: the trace as arrays, with its local derivatives as more nodes.
2. sums.py: adds and multiplies as sums of products.
3. matrices.py: the sums that make up a matrix product.
4. steps.py: the forward and backward passes, in the instructions of ../machine.py.
5. lookups.py: the steps of `pick`.
6. stacks.py: more matrix products, for training on one example at a time.
"""
