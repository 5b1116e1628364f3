"""The site's main jobs, and a saved quiz, in Firefox and in WebKit. Screenshots go to tmp_path."""

from urllib.parse import quote

import pytest

from autograd import Stepper, Value
from tests import browser, webdriver
from tests.web.site import IS_BUILT, NOT_BUILT, served
from tests.webdriver import ENTER

TRAINING = """\
import nn
line = nn.MLP(1, [1])
nn.fit(line, [[0], [1]], [1, 3], epochs=300, optimizer=nn.SGD(line.parameters(), 0.3))
nested = None
for _ in range(5000):
    nested = {"next": nested}
del nested
print("at 10:", round(line([10]).data))
"""


@pytest.mark.parametrize("start", [webdriver.firefox, webdriver.webkit], ids=["firefox", "webkit"])
def test_the_site_and_a_saved_quiz_work(start, tmp_path):
    if not IS_BUILT:
        browser.unavailable(NOT_BUILT)
    with served() as (address, _), start(tmp_path) as window:
        for job in descend, step_a_program, train, review_an_engine, stop_and_get_work_back, play:
            try:
                job(window, address)
            finally:
                window.screenshot(tmp_path / f"{job.__name__}.png")
        take_a_saved_quiz(window, tmp_path)
        window.screenshot(tmp_path / "quiz.png")


def descend(window, address):
    window.send("Navigate", url=address)
    window.expect("#value", "E = 0.403186")  # −ln σ(0.7)
    window.expect("body[data-python=idle]")
    with window.in_frame():
        window.click("#next")
        window.expect("#counter", "Backward 1 of")
    window.click("#descend")
    window.expect("#loss-list", "0.196091")  # z rises by 0.5 · (1 − a) · (x² + 1), to 1.52953.


def step_a_program(window, address):
    window.click("#to-python")
    window.click("#run")
    window.expect("#printed", "∂E/∂w = −0.663624")  # (a − y)x
    with window.in_frame():
        window.click("#next")
    window.expect(".cm-line.lit", "E = ")


def train(window, address):
    window.send("Navigate", url=f"{address}#python={quote(TRAINING)}")
    window.expect(".cm-content", "nn.fit")
    window.click("#run")
    window.expect("#output", "at 10: 21")


def review_an_engine(window, address):
    window.click("#to-engine")
    window.click("#run")
    window.expect(".cm-line.failed", "def __mul__")
    with window.in_frame():
        window.expect("h2", "A gradient is overwritten, in *")


def stop_and_get_work_back(window, address):
    window.send("Navigate", url=f"{address}#python=")
    window.click(".cm-content")
    window.type(".cm-content", "while True: print(6 * 7)")
    window.click("#run")
    window.expect("#printed", "42")
    window.click("#stop")
    window.expect("#error", "Stopped.")
    window.send("Navigate", url=f"{address}#python=another")
    window.send("Refresh")
    window.expect(".cm-content", "another")
    window.choose("#yours", "0")
    window.expect(".cm-content", "while True: print(6 * 7)")


def play(window, address):
    window.send("Navigate", url=f"{address}#playground=circles")
    window.click("#playground >> [data-is=play]")
    window.expect("#playground >> [data-is=right-0]", "100% right")


def take_a_saved_quiz(window, folder):
    product = Value(3.0, "x") * Value(5.0, "y")
    product.label = "f"
    window.send("Navigate", url=Stepper(product, quiz=True).save(folder / "quiz.html").as_uri())
    window.click("#onward")
    window.type("#answer", f"5{ENTER}")
    window.expect("#feedback", "Right")
    window.click("#onward")
    window.expect("#counter", "Question 2")
