"""The most detailed picture: a box for every node, and the local derivative on every edge."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence

from autograd import ops
from autograd.engine import Value
from autograd.support.micrograd_ops import lacks_slopes
from autograd.views.draw.boxes import (
    add_card,
    add_leaf_line,
    add_other_examples,
    add_other_outputs,
    add_stub,
    fold_the_rest,
)
from autograd.views.draw.scene import COLOURS, Scene, cell, number_text, table, text
from autograd.views.draw.subject import Subject
from autograd.views.text.notation import DOT, TEXT, counted, figure, listed

_TERMS = 4  # how many of a long sum's terms a picture shows, if it cannot show the whole graph
_DEPTH = 12  # and how far from the root it goes, for each 40 nodes of its limit
_WIDEST = 32  # the most terms that any picture shows
_CROSSINGS = 900  # Past this, layout takes seconds.
_EDGES_PER_NODE = 2.5  # how many edges there is room for, for each node of the limit
_LONGEST_ROW = 9  # A formula with a longer chain of nodes is drawn downwards.
_MANY = 150  # With more nodes, we settle for a rougher layout that is found sooner.


def fits(subject: Subject, limit: int) -> bool:
    """Say whether every node can be drawn. Plain numbers and edges take room too."""
    shown = subject.shown
    if len(shown) > limit:
        return False
    return sum(len(subject.operands(node)) for node in shown) <= _EDGES_PER_NODE * limit


def is_tangled(subject: Subject) -> bool:
    """Say whether the edges pass over too many columns. Graphviz has to find room for each crossing."""
    column = dict.fromkeys(subject.shown, 0)
    edges = [(x, node) for node in reversed(column) for x in subject.operands(node) if isinstance(x, Value)]
    for input, node in edges:
        column[input] = max(column[input], column[node] + 1)
    return sum(column[input] - column[node] - 1 for input, node in edges) > _CROSSINGS


def op_scene(subject: Subject, limit: int, lit: Collection[Value], direction: str | None) -> Scene:
    """Return the scene for all the nodes, or for the `limit` nearest the root, the `lit` ones first."""
    whole = fits(subject, limit)
    places = _nearest(subject, limit, lit, whole)
    nodes = [node for node in subject.shown if node in places]
    depth: dict[Value | float, int] = {}
    # A leaf that only feeds weighted sums takes one line. Every other node gets a full box, called a card.
    carded: set[Value | float] = {*subject.roots}
    for node in nodes:
        operands = [subject.operands(node)[i] for i in places[node]]
        depth[node] = 1 + max((depth.get(x, 0) for x in operands if isinstance(x, Value)), default=0)
        if node.op is not ops.dot:
            carded.update(x for x in operands if isinstance(x, Value))
    down = direction == "down" if direction else max(depth.values()) > _LONGEST_ROW and not subject.units
    layout = {"rankdir": "TB" if down else "LR", "nodesep": "0.3" if down else "0.14", "ranksep": "0.28"}
    layout["outputorder"] = "edgesfirst"  # An edge that strays into a box goes behind it.
    if len(nodes) > _MANY:
        layout |= {"nslimit1": "1", "mclimit": "0.5"}
    scene = Scene("ops", layout)
    scene.legend = subject.legend()
    if subject.has_numbers and len(nodes) > 1:
        scene.legend.append(("× local derivative", "local"))

    for node in nodes:
        if node.op is None and node not in carded:
            add_leaf_line(scene, subject, node)
        else:
            key = add_card(scene, subject, node, list(_terms(subject, node, places[node])))
            if node.op is ops.dot:  # Its links keep the order of its rows.
                scene.graphics[key].attributes["ordering"] = "in"
    uses = Counter(subject.operands(node)[i] for node in nodes for i in places[node])
    stubs: dict[Value, str] = {}
    for node in nodes:
        _add_links(scene, subject, node, places, uses, stubs)
    if subject.batch:
        add_other_examples(scene, subject, scene.shape_of.get(subject.batch.total, scene.shape_of[nodes[-1]]))
    scene.shape_of.update(stubs)
    add_other_outputs(scene, subject)
    fold_the_rest(scene, subject)
    hidden = len(subject.shown) - len(nodes)
    if hidden:
        root = listed([subject.short[root] for root in subject.roots if root in places], 4)
        scene.notes.append(f"Showing {counted(len(nodes), 'node')} near {root}; {hidden:,} more are hidden.")
    return scene


def _nearest(subject: Subject, limit: int, lit: Collection[Value], whole: bool) -> dict[Value, list[int]]:
    """Return the nodes to draw, each with the positions of the operands to draw."""
    roots = subject.roots if whole else subject.roots[: max(limit // 10, 1)]
    places: dict[Value, list[int]] = {root: [] for root in roots}
    queue = deque((root, 0) for root in places)
    edges = 0
    while queue:
        node, distance = queue.popleft()
        operands = subject.operands(node)
        wanted = _some_terms(node, operands, _WIDEST if whole else _TERMS, lit)
        chosen = dict.fromkeys(operands[i] for i in wanted)
        new = [x for x in chosen if isinstance(x, Value) and x not in places]
        is_far = distance >= _DEPTH * max(limit / 40, 1) and node not in lit
        is_full = len(places) + len(new) > limit or edges > _EDGES_PER_NODE * limit
        if whole or not (is_far or is_full):
            places[node] = wanted
            edges += len(wanted)
            for input in new:
                places[input] = []
                if input in lit:
                    queue.appendleft((input, distance + 1))
                else:
                    queue.append((input, distance + 1))
    return places


def _some_terms(
    node: Value, operands: Sequence[Value | float], most: int, lit: Collection[Value]
) -> list[int]:
    """Return the positions of a few operands, preferring lit ones. A dot's come in pairs, then its bias."""
    if node.op is not ops.dot:
        lit_first = sorted(range(len(operands)), key=lambda i: operands[i] not in lit)
        return sorted(lit_first[:most])
    n = len(operands) // 2
    lit_first = sorted(range(n), key=lambda i: operands[i] not in lit and operands[n + i] not in lit)
    positions = []
    for i in sorted(lit_first[:most]):
        positions += [i, n + i]
    return [*positions, 2 * n]


