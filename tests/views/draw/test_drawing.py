import base64
import re
import struct
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

import nn
from autograd import Value, dot, draw, topological_order, total
from autograd.views.draw.scene import COLOURS
from tests.graphs import recipes
from tests.views.pictures import (
    AWKWARD_LABELS,
    SVG,
    circles,
    lines_of,
    marks,
    shape,
    texts,
    tooltips,
    worked_loss,
    worked_network,
    written_network,
)


def greyed(picture):
    groups = marks(picture, "node")
    return [t.text.strip() for g in groups for t in g.iter(SVG + "text") if t.get("fill") == COLOURS["muted"]]


def lit(picture):
    """Return the names of the highlighted shapes, and how many links are highlighted."""

    def is_lit(group):
        return any(part.get("stroke") == COLOURS["local"] for part in group)

    names = {lines_of(group)[0].split(" = ")[0] for group in marks(picture, "node") if is_lit(group)}
    return names, sum(map(is_lit, marks(picture, "edge")))


def batch_loss(model, rows, add=sum):
    return add([nn.squared_error(model([k, 1.0]), 0) for k in range(rows)]) / rows


# Every op


def test_a_node_shows_its_name_op_value_and_gradient_and_an_edge_its_local_derivative():
    a, b = Value(2.0), Value(5.0)
    y = a * b
    y.backward()
    picture = draw(y)
    assert shape(picture, "a") == ["a", "value", "2", "grad", "5"]
    assert shape(picture, "y = a · b") == ["y = a · b", "value", "10", "grad", "1"]
    assert [lines_of(edge) for edge in marks(picture, "edge")] == [["× 5"], ["× 2"]]


def test_a_value_used_twice_has_two_edges():
    x = Value(3.0)
    assert len(marks(draw(x + x), "edge")) == 2


def test_a_lone_leaf_is_drawn():
    assert shape(draw(Value(1.5, "x")), "x") == ["x", "value", "1.5"]


def test_plain_numbers_are_drawn_greyed():
    w = Value(2.0)
    assert "3" in greyed(draw(w * 3))
    assert {"7", "9"} <= set(greyed(draw(nn.Neuron(2)([7, 9]))))


def test_a_dot_shows_each_weight_beside_its_input():
    p, q, x = Value(1.0), Value(2.0), Value(3.0)
    z = dot([p, q], [x, 4], bias=5)
    assert " ".join(shape(draw(z), "z = weighted sum")) == "z = weighted sum p · x + q · 4 + 5 value 16"


def test_no_gradient_is_shown_before_a_backward_pass():
    w = Value(2.0)
    (w * 5).backward()  # another graph's pass says nothing about this one
    assert not [words for words in texts(draw(w * 3)) if "grad" in words]


@pytest.mark.parametrize("f", [lambda w: (w - 1).log(), lambda w: abs(w).sqrt()])
def test_the_zero_that_a_failed_pass_leaves_is_not_called_a_gradient(f):
    w = Value(0.0)
    loss = f(w)
    with pytest.raises(FloatingPointError):
        loss.backward()
    whose, why = draw(loss).notes
    assert whose == "The .grad at w is not the gradient of loss." and "raised for a NaN" in why


def test_a_grad_that_is_not_the_roots_own_gradient_is_pointed_out():
    w, x = Value(2.0), Value(3.0)
    h = w * x
    a = h * 2
    a.backward()
    assert draw(a).notes == [] and "● gradient of a" in texts(draw(a))
    a.backward()
    whose, why = draw(a).notes
    assert whose == "The .grad at w and x is not the gradient of a." and "adds up" in why
    w.grad = x.grad = 0.0
    assert "zeroed since" in draw(a).notes[1]
    (h * 5).backward()
    picture = draw(a)
    assert "at w, x and h is not" in picture.notes[0] and "another root's" in picture.notes[1]
    assert set(picture.notes) <= set(texts(picture)) and "● gradient of a" not in texts(picture)
    assert (w.grad, h.grad, a.grad) == (15, 5, 1)


def test_a_rule_parts_a_weights_value_from_its_gradient():
    out = nn.Neuron(1, "linear", weights=[-0.00838])([0])
    out.backward()
    (pill,) = [g for g in marks(draw(out, "ops"), "node") if lines_of(g) == ["w₁₁", "−0.00838", "0"]]
    _, value, grad = (float(text.get("x")) for text in pill.iter(SVG + "text"))
    rule = float(pill.find(SVG + "polyline").get("points").split(",")[0])
    assert value + 50 < rule < grad  # In 12 point Helvetica the number is 50 wide.


