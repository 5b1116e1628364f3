"""The stepper's page: one HTML file that plays a recorded pass, with no kernel and no network.

`recording.py` writes the pass as JSON and `questions.py` adds a quiz. `builder.py` puts those, the pictures
and this folder's scripts and styles into page.html.
"""
