"""A class of students: who they are, what they handed in, and the marks that go back.

`buthow mark` and `buthow review` judge one student's work. Everything around that is here, in this order:

tables, roster       reading a CSV file, and finding which student a name or an id means
downloads            sorting the files that were handed in by student
results, gradebook   one student's result, and the tables and pages that are made from a class's
outputs, reporting   writing those safely, and the options that both commands share
"""