@pytest.mark.parametrize(
    ("output", "size", "loss"),
    [
        ("softmax", 2, lambda p: nn.cross_entropy(p, 1)),
        ("softmax", 2, lambda p: -p[1].log()),
        ("sigmoid", 1, lambda a: nn.binary_cross_entropy(a, 1)),
    ],
)
@pytest.mark.parametrize("bias", [20, 2000])
def test_a_layer_whose_logits_are_drawn_is_titled_by_its_activation(output, size, loss, bias):
    model = nn.MLP(2, [size], output=output, seed=0)
    model.layers[0].biases = [bias] * size
    picture = draw(loss(model([1, 2])), "units")
    assert f"layer 1 · {output}" in texts(picture)
    assert "shows its logits" in picture.notes[-1]


@pytest.mark.parametrize("level", ["ops", "units"])
def test_an_edited_leaf_is_marked(level):
    model = worked_network()
    out = model([1, 0.5])
    assert not [words for words in texts(draw(out, level)) if "now" in words or "Changed" in words]
    model.layers[1].neurons[0].b.data = 9
    assert shape(draw(out, level), "b₁⁽²⁾") == ["b₁⁽²⁾", "0.3", "now 9"]
    assert "Changed since the forward pass: b₁⁽²⁾. The picture is of that pass." in texts(draw(out, level))


def test_a_picture_is_of_the_moment_it_was_made():
    x = Value(2.0)
    picture = draw(x)
    x.data = 3
    assert shape(picture, "x")[-1] == "2"


def test_a_blocked_edge_says_so():
    z = Value(-1.0)
    a = z.relu()
    assert "∂a/∂z = 0.0, blocked" in tooltips(draw(a))


def test_infinity_and_nan_are_drawn():
    zero = Value(0.0)
    assert {"−∞", "NaN"} <= set(texts(draw(zero.log() * zero)))


@pytest.mark.parametrize("label", AWKWARD_LABELS)
def test_a_label_is_shown_as_typed(label):
    picture = draw(Value(1.0, label).tanh())
    assert label in texts(picture)
    assert f"{label}\nvalue 1.0" in tooltips(picture)
    assert "<script" not in picture.svg and "<img" not in picture.svg


def test_control_characters_are_replaced_and_a_long_label_is_cut():
    assert "a�b��" in texts(draw(Value(1.0, "a\0b\n\ud800")))
    picture = draw(Value(1.0, "x" * 100_000) + Value(1.0, " "))
    assert "x" * 17 + "…" + "x" * 10 in texts(picture)
    assert len(picture.svg) < 20_000


@settings(max_examples=10, derandomize=True, deadline=None)
@given(recipes())
def test_every_edge_of_a_random_graph_is_drawn(recipe):
    root = recipe([Value(x) for x in recipe.point])
    labelled = [edge for edge in marks(draw(root, "ops"), "edge") if lines_of(edge)]
    assert len(labelled) == sum(len(node.inputs) for node in topological_order(root))


def test_a_long_chain_runs_down_the_page_unless_told_otherwise():
    x = Value(1.0)
    for _ in range(15):
        x = x.sin()
    assert "rankdir=TB" in draw(x).source
    assert "rankdir=LR" in draw(x, direction="right").source


def test_a_cross_entropys_targets_are_one_line_of_its_box():
    z = [Value(float(k)) for k in range(10)]
    picture = draw(nn.cross_entropy(z, 3))
    assert len(marks(picture, "edge")) == 10 and "target 1 for z[3]" in texts(picture)


@pytest.mark.parametrize("level", ["ops", "units"])
def test_several_outputs_are_one_picture_with_a_root_for_each(level):
    picture = draw(nn.Layer(1, 3, "softmax", seed=0)([0]), level)
    roots = [lines_of(g) for g in marks(picture, "node") if any(x.get("fill") == COLOURS["root"] for x in g)]
    assert [lines[0][:3] for lines in roots] == ["a₁₁", "a₁₂", "a₁₃"]
    assert all(lines[-1].startswith("0.333") for lines in roots)


@pytest.mark.parametrize("level", ["ops", "units", "layers"])
def test_an_optimisers_step_changes_no_number_of_the_pass(level):
    model = worked_network()
    loss = model([1, 0.5]) ** 2
    loss.backward()
    before = [lines_of(g) for g in marks(draw(loss, level), "node")]
    nn.SGD(model.parameters(), lr=10).step()
    after = [lines_of(g) for g in marks(draw(loss, level), "node")]
    assert [[words for words in lines if not words.startswith("now")] for lines in after] == before


