"""What each node is called, and which nodes make a network's units. Every view takes its names from here.

Start with naming.py, which gives each node its name. It draws on the rest, which read best in this order:

- variables.py finds the caller's variables.
- units.py finds a network's units, with written_networks.py for a network that does not use `nn`.
- mathematics.py reads a label that is written in LaTeX.
- symbols.py has the notations, which give a weight a name such as w₁₂⁽¹⁾.
- edges.py tells apart the edges that join the same two nodes.
"""
