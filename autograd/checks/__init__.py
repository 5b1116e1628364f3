"""Checks on derivatives. The engine imports none of this.

gradcheck/   a function's gradient, or an op that you added, against finite differences
review/      an engine that you wrote, against ours
grader/      `buthow review`, which runs `review` on the files of a whole class
"""
