"""The machine code that runs programs, and how it gets into this process."""
