"""The stepper as slides: one page of a PDF, or one frame of a GIF, for each step.

`timeline.py` cuts the pass into slides. `captions.py` gives each its words and `stills.py` its picture.
`deck.py` puts them together, and Typst sets them with slides.typ.
"""
