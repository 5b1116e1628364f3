"""The machine code that runs programs, and how it gets into this process.

Read ../machine.py first, and then:

1. program.py: the steps and memory that layout/ made, attached to a Task.
2. native.py and llvm.py: finding the kernels in the cache or building them, and linking them.
3. second_thread.py: when a second thread takes half of each batch.
4. kernels/: the source of the machine code.
"""