def test_outputs_past_a_few_are_counted():
    assert "2,996 more outputs" in texts(draw([Value(1.0) * 2 for _ in range(3000)]))
    assert "20 more outputs" in texts(draw([z * 2 for z in nn.Layer(2, 30, "tanh")([1, 2])]))


def test_long_names_stay_distinct():
    x = [Value(1.0, name) for name in ("hidden_weight_1", "hidden_weight_2")]
    x += [Value(1.0, "a" * 30 + middle + "z" * 30) for middle in "12"]
    names = [lines[0] for lines in circles(draw(nn.Neuron(4)(x), "units"))]
    assert names[:2] == ["hidden_weight_1", "hidden_weight_2"] and len(set(names)) == 5


def test_a_linear_unit_has_one_name():
    model = nn.MLP(2, [2, 1])
    assert circles(draw(model))[-1][0] == circles(draw(model([1, 2]) ** 2, "units"))[-1][0] == "z"


# Large graphs


def test_a_large_graph_is_cut_near_the_root_and_says_what_it_hides():
    x = Value(1.0)
    for _ in range(5000):
        x = x.sin()
    assert "Showing 13 nodes near x; 4,988 more are hidden." in texts(draw(x))
    assert draw(x, max_nodes=5).notes == ["Showing 5 nodes near x; 4,996 more are hidden."]


def test_a_small_graph_whose_long_edges_would_stall_the_layout_is_cut_too():
    w, b, x = Value(0.5), Value(0.1), Value(1.0)
    for _ in range(60):
        x = (w * x + b).tanh()
    assert draw(x).notes == ["Showing 15 nodes near x; 168 more are hidden."]


def test_a_unit_with_no_connections_is_drawn():
    assert circles(draw(nn.Layer(2, 1, connections=[[0, 0]])([1, 2]), "units")) == [["a", "0"]]


def test_a_wide_node_shows_a_few_terms_and_counts_the_rest():
    assert "+ 996 more terms" in texts(draw(dot([Value(1.0) for _ in range(1000)], range(1000))))
    assert "996 more inputs" in texts(draw(total([Value(1.0) for _ in range(1000)])))


def test_a_loss_of_65000_nodes_folds_to_one_examples_units():
    run = written_network([2, 16, 16, 1])
    loss = sum((1 - run([Value(k), Value(1.0)])).relu() for k in range(100)) / 100
    assert round(len(topological_order(loss)), -3) == 65_000
    picture = draw(loss)
    assert picture.level == "units"
    assert len(circles(picture)) == 2 + 16 + 16 + 1
    assert "99 more examples" in texts(picture)


# Levels


@pytest.mark.parametrize(("sizes", "level"), [([4, 1], "ops"), ([8, 8, 1], "units"), ([64, 1], "layers")])
def test_the_level_is_the_most_detailed_that_stays_readable(sizes, level):
    assert draw(nn.MLP(2, sizes)([1, 2])).level == level


def test_units_show_the_worked_networks_figures():
    loss = worked_loss()
    loss.backward()
    picture = draw(loss, "units")
    assert [lines[0] for lines in circles(picture)] == ["x₁", "x₂", "a₁₁", "a₁₂", "a"]
    assert shape(picture, "a") == ["a", "0.531", "δ −0.469"]
    assert shape(picture, "x₁") == ["x₁", "1", "−0.146"]
    assert shape(picture, "w₁₁⁽²⁾") == ["w₁₁⁽²⁾", "1.5", "−0.246"]
    assert shape(picture, "w₁₁⁽¹⁾") == ["w₁₁⁽¹⁾", "0.5", "−0.175"]
    assert len(marks(picture, "edge")) == 4 + 2 + 1


def test_a_model_is_drawn_without_its_missing_connections():
    picture = draw(nn.MLP(2, [2, 1], "tanh", connections=[[[1, 0], [1, 1]], None]))
    assert len(marks(picture, "edge")) == 3 + 2
    assert "w₂₂⁽¹⁾" in texts(picture) and "w₂₁⁽¹⁾" not in texts(picture)
    assert {"layer 1 · tanh", "layer 2 · linear"} <= set(texts(picture))


def test_a_wide_model_is_one_box_for_each_layer():
    model = nn.MLP(40, [30, 10])
    assert shape(draw(model), "layer 1")[:3] == ["layer 1", "30 relu units", "1,230 parameters"]
    assert {"30 more", "20 more"} <= set(texts(draw(model, "units")))


