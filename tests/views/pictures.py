"""Reading a picture back, and the graphs that several test modules draw."""

from itertools import pairwise
from xml.etree import ElementTree

import nn
from autograd import Value

SVG = "{http://www.w3.org/2000/svg}"

AWKWARD_LABELS = [
    *("<w> <b>", "a|{b}", "R&D", "&amp;", "&#65;", r"\N", r"a\nb", "last\\", "</script>", "<!--", "]]>"),
    *('say "hi"', "it's", "σ₁", "$title", "重み", "<img src=x onerror=alert(1)>"),
]


def texts(picture):
    """Return every piece of text that a picture shows."""
    return [
        words for text in ElementTree.fromstring(picture.svg).iter(SVG + "text") if (words := _words(text))
    ]


def tooltips(picture):
    return [title.text for title in ElementTree.fromstring(picture.svg).iter(SVG + "title")]


def marks(picture, kind):
    """Return the SVG group of each "node" or "edge"."""
    return [g for g in ElementTree.fromstring(picture.svg).iter(SVG + "g") if g.get("class") == kind]


def shape(picture, heading):
    """Return the texts of the one shape whose first line is `heading`."""
    (found,) = [lines for g in marks(picture, "node") if (lines := lines_of(g))[:1] == [heading]]
    return found


def circles(picture):
    return [lines_of(g) for g in marks(picture, "node") if g.find(SVG + "ellipse") is not None]


def lines_of(group):
    return [words for text in group.iter(SVG + "text") if (words := _words(text))]


def _words(text):
    return (text.text or "").strip()


def worked_network():
    """Return the lectures' 2-2-1 sigmoid network."""
    model = nn.MLP(2, [2, 1], "sigmoid", "sigmoid")
    hidden, output = model.layers
    hidden.weights, hidden.biases = [[0.5, -1], [-0.25, 0.75]], [0.1, -0.2]
    output.weights, output.biases = [[1.5, -2]], [0.3]
    return model


def worked_loss():
    return nn.binary_cross_entropy(worked_network()([Value(1.0), Value(0.5)]), 1)


def written_network(sizes, flipped=False):
    """Return a tanh network written with `sum`, as micrograd's is: one node for each product and sum."""
    layers = [
        [[Value((i - j) / 50) for i in range(nin + 1)] for j in range(nout)] for nin, nout in pairwise(sizes)
    ]

    def run(xs):
        for layer in layers:
            xs = [sum((x * w if flipped else w * x for w, x in zip(p, xs)), p[-1]).tanh() for p in layer]
        return xs[0]

    return run
