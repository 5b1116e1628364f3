"""Train a 2-4-1 tanh network on XOR, and draw one example's computation graph with its gradients."""

from __future__ import annotations

import argparse
from pathlib import Path

import nn
from autograd import Value, draw
from autograd.system.processes import write_utf8

X = [[0, 0], [0, 1], [1, 0], [1, 1]]
Y = [0, 1, 1, 0]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m nn", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses the starting weights (default: 0)")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("xor.svg"),
        help="the picture: .svg, .png, .pdf or .dot (default: xor.svg)",
    )
    options = parser.parse_args(arguments)

    model = nn.MLP(2, [4, 1], activation="tanh", output="sigmoid", seed=options.seed)
    history = nn.fit(model, X, Y, optimizer=nn.Adam(model.parameters(), lr=0.02), epochs=1000, l2=0.001)
    print(history)

    print("\n x1  x2 | XOR | prediction")
    for (x1, x2), label, prediction in zip(X, Y, nn.predict(model, X)):
        print(f"  {x1}   {x2} |  {label}  | {prediction:.4f}")
    if nn.accuracy(model, X, Y) < 1:
        parser.exit(1, "\nThese starting weights led to a local minimum. Try another --seed.\n")

    loss = nn.binary_cross_entropy(model([Value(1, label="x₁"), Value(0, label="x₂")]), 1)
    loss.label = "loss"
    loss.backward()
    try:
        draw(loss).save(options.out)
    except (OSError, ValueError, RuntimeError) as error:
        parser.exit(1, f"\nCould not write {options.out}: {error}\n")
    print(f"\nThe graph for the input (1, 0), with its gradients, is in {options.out.resolve()}")


if __name__ == "__main__":
    write_utf8()
    main()