def test_a_layers_box_gives_root_mean_squares():
    neuron = nn.Neuron(2, "linear", weights=[1, -7])
    out = neuron([3, 3])
    out.backward()
    assert shape(draw(out, "layers"), "layer 1")[3:] == [
        "output rms",
        "18",
        "weight rms",
        "5",
        "grad rms",
        "3",
    ]


def test_fifty_layers_are_all_drawn_and_a_thousand_are_folded():
    assert "layer 25" in texts(draw(nn.MLP(2, [2] * 49 + [1])([1, 2])))
    assert "945 more layers" in texts(draw(nn.MLP(1, [1] * 1000)))


def test_layers_made_apart_and_joined_by_other_ops_are_drawn_in_order():
    first, second = nn.Layer(2, 2, lambda z: z * z.sigmoid()), nn.Layer(2, 1, "tanh")
    x = [Value(1.0), Value(2.0)]
    picture = draw(second([h + skip for h, skip in zip(first(x), x)]), "units")
    titles = [words for words in texts(picture) if "layer" in words]
    assert titles == ["layer 1 · custom", "into layer 2", "layer 2 · tanh"]
    assert len(marks(picture, "edge")) == 4 + 2 + 2 + 2  # weights, units and skips into the sums, weights


@pytest.mark.parametrize("level", ["ops", "units", "layers"])
@pytest.mark.parametrize("output", ["softmax", "linear"])
def test_a_classifiers_batch_is_drawn_at_every_level(level, output):
    model = nn.MLP(2, [3, 3], output=output, seed=0)
    loss = sum(nn.cross_entropy(model([k, 1]), k) for k in range(3)) / 3
    loss += 0.01 * sum(p * p for p in model.parameters())
    loss.backward()
    assert "2 more examples" in texts(draw(loss, level))


# Batches and paths


@pytest.mark.parametrize("add", [sum, total])
def test_a_batch_shows_one_example_and_counts_the_rest(add):
    loss = batch_loss(worked_network(), 5, add)
    picture = draw(loss)
    assert "4 more examples" in texts(picture)
    assert sum("= w·x + b" in words for words in texts(picture)) == 2
    assert sum("= w·a + b" in words for words in texts(picture)) == 1
    assert picture.notes[0].startswith("Example 1 of 5")
    assert circles(draw(loss, "units", example=3))[0] == ["x₁", "3"]


def test_one_layers_outputs_are_not_taken_for_examples():
    layer = nn.Layer(2, 3, "linear")
    assert draw(nn.squared_error(layer([Value(1.0), Value(2.0)]), [0, 0, 0])).notes == []
    assert "3 more examples" in texts(draw(sum(nn.squared_error(layer([k, 1]), [0, 0, 0]) for k in range(4))))


def test_a_small_sum_is_drawn_whole():
    x = Value(1.0)
    assert draw(x.sin() + x.cos() + x.exp()).notes == []


def test_the_paths_from_a_node_are_highlighted():
    loss = worked_loss()
    assert lit(draw(loss, highlight="w11(1)")) == ({"w₁₁⁽¹⁾", "z₁₁", "a₁₁", "z", "a", "loss"}, 5)
    assert lit(draw(loss, "units", highlight="x1")) == ({"x₁", "a₁₁", "a₁₂", "a", "loss"}, 5)
    assert lit(draw(worked_network(), highlight="w12(1)")) == ({"w₁₂⁽¹⁾", "a₁₂", "a"}, 2)


def test_highlighting_a_node_brings_its_example_and_its_term_into_the_picture():
    model, x = worked_network(), [Value(float(k)) for k in range(4)]
    assert draw(sum(model([v, 1]) for v in x), highlight=x[2]).notes[0].startswith("Example 3 of 4")
    w = [Value(1.0) for _ in range(500)]
    assert "w[400]" in lit(draw(dot(w, range(500)), highlight=w[400]))[0]


# Files and notebooks


def test_each_format_is_saved(tmp_path):
    picture = draw(worked_loss())
    assert picture.save(tmp_path / "g.svg").read_text(encoding="utf-8") == picture.svg
    assert picture.save(tmp_path / "g.dot").read_text(encoding="utf-8").startswith("digraph")
    assert picture.save(str(tmp_path / "g.PDF")).read_bytes().startswith(b"%PDF")
    png = picture.save(tmp_path / "g.png").read_bytes()
    points = float(re.search(r'width="([\d.]+)pt"', picture.svg)[1])
    assert struct.unpack(">I", png[16:20])[0] == pytest.approx(points * 192 / 72, rel=0.1)


