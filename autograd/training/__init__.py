"""The arithmetic of training that `nn` runs on the engine and the kernels run compiled."""
