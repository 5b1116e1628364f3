"""Learn digits, given a .npz and a number of epochs, and print the share of held-out rows that are right."""

import sys

import numpy as np

import nn

data, epochs = np.load(sys.argv[1]), int(sys.argv[2])
model = nn.MLP(64, [32, 10], seed=0)
nn.fit(model, data["X"], data["y"], epochs=epochs, batch_size=32, seed=0, progress=False)
print(nn.accuracy(model, data["held_X"], data["held_y"]))
