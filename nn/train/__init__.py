"""Running a model over many rows: `fit` and `predict`. Read the files in this order.

- `fitting` has `fit`, and its reasons to stop.
- `setup` checks `fit`'s arguments and makes a `Problem` of them.
- `trainer` runs a Problem's epochs, and undoes them if they diverge.
- `epochs` has the two ways to run an epoch: on the engine ("eagerly"), or compiled.
- `inference` has `predict`, `classify` and `accuracy`.
- `model_calls` calls and traces a model for all of those, and `program_cache` keeps what was compiled.
- `diagnosis` says why a model does not learn.
"""
