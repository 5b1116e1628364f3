"""Numbers, formulas and sentences as text, for every view. Read the files in this order.

- notation.py writes numbers, names and ops, as plain text or as LaTeX. sentences.py mixes them with words.
- expressions.py gets a formula from a row of the ops table, and captions.py shortens it for a picture.
- nan_reports.py and audit_report.py say what made a NaN, and what is wrong in a learner's graph.
- parsing.py and named_steps.py go the other way, from a typed formula to a graph.
- runs.py, runs_as_tex.py, latex_source.py and typesetting.py set text for print.
"""
