"""The code that Numba compiles, once for each machine. Only the child process of `native.py` imports it."""
