"""The site's Python: one module for each way in, whose `answer` turns a request into what the page shows."""
