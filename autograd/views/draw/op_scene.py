"""The most detailed picture: a box for every node, and the local derivative on every edge."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence

from autograd import ops
from autograd.engine import Value
from autograd.support.micrograd_ops import lacks_slopes
from autograd.views.draw.boxes import (
    Subject,
    add_card,
    add_leaf_line,
    add_other_examples,
    add_other_outputs,
    add_stub,
    fold_the_rest,
)
from autograd.views.draw.scene import COLOURS, Scene, cell, number_text, table, text
from autograd.views.text.notation import DOT, TEXT, counted, figure, listed

_TERMS = 4  # how many of a long sum's terms a cut picture shows
_DEPTH = 12  # and how far from the root it goes, for each 40 nodes
_WIDEST = 32  # the most terms that any picture shows
_CROSSINGS = 900  # Past this, layout takes seconds.


def fits(subject: Subject, limit: int) -> bool:
    """Say whether every node can be drawn. Plain numbers and edges take room too."""
    shown = subject.shown
    return len(shown) <= limit and sum(len(subject.operands(node)) for node in shown) <= 2.5 * limit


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
    carded: set[Value | float] = {*subject.roots}  # The other leaves only feed dots, and take one line each.
    for node in nodes:
        operands = [subject.operands(node)[i] for i in places[node]]
        depth[node] = 1 + max((depth.get(x, 0) for x in operands if isinstance(x, Value)), default=0)
        if node.op is not ops.dot:
            carded.update(x for x in operands if isinstance(x, Value))
    down = direction == "down" if direction else max(depth.values()) > 9 and not subject.units
    layout = {"rankdir": "TB" if down else "LR", "nodesep": "0.3" if down else "0.14", "ranksep": "0.28"}
    layout["outputorder"] = "edgesfirst"  # An edge that strays into a box goes behind it.
    if len(nodes) > 150:  # Settle for a rougher layout, found sooner.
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
            if node.op is ops.dot:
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
    if hidden := len(subject.shown) - len(nodes):
        root = listed([subject.short[root] for root in subject.roots if root in places], 4)
        scene.notes.append(f"Showing {counted(len(nodes), 'node')} near {root}; {hidden:,} more are hidden.")
    return scene


def _nearest(subject: Subject, limit: int, lit: Collection[Value], whole: bool) -> dict[Value, list[int]]:
    """Return the nodes to draw, each with the positions of the operands to draw."""
    places: dict[Value, list[int]] = {
        root: [] for root in subject.roots[: None if whole else max(limit // 10, 1)]
    }
    queue, edges = deque((root, 0) for root in places), 0
    while queue:
        node, distance = queue.popleft()
        operands = subject.operands(node)
        wanted = _some_terms(node, operands, _WIDEST if whole else _TERMS, lit)
        new = dict.fromkeys(x for i in wanted if isinstance(x := operands[i], Value) and x not in places)
        far = distance >= _DEPTH * max(limit / 40, 1) and node not in lit
        if whole or not (far or len(places) + len(new) > limit or edges > 2.5 * limit):
            places[node] = wanted
            edges += len(wanted)
            for input in new:
                places[input] = []
                (queue.appendleft if input in lit else queue.append)((input, distance + 1))
    return places


def _some_terms(
    node: Value, operands: Sequence[Value | float], most: int, lit: Collection[Value]
) -> list[int]:
    """Return the positions of the first few operands. A dot's come in pairs, and then its bias."""
    if node.op is not ops.dot:
        return sorted(sorted(range(len(operands)), key=lambda i: operands[i] not in lit)[:most])
    n = len(operands) // 2
    pairs = sorted(
        sorted(range(n), key=lambda i: operands[i] not in lit and operands[n + i] not in lit)[:most]
    )
    return [*(j for i in pairs for j in (i, n + i)), 2 * n]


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
        edges = [j for j in (i, n + i) if isinstance(operands[j], Value)] or [i]
        ports = [
            cell("", port=f"p{j}", width=1, fixedsize="true", height=26 if len(edges) == 1 else 29)
            for j in edges
        ]
        ports[0] += cell(term, rowspan=len(ports), align="left", width=100)
        yield cell(table(ports, padding=0), colspan=2, align="left", cellpadding=0)
    if more := n - len(positions) // 2:
        yield row(text(f"  + {counted(more, 'more term')}  ", "muted"), "more")
    if isinstance(bias := operands[-1], Value) or bias != 0:
        yield row(text("  + ", "muted") + word(bias), f"p{2 * n}")


def _add_links(
    scene: Scene,
    subject: Subject,
    node: Value,
    places: dict[Value, list[int]],
    uses: Counter[Value | float],
    stubs: dict[Value, str],
) -> None:
    head, operands, names = scene.shape_of[node], subject.operands(node), subject.names
    is_dot = node.op is ops.dot
    # Position by position, because x * x has two edges. A batch's kept terms are matched by identity.
    true_places = [i for i, x in enumerate(node.operands) if isinstance(x, Value)]
    edges = [] if lacks_slopes(node) else node.edges()
    local_at = {i: local for i, (_, local) in zip(true_places, edges)}
    folded = subject.batch is not None and node is subject.batch.total
    for i in places[node]:
        x = operands[i]
        if not isinstance(x, Value):
            if not is_dot:
                constant = scene.shape(table([cell(text(figure(x), "muted", 14))], padding=4), repr(x))
                scene.link(constant, head, style="dotted")
            continue
        port = f":p{i}:w" if is_dot else ""
        at = next((j for j in true_places if node.operands[j] is x), None) if folded else i
        if not subject.has_numbers:
            scene.link(scene.shape_of[x], head + port)
            continue
        if at is None or not edges:
            scene.link(scene.shape_of[x], head)
            continue
        assert node.op is not None
        local = local_at[at]
        blocked = node.op.blocks(local)
        tip = f"{TEXT.local(names, node, x, at)} = {local!r}" + ", blocked" * blocked
        label = number_text(f" × {figure(local)} ", "local", 12)
        look = {"style": "dashed", "arrowhead": "tee"} if blocked else {}
        # Heavy edges stay straight: a parameter level with its row, and the graph's spine past its numbers.
        tail, look["weight"] = scene.shape_of[x], "4"
        if is_dot and uses[x] > 1:  # It fans out. That takes room, and a label half way could be any edge's.
            scene.attributes["ranksep"] = "0.7"
            look |= {"minlen": "2", "weight": "1"}
            look |= {"headlabel": f"<{label}>", "labeldistance": "3.4", "labelangle": "-14"}
            tail, label = tail + ":e", ""
        elif is_dot:
            tail += ":e"
            look |= {"weight": "12"} if x.op is None else {"minlen": "2"}  # a column for the weights
        scene.link_of[node, at] = scene.link(tail, head + port, label, tip, **look)

    drawn = set(places[node])
    rest = [x for i, x in enumerate(operands) if i not in drawn]
    if rest:
        stub = add_stub(scene, counted(len(rest), "more input" if drawn else "input"))
        scene.link(stub, head + ":more:w" * (is_dot and bool(drawn)), style="dashed", color=COLOURS["line"])
        for x in rest:
            if isinstance(x, Value) and x not in places:
                stubs.setdefault(x, stub)
