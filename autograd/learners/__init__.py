"""Reading and checking the graph of an engine that a student wrote. In these files, "their" is the student's.

Read them in the order in which the data flows:

- nodes.py finds where their nodes keep a number, a gradient, the inputs and the op.
- identifying.py finds which of our ops made each node.
- mirror.py copies their graph as our Values, so that every view can show it.
- audit.py compares their gradients with the true ones.
"""
