"""Working on whole graphs and on many Values at once, for the compiler, the views and `nn`.

- traversal.py walks a graph, and runs a backward pass that leaves the user's gradients alone.
- bulk.py reads and writes the numbers of many Values.
- holders.py finds the Values in a model.
- module_calls.py and model_plans.py are what `nn` tells the views about a model.
"""
