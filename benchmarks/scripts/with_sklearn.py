"""The same job as with_buthow.py, in scikit-learn."""

import sys

import numpy as np
from sklearn.neural_network import MLPClassifier

data, epochs = np.load(sys.argv[1]), int(sys.argv[2])
model = MLPClassifier([32], alpha=0, batch_size=32, learning_rate_init=0.01, max_iter=epochs, random_state=0)
model.fit(data["X"], data["y"])
print(model.score(data["held_X"], data["held_y"]))
