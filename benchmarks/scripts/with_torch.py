"""The same job as with_buthow.py, in PyTorch."""

import sys

import numpy as np
import torch
from torch.optim.adam import adam  # The class would import torch._dynamo, which doubles the time.

data, epochs = {name: torch.from_numpy(a) for name, a in np.load(sys.argv[1]).items()}, int(sys.argv[2])
torch.manual_seed(0)
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10)).double()
weights = list(model.parameters())
means, squares = ([torch.zeros_like(w) for w in weights] for _ in range(2))
steps = [torch.zeros(()) for _ in weights]
settings = {"beta1": 0.9, "beta2": 0.999, "lr": 0.01, "eps": 1e-8, "weight_decay": 0.0}
for _ in range(epochs):
    for rows in torch.randperm(len(data["X"])).split(32):
        loss = torch.nn.functional.cross_entropy(model(data["X"][rows]), data["y"][rows])
        grads = list(torch.autograd.grad(loss, weights))
        with torch.no_grad():
            adam(
                weights,
                grads,
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                maximize=False,
                **settings,
            )
print((model(data["held_X"]).argmax(1) == data["held_y"]).double().mean().item())