def test_an_unknown_format_is_refused_and_the_file_is_left(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf, \.tex or \.dot"):
        draw(Value(1.0)).save(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_no_graphviz_need_be_installed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "x" in texts(draw(Value(1.0, "x")))


def test_a_notebook_gets_an_image_with_its_own_background_and_no_ids():
    picture = draw(worked_loss())
    (encoded,) = re.findall(r'^<img src="data:image/svg\+xml;base64,([^"]+)"', picture.html)
    assert base64.b64decode(encoded).decode() == picture._repr_svg_()
    assert " id=" not in picture.svg
    assert f'<polygon fill="{COLOURS["paper"]}"' in picture.svg


@pytest.mark.parametrize("sanitize", [True, False])
def test_a_picture_survives_a_notebooks_export_to_html(sanitize):
    nbformat, nbconvert = pytest.importorskip("nbformat"), pytest.importorskip("nbconvert")
    data, _ = pytest.importorskip("IPython.core.formatters").DisplayFormatter().format(draw(worked_loss()))
    assert "image/png" in data  # for a notebook that is not trusted
    del data["image/png"]
    cell = nbformat.v4.new_code_cell(outputs=[nbformat.v4.new_output("display_data", data)])
    page, _ = nbconvert.HTMLExporter(sanitize_html=sanitize).from_notebook_node(
        nbformat.v4.new_notebook(cells=[cell])
    )
    (encoded,) = re.findall(r'<img [^>]*src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert "prefers-color-scheme:dark" in base64.b64decode(encoded).decode() and "&lt;img" not in page


def test_two_processes_draw_the_same_svg():
    code = (
        "import nn, autograd; m = nn.MLP(2, [3, 1], seed=0); loss = sum(m([k, 1]) ** 2 for k in range(3)); "
        "loss.backward(); print(ascii([autograd.draw(loss, level).svg for level in ('ops', 'units')]))"
    )
    one, two = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert one == two and b"2 more examples" in one


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: draw(3.0), TypeError, "got 3.0"),
        (lambda: draw([1.0]), TypeError, "has no graph"),
        (lambda: draw(nn.Module()), TypeError, r"draw\(model\(x\)\)"),
        (lambda: draw(Value(1.0), "neurons"), ValueError, "units"),
        (lambda: draw(Value(1.0) * 2, "units"), ValueError, "has no units"),
        (lambda: draw(worked_network(), "ops"), ValueError, "no ops until it runs"),
        (lambda: draw(Value(1.0), max_nodes=10**6), ValueError, "1 to 1,000"),
        (lambda: draw(worked_loss(), highlight="w99"), ValueError, "nearest names"),
        (lambda: draw(worked_loss(), example=2), ValueError, "not a sum over several"),
        (lambda: draw(batch_loss(worked_network(), 3), example=3), ValueError, "3 examples"),
    ],
)
def test_bad_input_names_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_each_number_says_what_kind_it_is():
    w = Value(0.5)
    loss = w * 3
    loss.backward()
    svg = ElementTree.fromstring(draw(loss).svg)
    numbers = sorted((text.get("data-kind"), text.text.strip()) for text in svg.iterfind(".//*[@data-kind]"))
    assert numbers == [("grad", "1"), ("grad", "3"), ("local", "× 3"), ("value", "0.5"), ("value", "1.5")]


@pytest.mark.parametrize("level", ["ops", "units", "layers"])
def test_an_output_may_be_computed_from_another(level):
    model = nn.MLP(2, [2, 1], seed=0)
    hidden = model.layers[0]([1, 2])
    out = model([1, 2])
    loss = nn.squared_error(out, 1)
    for outputs in [out, loss], [loss, out], [*hidden, out, loss], [model.parameters()[0], out, loss]:
        assert "loss = ½(out − 1)²" in texts(draw(outputs, level))


def test_a_linear_output_written_by_hand_is_a_unit_among_several_outputs():
    hidden = [(Value(0.1 * k) * 2 + Value(0.3) * 3 + Value(0.0)).tanh() for k in range(2)]
    out = Value(0.5) * hidden[0] + Value(0.7) * hidden[1] + Value(0.0)
    loss = out**2
    assert circles(draw([out, loss], "units")) == circles(draw(loss, "units"))
