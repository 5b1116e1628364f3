"""The site's Python, which runs in a worker and turns the page's requests into calls of the package.

Read host.py first: it passes each request (messages.py) to the `answer` of its tab's module, which is
formula.py, python.py, engine.py or playground.py. running.py runs the editor's code for two of those, and
sheet.py makes a page of a picture or a report.
"""
