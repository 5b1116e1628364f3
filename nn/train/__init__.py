"""Running a model over many rows: `fit` and `predict`."""
