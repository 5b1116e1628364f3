"""`grad` and its kin, which differentiate a function, and the nested arguments that they take.

Read transforms.py first: it runs the function and makes the passes. It uses shapes.py to take arguments
and results apart, and graph_derivatives.py when the derivative must itself be a graph.
"""
