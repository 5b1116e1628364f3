"""A class of students: who they are, what they handed in, and the marks that go back.

`buthow mark` and `buthow review` judge one student's work. Everything around that is here.
"""
