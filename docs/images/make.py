"""Remake the pictures of graphs and of the stepper: python docs/images/make.py (it needs Chromium)."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import nn
from autograd import Stepper, Value, draw

HERE = Path(__file__).parent


def neuron():
    w, x, b = Value(0.5), Value(2.0), Value(-0.3)
    wx = w * x
    z = wx + b
    a = z.sigmoid()
    loss = nn.binary_cross_entropy(a, 1)
    loss.backward()
    draw(loss).save(HERE / "graph.svg")


def network():
    model = nn.MLP(2, [2, 1], activation="sigmoid", output="sigmoid")
    hidden, output = model.layers
    hidden.weights, hidden.biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    output.weights, output.biases = [[1.5, -2]], [0.3]
    loss = nn.binary_cross_entropy(model([Value(1.0), Value(0.5)]), 1)
    loss.backward()
    draw(loss, "units", highlight="w11(1)").save(HERE / "units.svg")


def stepper():
    w, x, b = Value(0.5), Value(2.0), Value(-0.3)
    wx = w * x
    z = wx + b
    a = z.sigmoid()
    error = nn.binary_cross_entropy(a, 1)
    penalty = w**2
    loss = error + penalty
    steps = Stepper(loss)
    steps.run(until=z)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1900, "height": 760}, device_scale_factor=1)
        page.emulate_media(reduced_motion="reduce")
        page.goto(steps.save(Path(folder, "page.html")).as_uri())
        page.screenshot(path=HERE / "stepper.png")
        browser.close()


if __name__ == "__main__":
    neuron()
    network()
    stepper()
