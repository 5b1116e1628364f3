"""What the lectures do by hand. Each file stands alone, and builds on nn/layers.py.

`constructions` works out weights for gates and curves, `perceptron` has the perceptron rule, `signals` shows
each unit's z, a and δ, and `homework_sheets` makes a worksheet on a small network.
"""
