"""`draw`, `Stepper`, `explain` and a review's pictures, given a learner's nodes."""

import base64
import math
import re

import pytest

from autograd import Stepper, draw, explain, review, worksheet
from tests import browser
from tests.checks.review.learners import CLOSURES, PAIRS
from tests.learners.engines import MICROGRAD, engine
from tests.views.pictures import AWKWARD_LABELS, lines_of, marks, shape, texts

HALVED_POWER = r"n \* self.data \*\* \(n - 1\)", "self.data ** (n - 1)"


@pytest.fixture
def nodes():
    Engine = engine(MICROGRAD, *HALVED_POWER)
    x, w = Engine(3.0, label="x"), Engine(5.0, label="w")
    h = x**2
    y = h * w
    h.label, y.label = "h", "y"
    y.backward()
    return x, w, y


def test_the_true_gradient_stands_beside_a_wrong_one(nodes):
    picture = draw(nodes[-1])
    assert shape(picture, "x") == ["x", "value", "3", "grad", "15", "should be 30"]
    assert shape(picture, "w") == ["w", "value", "5", "grad", "9"]
    assert [lines for g in marks(picture, "edge") if len(lines := lines_of(g)) > 1] == [
        ["× 6", "should pass 30"]
    ]


def test_variables_name_the_nodes_and_the_picture_is_the_same_every_time():
    def source():
        Engine = engine()
        first, second = Engine(2.0), Engine(3.0)
        product = second * first
        return draw(product, highlight=first).source

    assert "product = first · second" in source()
    assert len({source() for _ in range(8)}) == 1


def test_before_the_backward_pass_there_are_only_values():
    x = engine()(3.0)
    assert shape(draw(x * 2), "x") == ["x", "value", "3"]


@pytest.mark.parametrize("label", AWKWARD_LABELS[:9:2])
def test_their_labels_and_op_names_stay_text(label):
    x = engine()(0.3, label=label)
    y = x.squash()
    y._op = label
    y.backward()
    assert f"y = {label}({label})" in texts(draw(y))
    assert "<script" not in review(y)._repr_html_().replace("</script", "<script")


def test_an_unknown_op_is_drawn_and_marked():
    x = engine()(1.0)
    y = x.squash()
    y.backward()
    picture = draw(y)
    assert shape(picture, "y = squash(x)")[-1] == "op not checked"
    assert shape(picture, "x") == ["x", "value", "1", "grad", "0.25", "grad not checked"]
    assert "× ?" in texts(picture)
    assert math.isnan(Stepper(y).run().after)
    assert repr(explain(y, x)).startswith("∂y/∂x is not checked\n\ny = squash(x) is not checked")
    with pytest.raises(ValueError, match="not checked"):
        explain(y, x).formula()


def test_the_stepper_takes_the_true_steps_and_their_nodes(nodes):
    x, w, y = nodes
    steps = Stepper(y)
    assert steps.run(until=x).input.original is x
    assert (steps.grad(x), steps.grad(w), x.grad) == (30, 9, 15)
    with pytest.raises(ValueError, match="not in this graph"):
        steps.grad(x * 2)


def test_explain_gives_the_true_chain_and_judges_theirs(nodes):
    x, _, y = nodes
    assert explain(y, x).total == 30
    assert "Your x.grad is 15, which is wrong." in repr(explain(y, x))
    assert "Your w.grad is 9, which is right." in repr(explain(y, "w"))
    assert repr(explain(y, x).formula()) == "∂y/∂x = 2·w·x"
    assert explain(y, type(x)(1.0)).total == 0


def test_a_worksheet_has_the_true_answers(nodes):
    assert 30 in worksheet(nodes[-1]).answers.values()


def test_the_page_goes_to_the_first_wrong_edge(nodes, tmp_path):
    with browser.chromium() as chromium, browser.tab(chromium, reduced_motion="reduce") as tab:
        page = tab.page
        page.goto(Stepper(nodes[-1]).save(tmp_path / "page.html").as_uri())
        assert "should" not in page.locator("#stage").text_content()
        page.click("#to-wrong")
        assert "= 30, but x.grad is 15" in page.locator("#why").inner_text()
        assert "should be 30" in page.locator("#stage").text_content()
        page.click("#last")
        assert "1 of 4 gradients is wrong" in page.locator("#headline").inner_text()
        assert tab.errors == []


def pictures_in(report):
    return [base64.b64decode(x).decode() for x in re.findall(r'base64,([^"]+)', report._repr_html_())]


@pytest.mark.parametrize("source", [CLOSURES, PAIRS])
def test_a_finding_shows_its_program_even_where_the_ops_have_no_names(source):
    report = review(engine(source, r"grad \+=", "grad ="))
    (picture,) = pictures_in(report)
    assert "y = a + a" in picture
    assert "should be 2" in picture
    assert pictures_in(report.mistakes[0]) == [picture]


def test_a_root_left_at_zero_is_pictured_as_wrong():
    assert "should be 1" in pictures_in(review(engine(CLOSURES, "self.grad = 1.0", "pass")))[0]


def test_a_finding_with_no_graph_is_only_text():
    report = review(engine(CLOSURES, r"t = math.tanh", "t = tanh"))
    assert "NameError" in report._repr_html_()
    assert pictures_in(report) == []
