"""The code that Numba compiles, once for each machine. Only the child process of native.py imports it.

compiler/machine.py describes the instructions and the Task. From the top down:

1. jobs.py: the entry point, and the loops over rows and epochs.
2. learning.py: one step of descent. handover.py shares it with a second thread.
3. interpreter.py: running a section of a program, one instruction at a time.
4. The instructions: elementwise.py (with elementary.py), vectors.py, tiles.py, one_example.py and
   lookups.py. draws.py fills in the random inputs.
5. loops.py: the decorators, pointers and loop writer that all of those use.
6. build.py: turning it all into one piece of machine code.

There are no arrays here, only pointers: `floats(address, k)[i]` is float number k + i from an address.
"""
