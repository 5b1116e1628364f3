"""`buthow review`: a review of each of many students' files, in a process of its own.

command           the options, and one process for each student
submissions       which files are one student's
worker            what that process does, and the JSON that it writes
loading, magics   running a student's files and notebooks, to get a module for `review`

The roster, the gradebook and the printed results are in `autograd/classes`.
"""
