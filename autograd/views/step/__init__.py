"""The backward pass one edge at a time: on a page, on slides, at a prompt or in a debugger.

Start with `stepper.py`: a `Stepper` is a position in a `Record` of the pass. It shows itself with `page/`
or `slides/`, which share `grouping.py`, for steps larger than an edge, and `pictures.py`, for a batch.
`terminal.py` moves a Stepper from a prompt. `breakpoints.py` needs no record: it stops a real backward pass
in the user's debugger, inside the function in `debugger_frame.py`.
"""
