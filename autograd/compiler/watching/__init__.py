"""Knowing that a program is still the function that it was made from.

A *place* (places.py) is a variable, a container or an array, with what it held when it was found. A
`Snapshot` (snapshot.py) finds the places that some code can reach. `Dependencies` keeps the snapshot for
one program, and `faithful_trace` uses that to refuse code which a program could not repeat.

Read places.py, code_names.py, snapshot.py, chance.py, dependencies.py and faithful.py, in that order.
"""
