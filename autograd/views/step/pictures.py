"""Which picture goes with each step, on a page or a slide.

A picture of a batch draws one example. The pass goes through them all, so it gets a picture for each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from autograd.engine import Value
from autograd.support.steps import Step
from autograd.views.draw.scene import Scene

MAX_EXAMPLES = 16  # Each picture costs a layout, and room in the page. A larger batch keeps to one.


class Pictures:
    """The `scenes` of a pass through the nodes of `order`. The pass starts and ends with the `first`.

    `of_example` draws another example of the batch. Without it, the first picture is the only one.
    """

    def __init__(
        self, order: Sequence[Value], first: Scene, of_example: Callable[[int], Scene] | None = None
    ) -> None:
        self.scenes = [first]
        #: For a node of one example, or one that is computed from it: the index of that example's scene.
        self.scene_of: dict[Value, int] = {}
        batch = first.batch
        if batch is None or of_example is None or batch.size > MAX_EXAMPLES:
            return
        self.scenes += [of_example(k) for k in range(batch.size) if k != batch.example]
        # A node that only one picture draws is that example's own. Weights are in them all.
        drawn = [scene.batch.shown if scene.batch else order for scene in self.scenes]
        times_drawn = Counter(node for nodes in drawn for node in nodes)
        for k, nodes in enumerate(drawn):
            self.scene_of.update((node, k) for node in nodes if times_drawn[node] == 1)
        for node in order:
            from_inputs = [self.scene_of[input] for input in node.inputs if input in self.scene_of]
            if from_inputs:
                self.scene_of.setdefault(node, from_inputs[-1])
        # What no picture draws is the running total of the examples' losses.
        partial_sums = [node for node in order if node not in times_drawn]
        for scene in self.scenes:
            _draw_as_one_sum(scene, [*partial_sums, batch.total])

    def for_node(self, node: Value) -> int:
        """Return the index of the scene in which a node is computed."""
        return self.scene_of.get(node, 0)

    def for_step(self, step: Step) -> int:
        """Return the index of the scene that has a step's edge."""
        return self.scene_of.get(step.input, self.for_node(step.node))


def _draw_as_one_sum(scene: Scene, sums: Sequence[Value]) -> None:
    """Let the box of the last of these sums stand for them all, and its links for their edges."""
    total = scene.shape_of[sums[-1]]
    scene.shape_of.update(dict.fromkeys(sums, total))
    links = {scene.joins(key): key for key, graphic in scene.graphics.items() if graphic.ends}
    for node in sums:
        for position, operand in enumerate(node.operands):
            if isinstance(operand, Value) and (scene.shape_of[operand], total) in links:
                scene.link_of.setdefault((node, position), links[scene.shape_of[operand], total])
