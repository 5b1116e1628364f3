"""Remake the manual's pictures: python docs/images/make.py (it needs Chromium and poppler)."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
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


def worked_loss():
    model = nn.MLP(2, [2, 1], activation="sigmoid", output="sigmoid")
    hidden, output = model.layers
    hidden.weights, hidden.biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    output.weights, output.biases = [[1.5, -2]], [0.3]
    return nn.binary_cross_entropy(model([Value(1.0), Value(0.5)]), 1)


def network():
    loss = worked_loss()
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
    screenshot(steps, "stepper.png", 1900)


def quiz():
    keys = ["ArrowRight", *"-1.88", "Enter", "Enter", *"0.531", "Enter"]
    screenshot(Stepper(worked_loss(), quiz=True), "quiz.png", 1240, keys)


def screenshot(steps, name, width, keys=()):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 760}, device_scale_factor=1)
        page.emulate_media(reduced_motion="reduce")
        page.goto(steps.save(Path(folder, "page.html")).as_uri())
        for key in keys:
            page.keyboard.press(key)
        page.screenshot(path=HERE / name)
        browser.close()


def slides():
    both = Image.new("RGB", (1606, 450), "grey")
    with tempfile.TemporaryDirectory() as folder:
        for k, (by, page) in enumerate([("edge", "12"), ("layer", "7")]):
            pdf = Stepper(worked_loss()).save(Path(folder, "slides.pdf"), by=by)
            subprocess.run(["pdftoppm", "-r", "60", "-f", page, "-singlefile", pdf, pdf], check=True)
            both.paste(Image.open(f"{pdf}.ppm"), (806 * k, 0))
    both.save(HERE / "slides.png", optimize=True)


def homework():
    sheet = nn.homework([2, 2, 1], seed="Ada Lovelace")
    both = Image.new("L", (1560, 900), "grey")
    with tempfile.TemporaryDirectory() as folder:
        for k, page in enumerate([sheet, sheet.key]):
            pdf = page.save(Path(folder, "page.pdf"))
            subprocess.run(["pdftoppm", "-gray", "-r", "94", "-singlefile", pdf, pdf], check=True)
            both.paste(Image.open(f"{pdf}.pgm"), (783 * k, 0))
    both.save(HERE / "worksheet.png", optimize=True)


if __name__ == "__main__":
    neuron()
    network()
    stepper()
    quiz()
    slides()
    homework()