def _terms(subject: Subject, node: Value, positions: Sequence[int]) -> Iterator[str]:
    """Yield a dot's rows: each weight beside its input, and then the bias."""
    if node.op is not ops.dot or not positions:
        return
    operands = node.operands
    n = len(operands) // 2

    def word(x: Value | float) -> str:
        if isinstance(x, Value):
            return text(subject.short[x])
        return text(f"({figure(x)})" if x < 0 else figure(x), "muted")

    def row(content: str, port: str) -> str:
        return cell(content, colspan=2, align="left", port=port, height=26)

    for k, i in enumerate(i for i in positions if i < n):
        term = text("  + " if k else "     ", "muted") + word(operands[i]) + text(DOT, "muted")
        term += word(operands[n + i]) + text(" ")
        # A port is an empty cell at the row's left, where a link can end. Each node in the term gets one.
        edges = [j for j in (i, n + i) if isinstance(operands[j], Value)] or [i]
        ports = [
            cell("", port=f"p{j}", width=1, fixedsize="true", height=26 if len(edges) == 1 else 29)
            for j in edges
        ]
        ports[0] += cell(term, rowspan=len(ports), align="left", width=100)
        yield cell(table(ports, padding=0), colspan=2, align="left", cellpadding=0)
    more = n - len(positions) // 2
    if more:
        yield row(text(f"  + {counted(more, 'more term')}  ", "muted"), "more")
    bias = operands[-1]
    if isinstance(bias, Value) or bias != 0:
        yield row(text("  + ", "muted") + word(bias), f"p{2 * n}")


def _add_links(
    scene: Scene,
    subject: Subject,
    node: Value,
    places: dict[Value, list[int]],
    uses: Counter[Value | float],
    stubs: dict[Value, str],
) -> None:
    """Link a node's box to its operands, and to a stub for those that are left out.

    `uses` counts the links out of each node. `stubs` gets the stub that stands for each hidden node.
    """
    head = scene.shape_of[node]
    operands = subject.operands(node)
    is_dot = node.op is ops.dot
    # Local derivatives are kept by position, because x * x has two edges to one node.
    node_places = [i for i, x in enumerate(node.operands) if isinstance(x, Value)]
    edges = [] if lacks_slopes(node) else node.edges()
    local_at = {i: local for i, (_, local) in zip(node_places, edges)}
    is_batch_total = subject.batch is not None and node is subject.batch.total
    for i in places[node]:
        x = operands[i]
        if not isinstance(x, Value):
            if not is_dot:
                constant = scene.shape(table([cell(text(figure(x), "muted", 14))], padding=4), repr(x))
                scene.link(constant, head, style="dotted")
            continue
        port = f":p{i}:w" if is_dot else ""  # In Graphviz, :w is the west side and :e the east.
        # A batch's total is drawn with one example's terms, so find where x is among its real operands.
        at = next((j for j in node_places if node.operands[j] is x), None) if is_batch_total else i
        if not subject.has_numbers:
            scene.link(scene.shape_of[x], head + port)
            continue
        if at is None or not edges:
            scene.link(scene.shape_of[x], head)
            continue
        assert node.op is not None
        local = local_at[at]
        blocked = node.op.blocks(local)
        tip = f"{TEXT.local(subject.names, node, x, at)} = {local!r}"
        if blocked:
            tip += ", blocked"
        label = number_text(f" × {figure(local)} ", "local", 12)
        look = {"style": "dashed", "arrowhead": "tee"} if blocked else {}
        tail = scene.shape_of[x]
        # Graphviz keeps a heavier edge straighter. The dotted edges from plain numbers have weight 1.
        look["weight"] = "4"
        if is_dot and uses[x] > 1:  # It fans out. That takes room, and a label half way could be any edge's.
            scene.attributes["ranksep"] = "0.7"
            look |= {"minlen": "2", "weight": "1"}
            look |= {"headlabel": f"<{label}>", "labeldistance": "3.4", "labelangle": "-14"}
            tail += ":e"
            label = ""
        elif is_dot:
            tail += ":e"
            look |= {"weight": "12"} if x.op is None else {"minlen": "2"}  # a column for the weights
        scene.link_of[node, at] = scene.link(tail, head + port, label, tip, **look)

    drawn = set(places[node])
    rest = [x for i, x in enumerate(operands) if i not in drawn]
    if rest:
        stub = add_stub(scene, counted(len(rest), "more input" if drawn else "input"))
        port = ":more:w" if is_dot and drawn else ""
        scene.link(stub, head + port, style="dashed", color=COLOURS["line"])
        for x in rest:
            if isinstance(x, Value) and x not in places:
                stubs.setdefault(x, stub)
