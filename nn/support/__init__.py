"""What a reader of the layers and losses can skip: checks on arguments, and conveniences.

- `arguments` and `activation_names` check what the layers, losses and optimisers are given.
- `bases` has the base classes of Neuron, Layer and MLP.
- `search` finds a model's parameters, and `strays` the weights that it uses but does not hold.
- `logits` tells probabilities from logits, for the cross-entropies.
- `modes` turns dropout off while a model is evaluated.
- `plot_parts` draws the pieces of `nn.plots`.
"""
