"""Writing a run as plain Python, which arrives at the same weights. It mirrors `experiment`."""

from __future__ import annotations

from collections.abc import Iterator

from nn.widget.experiment import Edit, Experiment, Fit, NewOptimizer
from nn.widget.settings import MOMENTUM
from nn.widget.training_data import OWN


def python_for_run(run: Experiment) -> str:
    """Return the code for everything since the last reset."""
    parts = _data(run), _model(run), _training(run), _report(run)
    body = "\n\n".join("\n".join(lines) for lines in parts)
    imports = []
    if run.settings.data == OWN:
        imports.append("zlib")
    if "np." in body:
        imports.append("numpy as np")
    imports.append("nn")
    return "".join(f"import {name}\n" for name in imports) + f"\n{body}\n"


def _data(run: Experiment) -> Iterator[str]:
    yield from run.source.code
    name = "rows"
    columns = run.offered[: run.source.rows.shape[1]]
    if run.features != columns:
        name = "inputs"
        if all(feature in columns for feature in run.features):
            yield f"inputs = rows[:, {[columns.index(feature) for feature in run.features]}]"
        else:
            yield f"inputs = np.column_stack([{', '.join(feature.code for feature in run.features)}])"
    if run.splits:
        options = f"test={run.settings.test!r}, seed={run.settings.data_seed}"
        parts = "train_rows, test_rows, train_labels, test_labels"  # X_train may be the user's own.
        yield f"{parts} = nn.datasets.split({name}, labels, {options})"
    else:
        yield f"train_rows, train_labels = {name}, labels"


def _model(run: Experiment) -> Iterator[str]:
    settings = run.settings
    width = len(run.features)
    if settings.scale:
        connections = [f"np.eye({width})"] + ["None"] * (len(run.sizes) - 1)
        yield f"connections = [{', '.join(connections)}]"
        options = f"{run.activations}, connections=connections"
    else:
        options = f"activation={settings.activation!r}, output={run.activations[-1]!r}"
    yield f"model = nn.MLP({width}, {run.sizes}, {options}, seed={settings.seed})"
    if run.source.classes and settings.data == OWN:
        yield f"model.classes_ = {run.source.classes!r}"
    columns = run.model.columns_
    if columns and all(type(name) in (str, int) for name in columns):
        yield f"model.columns_ = {columns!r}"
    if not settings.scale:
        return
    yield "# The first layer standardises the inputs, and is not trained."
    yield "spread = np.where(np.ptp(train_rows, axis=0) > 0, train_rows.std(axis=0), 1)"
    yield "model.layers[0].weights = np.diag(1 / spread)"
    yield "model.layers[0].biases = -train_rows.mean(axis=0) / spread"
    if not run.source.classes:
        yield "# Nor is the last, which restores the units of y."
        yield "heights = np.array(train_labels, dtype=float)"
        yield "size = float(heights.std()) if np.ptp(heights) else 1.0"
        yield "model.layers[-1].weights, model.layers[-1].biases = [[size]], [heights.mean()]"
        yield "loss = lambda output, target: nn.squared_error(output, target) / size**2"
    yield f"trained = [p for layer in model.layers[1:{run.trained.stop}] for p in layer.parameters()]"


def _training(run: Experiment) -> Iterator[str]:
    parameters = "trained" if run.settings.scale else "model.parameters()"
    lr = None
    for i, event in enumerate(run.log):
        match event:
            case NewOptimizer(kind):
                # It is made with the rate at which it is first used.
                lr = next((e.settings for e in run.log[i:] if isinstance(e, Fit)), run.settings).lr
                more = f", momentum={MOMENTUM}" if kind == "momentum" else ""
                yield f"optimizer = nn.{'Adam' if kind == 'adam' else 'SGD'}({parameters}, lr={lr!r}{more})"
            case Edit(numbers):
                yield from _edits(run, numbers)
            case Fit(settings, epochs):
                if settings.lr != lr:
                    lr = settings.lr
                    yield f"optimizer.lr = {lr!r}"
                options = {"epochs": epochs, "batch_size": settings.batch_size, "seed": settings.seed}
                penalties = {name: size for name, size in [("l1", settings.l1), ("l2", settings.l2)] if size}
                listed = ", ".join(f"{name}={given!r}" for name, given in (options | penalties).items())
                loss = "loss=loss, " if settings.scale and not run.source.classes else ""
                yield f"nn.fit(model, train_rows, train_labels, {loss}optimizer=optimizer, {listed})"


def _edits(run: Experiment, numbers: dict[int, float]) -> Iterator[str]:
    names = [
        f"model.layers[{k}].neurons[{j}].{name}"
        for k, layer in enumerate(run.model.layers)
        for j, neuron in enumerate(layer.neurons)
        for name in [*(f"w[{i}]" for i in range(len(neuron.w))), "b"]
    ]
    for i, number in numbers.items():
        yield f"{names[i]}.data = {number!r}"


def _report(run: Experiment) -> Iterator[str]:
    part = "test" if run.splits else "train"
    if run.source.classes:
        yield f"print('{part} accuracy', nn.accuracy(model, {part}_rows, {part}_labels))"
    else:
        yield f"print('mean {part} error', abs(nn.predict(model, {part}_rows) - {part}_labels).mean())"
