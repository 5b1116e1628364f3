"""Pictures of a graph or a model. A `Subject` becomes a `Scene`, which Graphviz lays out as a `Picture`.

Start with `draw` in drawing.py, and then read the steps in order:

- subject.py holds what is to be drawn. batches.py folds away all of a batch's examples but one.
- scene.py holds shapes and links, and writes them as DOT. boxes.py makes the shape for one node.
- op_scene.py, unit_scene.py and layer_scene.py make a scene at each level of detail. The last two take
  their columns from wiring.py, and share pinning.py.
- audit_marks.py adds to a scene what is wrong in a learner's graph.
- layout.py runs Graphviz, and tikz.py turns its SVG into LaTeX.
"""
